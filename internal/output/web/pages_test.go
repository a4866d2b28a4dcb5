package web

import (
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/state"
)

var lists = []string{"", "groups", "topics", "brokers", "findings", "sources"}

// addresses lists one of each page that a cluster has.
func addresses(c *board.Cluster) (all []string) {
	query := "?cluster=" + url.QueryEscape(c.Name)
	for _, path := range lists {
		all = append(all, "/"+path+query)
	}
	v, _ := c.View()
	if n := len(v.Groups); n > 0 {
		all = append(all, "/group"+query+"&name="+url.QueryEscape(v.Groups[n*33/60].Name))
	}
	if len(v.Topics) > 0 {
		all = append(all, "/topic"+query+"&name="+url.QueryEscape(v.Topics[len(v.Topics)/30].Name))
	}
	return all
}

var reference = regexp.MustCompile(`(?:href|src)="([^"]*)"`)

func TestPages(t *testing.T) {
	t.Parallel()
	synctest.Test(t, testPages)
}

func testPages(t *testing.T) {
	clusters := everyCluster(t, time.Now())
	h := Handler(Options{Board: clusters})
	part := func(name string, test func()) { // synctest allows no subtests
		t.Log(name)
		test()
	}

	part("every page renders in every state", func() {
		for _, c := range clusters {
			for _, address := range addresses(c) {
				if w := get(h, address); w.Code != http.StatusOK {
					t.Errorf("%s: status %d", address, w.Code)
				} else if bad := regexp.MustCompile(`NaN|[+-]Inf|%!|TemplFailed| style=`).FindString(w.Body.String()); bad != "" {
					t.Errorf("%s holds %q", address, bad)
				}
			}
		}
	})

	part("the first response holds the values", func() {
		expect(t, h, "/", "No problems found", "3 brokers answer", "Partitions 60", "all in sync", "Not known: bytes in", "21 more topics", "51 more groups")
		expect(t, h, "/?cluster=sick", "group-00033", "1 of 3 not answering", "4 under-replicated", "!No problems")
		expect(t, h, "/brokers?cluster=sick", "Broker 2", "Missing", "Full in")
		expect(t, h, "/topic?cluster=sick&name=topic-0001", "2 , out of sync", "7 days", "group-00031")
		expect(t, h, "/group?name=group-00007", "Lag 14 records", "consumer-group-00007-1", "No eviction")
		expect(t, h, "/sources?cluster=sick", "Partly seen", "Grant its login Describe on the group secret", "PROMETHEUS_API")
		expect(t, h, "/?cluster=scraped", "Bytes in 114 KiB/s", "Connections 30", "Authentications 0.5/s", "!Not known")
		expect(t, h, "/sources?cluster=scraped", "KAFKA_BROKERS", "http://prometheus:9090")
		expect(t, h, "/groups?cluster=empty", "There are no consumer groups yet")
	})

	part("unknown is neither zero nor healthy", func() {
		expect(t, h, "/?cluster=starting", "Waiting for the first reading", "Records in Unknown", "!No problems")
		expect(t, h, "/?cluster=blind", "may not see", "!No problems", "!Partitions 0")
		expect(t, h, "/groups?cluster=blind", "may not see", "!no consumer groups")
		expect(t, h, "/topics?cluster=down", "cannot be reached", "!no topics")
		expect(t, h, "/groups?cluster=lost", "cannot be reached", "Data 1 h old", "Out of date", "!Fine")
		expect(t, h, "/brokers?cluster=lost", "!Answers", "!all answer")
		expect(t, h, "/groups?cluster=scraped", "Lag only", "!Fine")
	})

	part("lists are searched, sorted and paged by their address", func() {
		expect(t, h, "/groups?cluster=sick", "Poll limit used group-00033", "1–25 of 60")
		expect(t, h, "/groups?cluster=sick&show=trouble", "group-00033", "!group-00034")
		expect(t, h, "/groups?sort=lag", "Poll limit used group-00049")
		expect(t, h, "/groups?sort=-name", "Poll limit used group-00059")
		expect(t, h, "/groups?sort=name&page=99", "51–60 of 60", "Poll limit used group-00050")
		expect(t, h, "/groups?q=+TOPIC-0007+00037", "group-00037", "!group-00007")
		expect(t, h, "/topics?q=zebra", "Nothing matches zebra.")
	})

	part("past findings are listed", func() {
		v, _ := clusters[1].View()
		f := v.Group("group-00033").Findings[0]
		clusters[0].Remember(state.Past{Finding: f, Until: f.Since.Add(90 * time.Second)})
		expect(t, h, "/findings?show=past", "Past 1", "group-00033", "1 min 30 s")
	})

	part("another cluster's trouble shows", func() {
		if body := get(h, "/groups").Body.String(); !regexp.MustCompile(`href="./groups\?cluster=down"><span[^>]*aria-label="Unreachable"`).MatchString(body) {
			t.Error("no link to the unreachable cluster")
		}
	})

	part("every link works under a prefix", func() {
		proxy, seen := http.StripPrefix("/ops/kafka", h), make(map[string]bool)
		for _, address := range append(addresses(clusters[2]), "/no/such/page") {
			base, _ := url.Parse("/ops/kafka" + address)
			for _, match := range reference.FindAllStringSubmatch(get(proxy, base.String()).Body.String(), -1) {
				target, err := base.Parse(html.UnescapeString(match[1]))
				must(t, err)
				target.Fragment = ""
				if seen[target.String()] || strings.HasSuffix(target.Path, "/no/such/page") {
					continue
				}
				seen[target.String()] = true
				if w := get(proxy, target.String()); w.Code != http.StatusOK {
					t.Errorf("%s links to %s, which gives %d", address, target, w.Code)
				}
			}
		}
	})

	part("a wrong address says what is wrong", func() {
		for address, want := range map[string]struct {
			status int
			text   string
		}{
			"/nowhere":                        {404, "no page at /nowhere"},
			"/group?name=nobody":              {404, "no group named nobody"},
			"/?cluster=mars":                  {404, "no cluster named mars"},
			"/?range=3w":                      {400, "range must be 15m"},
			"/?from=9&to=3":                   {400, "in that order"},
			"/?q=" + strings.Repeat("x", 9e3): {414, "longer than 8 KiB"},
		} {
			if w := get(h, address); w.Code != want.status || !strings.Contains(w.Header().Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%.30s: status %d and headers %v", address, w.Code, w.Header())
			}
			expect(t, h, address, want.text)
		}
	})

	part("a name that does not exist offers near ones", func() {
		expect(t, h, "/group?name=gruop-00042", "Did you mean: group-00042 Go to")
		expect(t, h, "/group?name=+GROUP-00042", "Did you mean: group-00042 group-00002 group-00012 group-00022 Go to")
		expect(t, h, "/topic?name=0017", "Did you mean: topic-0017 Go to")
		expect(t, h, "/group?name=nobody", "!Did you mean")
		expect(t, h, "/group?cluster=odd&name=zz", "!Did you mean")
		if body := get(h, "/group?cluster=odd&name=%3Cscript").Body.String(); !strings.Contains(body, `href="./group?cluster=odd&amp;name=%3Cscript%3E">&lt;script&gt;</a>`) {
			t.Error("no link to the near name in its own cluster")
		}
	})

	part("times are in the reader's zone", func() {
		const address = "/?from=1700000000&to=1700003600"
		for zone, want := range map[string]string{"Asia%2FKolkata": "15 Nov 03:43:20 IST", "Nowhere": "14 Nov 22:13:20 UTC"} {
			if page := read(h, address, "Cookie", zoneCookie+"="+zone); !strings.Contains(page, want) {
				t.Errorf("in %s, the page lacks %q", zone, want)
			}
		}
	})

	part("there are no controls outside the demo", func() {
		w := httptest.NewRecorder()
		if h.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "/demo?name=group-00001", nil)); w.Code != http.StatusMethodNotAllowed {
			t.Errorf("status %d", w.Code)
		}
		expect(t, h, "/group?name=group-00001", "!burst")
	})
}

func TestATopicsFindingShowsOnlyWhereItHasReaders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene("c").show(snapshot(time.Now(), 2, 1, "g"))
		for _, topic := range s.view.Topics {
			s.view.Findings = append(s.view.Findings, finding.Finding{Code: rules.OpenTransaction.Code, Severity: finding.Warning, Topic: topic.Name})
		}
		expect(t, Handler(Options{Board: board.Board{s.Cluster}}), "/topics", "topic-0000 warning: Open transaction", "topic-0001 Fine")
	})
}

func TestAGroupPastTheLimitsIsNotCalledMissing(t *testing.T) {
	seen := snapshot(time.Now(), 1, 1, "g")
	seen.ShedGroups = []string{"shed"}
	expect(t, Handler(Options{Board: board.Board{newScene("c").show(seen).Cluster}}), "/group?name=shed", "past the limits of one instance")
}

func TestWhatIf(t *testing.T) {
	h := Handler(Options{Board: board.Board{newScene("c").show(snapshot(time.Now(), 1, 1, "g")).Cluster}})
	for query, want := range map[string][]string{
		"":                                    {"Fill in what is unknown"},
		"batch=500&limit=300000&record=700":   {"overruns", "5 min 50 s, which is 117% of 5 min", "At most 428 records", "!max.poll.records="},
		"batch=210&limit=5+MIN&record=0.7s":   {"A full batch fits", "49%", "max.poll.records=210", "max.poll.interval.ms=300000"},
		"batch=+1,000+&limit=10s&record=8":    {"barely fits", "80%"},
		"batch=1&limit=1000&record=1001":      {"a smaller batch cannot help"},
		"batch=2147483647&limit=1&record=2e9": {"overruns", "centuries"},
		"batch=2.5":                           {"Write a whole number", "Mend the marked field"},
		"record=0,500":                        {"Write milliseconds"},
		"limit=NaN":                           {"Write milliseconds"},
	} {
		expect(t, h, "/group?name=g&"+query, want...)
	}
}

// Whatever is typed, and whatever a group is called, its page renders and holds no markup of theirs.
func FuzzAddress(f *testing.F) {
	for _, name := range oddNames {
		f.Add(name, "batch=1e3&limit=-5m&record=<img>&q=<img&sort=-&page=-1&range=all&theme=\"><img")
	}
	f.Add("\xff\u202e", "from=0&to=1&batch=1&limit=1&record=0.001")
	f.Fuzz(func(t *testing.T, name, rawQuery string) {
		query, _ := url.ParseQuery(rawQuery)
		query.Set("name", name)
		h := Handler(Options{Board: board.Board{newScene("c").show(snapshot(time.Now(), 1, 1, name)).Cluster}})
		for _, path := range []string{"/", "/groups", "/group"} {
			w := get(h, path+"?"+query.Encode())
			if body := w.Body.String(); w.Code >= 500 || strings.Contains(body, "<img") || strings.Count(body, "<script") > 1 {
				t.Errorf("%s: status %d, or a name became markup", path, w.Code)
			}
		}
	})
}
