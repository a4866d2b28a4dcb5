package graph

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/graph/exec"
	"github.com/foghorn/foghorn/internal/output/graph/model"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect/dialecttest"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/store/state"
)

const hostile = `a"} or vector(1) #\`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// shop serves one cluster that has brokers and history.
func shop(t *testing.T) (http.Handler, *view.Latest) {
	v := judgetest.Shop(time.Now(), "calm", hostile)
	c := &charts.Charts{Store: must(history.Open(t.TempDir(), history.StoreOptions{}))}
	t.Cleanup(func() { c.Store.Close() })
	if err := c.Record(v, time.Now()); err != nil {
		t.Fatal(err)
	}
	source := view.NewLatest(v)
	return Handler(board.Board{{Name: "shop", Source: source, Charts: c}}, budget.New(), slog.Default()), source
}

func request(url, query string) *http.Request {
	r := must(http.NewRequest(http.MethodPost, url, bytes.NewReader(must(json.Marshal(map[string]string{"query": query})))))
	r.Header.Set("Content-Type", "application/json")
	return r
}

func ask(h http.Handler, query string) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, request("/", query))
	return w.Body.String()
}

func expect(t *testing.T, h http.Handler, query string, wants ...string) {
	t.Helper()
	got := ask(h, query)
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%.200s\ngave %.600s\nwant %s", query, got, want)
		}
	}
}

func TestTypedFields(t *testing.T) {
	h, _ := shop(t)
	expect(t, h, `{cluster{groups(minSeverity:WARNING){totalCount nodes{name lag{records seconds} pace{evictions} forecast{outlook} partitions(first:1){committed owner} findings{code facts{safeMaxPollRecords}}}}}}`,
		`{"totalCount":1,"nodes":[{"name":"invoices","lag":{"records":14400,"seconds":719.9`, `"evictions":2`, `"NEVER"`, `{"committed":5000000000,"owner":"member-700"}`, `"safeMaxPollRecords":210`)
	expect(t, h, `{cluster{group(name:"calm"){pace{pollLimitSeconds} partitions(offset:1){records}} none: group(name:"x"){name}}}`,
		`{"pollLimitSeconds":null},"partitions":[{"records":null}]`, `"none":null`)
	expect(t, h, `{cluster{groups(first:1,after:"b"){next nodes{name}} topics(search:"ORD"){next nodes{sizeBytes bytesInPerSecond}}}}`,
		`{"next":"calm","nodes":[{"name":"calm"}]}`, `{"next":null,"nodes":[{"sizeBytes":6442450944,"bytesInPerSecond":null}]}`)
	expect(t, h, `{cluster{figures(measures:[RECORDS_IN,CONNECTIONS]){value missing}}}`, `{"value":20,"missing":null},{"value":null,"missing":"Brokers do not`)
	expect(t, h, `{cluster{topic(name:"orders"){readerCount readers(first:1,offset:1)}}}`, `{"readerCount":3,"readers":["calm"]}`)
	expect(t, h, `{cluster{groups(first:1,after:"calm"){totalCount next} none: groups(first:0){next nodes{name}}}}`, `{"totalCount":3,"next":null}`, `{"next":null,"nodes":[]}`)
	expect(t, h, `{cluster(name:"x"){name}}`, "no cluster named")
}

func TestWhatWasNotSeenIsNull(t *testing.T) {
	h, _ := shop(t)
	expect(t, h, `{cluster{group(name:"invoices"){lag{lost uncommitted}}}}`, `{"lost":0,"uncommitted":0}`)

	for problem, snapshot := range map[string]*cluster.Snapshot{"not allowed": {}, "": nil} {
		v := &view.View{Snapshot: snapshot, Groups: []view.Group{{Group: &cluster.Group{Problem: problem}}}}
		h = Handler(board.Board{{Source: view.NewLatest(v)}}, budget.New(), slog.Default())
		expect(t, h, `{cluster{groups{nodes{lag{lost uncommitted}}}}}`, `{"lost":null,"uncommitted":null}`)
	}
}

func TestFindingsAreFilteredAndPaged(t *testing.T) {
	open := []finding.Finding{{Severity: finding.Critical, Group: "a"}, {Severity: finding.Warning, Group: "b"}, {Severity: finding.Notice, Group: "c"}}
	c := &board.Cluster{Source: view.NewLatest(&view.View{Findings: open})}
	c.Remember(state.Past{Finding: open[0]}, state.Past{Finding: open[1], Until: time.Unix(60, 0).UTC()})
	h := Handler(board.Board{c}, budget.New(), slog.Default())
	expect(t, h, `{cluster{findings(minSeverity:WARNING,offset:1){totalCount nodes{group until}}}}`, `{"totalCount":2,"nodes":[{"group":"b","until":null}]}`)
	expect(t, h, `{cluster{findings(group:"c"){nodes{group}} pastFindings(first:1){totalCount nodes{group until}}}}`,
		`{"nodes":[{"group":"c"}]}`, `{"totalCount":2,"nodes":[{"group":"b","until":"1970-01-01T00:01:00Z"}]}`)
	if got := severe(open, finding.Warning.Rank()); len(got) != 2 {
		t.Errorf("a subscriber to warnings is told of %v", got)
	}
}

func TestANameIsNeverPromQL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, _ := shop(t)
		series := func(group string) string {
			return fmt.Sprintf(`{cluster{series(measure:LAG,by:[GROUP],group:%q,stepSeconds:5,end:%q){missing lines{group}}}}`, group, time.Now().Add(10*time.Second).Format(time.RFC3339))
		}
		expect(t, h, series(hostile), `"lines":[{"group":`+strconv.Quote(hostile)+`}]`)
		expect(t, h, series(`invoices"} or kafka_consumergroup_lag_sum{a!="`), `"lines":[]`, "Nothing was recorded")
	})
}

func TestLighthousesFieldsAreAlikeFromEverySource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const query = `{receivedRecords{status data{resultType result{value metric{name topic}}}} retainedBytes{data{result{value}}} activeConnectionCount{status}}`
		sum := func(reply string, field string) (total float64) {
			var decoded struct{ Data map[string]*model.JSONResult }
			if err := json.Unmarshal([]byte(reply), &decoded); err != nil || decoded.Data[field] == nil {
				t.Fatalf("%v in %s", err, reply)
			}
			for _, r := range decoded.Data[field].Data.Result {
				total += float64(*r.Value[1])
			}
			return total
		}
		now := time.Now()
		for name, samples := range map[string][]dialecttest.Sample{"Confluent Cloud": dialecttest.ConfluentCloud(now), "Strimzi": dialecttest.Recorded(t, now, "strimzi-reporter")} {
			others := must(dialect.NewReader(dialecttest.Load(t, samples), dialect.Options{}))
			reply := ask(Handler(board.Board{{Source: view.NewLatest(&view.View{}), Charts: &charts.Charts{Others: others}}}, budget.New(), slog.Default()), query)
			if got := sum(reply, "receivedRecords"); got < 250*60*0.98 || got > 250*60*1.02 || !strings.Contains(reply, "confluent_kafka_server_received_records") {
				t.Errorf("%s: %v records a minute in %s", name, got, reply)
			}
		}

		h, _ := shop(t)
		if reply := ask(h, query); sum(reply, "receivedRecords") != 20*60 || !strings.Contains(reply, ",6442450944]") || !strings.Contains(reply, `"activeConnectionCount":null`) {
			t.Errorf("from the brokers: %s", reply)
		}
	})
}

func TestLimits(t *testing.T) {
	h, _ := shop(t)
	bomb := "{cluster{...f40}} fragment f0 on Cluster{name}"
	for i := 1; i <= 40; i++ {
		bomb += fmt.Sprintf(" fragment f%d on Cluster{...f%d ...f%[2]d}", i, i-1)
	}
	introspectionBomb := strings.NewReplacer("cluster", "__schema", "Cluster", "__Schema", "name", "description").Replace(bomb)
	var manySeries string
	for i := range 30 {
		manySeries += fmt.Sprintf(" s%d:series(measure:LAG){unit}", i)
	}
	for query, want := range map[string]string{
		"{" + strings.Repeat(" ", maxBody) + "}":                                                      "larger than 64 KiB",
		"{" + strings.Repeat("a ", maxTokens) + "}":                                                   "token limit",
		"{__type(name:\"Query\"){" + strings.Repeat("ofType{", 20) + "name" + strings.Repeat("}", 22): "22 levels deep",
		"{cluster{groups(first:1000){nodes{partitions(first:1000){end}}}}}":                           "costs more",
		"{cluster{topics(first:1000){nodes{readers(first:1000)}}}}":                                   "costs more",
		"{cluster{" + manySeries + "}}":                                                               "costs more",
		introspectionBomb:                                                                             "costs more",
		bomb:                                                                                          "costs more",
		"{cluster{groups(first:1001){totalCount}}}":                                                   "from 0 to 1000",
		`{cluster{series(measure:LAG,start:"2001-01-01T00:00:00Z"){unit}}}`:                           "at most 400 days",
		"{cluster{series(measure:LAG,stepSeconds:1){unit}}}":                                          "must be 2 or more",
		introspection.Query:                                                                           `{"data":{"__schema"`,
	} {
		expect(t, h, query, want)
	}
}

// subscribe returns a function that gives each event in turn.
func subscribe(t *testing.T, h http.Handler, query string) func() string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	r := request(server.URL, query).WithContext(t.Context())
	r.Header.Set("Accept", "text/event-stream")
	resp := must(http.DefaultClient.Do(r)) //nolint:bodyclose // the test's context ends it
	lines := bufio.NewScanner(resp.Body)
	return func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		return "the stream ended"
	}
}

func TestSubscriptions(t *testing.T) {
	h, source := shop(t)
	findings := subscribe(t, h, `subscription{findings{open finding{code}}}`)
	figures := subscribe(t, h, `subscription{cluster{findings{totalCount}}}`)
	step := func(finding, figure string) {
		if got := findings() + figures(); !strings.Contains(got, finding) || !strings.Contains(got, figure) {
			t.Errorf("got %s, want %s and %s", got, finding, figure)
		}
	}
	step(`{"open":true,"finding":{"code":"eviction-loop"}}`, `"totalCount":1`)
	v, _ := source.View()
	calm := *v
	calm.Findings = nil
	source.Publish(&calm)
	step(`{"open":false,"finding":{"code":"eviction-loop"}}`, `"totalCount":0`)
}

func TestTheDocsExamplesRun(t *testing.T) {
	h, _ := shop(t)
	examples := regexp.MustCompile("(?s)```graphql\n(.*?)```").FindAllSubmatch(must(os.ReadFile("../../../docs/graphql.md")), -1)
	for _, example := range examples {
		query := string(example[1])
		got := ""
		if strings.HasPrefix(query, "subscription") {
			got = subscribe(t, h, query)()
		} else {
			got = ask(h, query)
		}
		if !strings.HasPrefix(got, `{"data":{`) {
			t.Errorf("%s\ngave %s", query, got)
		}
	}
	if len(examples) < 5 {
		t.Errorf("only %d examples were found", len(examples))
	}
}

func TestTheSchemaIsDescribedAndHasEveryMeasure(t *testing.T) {
	for _, def := range exec.NewExecutableSchema(exec.Config{}).Schema().Types {
		described := func(name, description string) {
			if description == "" && !def.BuiltIn && !strings.HasPrefix(name, "__") {
				t.Errorf("%s.%s has no description", def.Name, name)
			}
		}
		described("", def.Description)
		for _, v := range def.EnumValues {
			described(v.Name, v.Description)
		}
		for _, f := range def.Fields {
			described(f.Name, f.Description)
			for _, a := range f.Arguments {
				if def.Kind == ast.Object && !strings.HasPrefix(f.Name, "__") {
					described(f.Name+"."+a.Name, a.Description)
				}
			}
		}
	}
	for _, info := range measure.All() {
		if !model.Measure(strings.ToUpper(string(info.Measure))).IsValid() {
			t.Errorf("the schema lacks %s", info.Measure)
		}
	}
	for _, m := range model.AllMeasure {
		if charts.Info(measureOf(m)).Measure == "" {
			t.Errorf("%s is no measure", m)
		}
	}
}

func TestPartitionsArePagedAcrossTopics(t *testing.T) {
	g := view.Group{Group: &cluster.Group{Name: "g"}}
	for _, name := range []string{"a", "b", "c"} {
		g.Lag.Topics = append(g.Lag.Topics, view.TopicLag{Name: name, Partitions: []view.PartitionLag{{Number: 0, Owner: -1}, {Number: 1, Owner: -1}}})
	}
	h := Handler(board.Board{{Source: view.NewLatest(&view.View{Groups: []view.Group{g}})}}, budget.New(), slog.Default())
	expect(t, h, `{cluster{group(name:"g"){partitions(first:2,offset:3){topic partition}}}}`, `[{"topic":"b","partition":1},{"topic":"c","partition":0}]`)
}

func TestAFindingsAccount(t *testing.T) {
	h, source := shop(t)
	v, _ := source.View()
	loop := v.Group("invoices").Findings[0]
	v.Changes = []view.Change{
		{At: loop.Since.Add(-time.Minute), Kind: view.Deploy, Group: "invoices", Text: "ours"},
		{At: loop.Since, Kind: view.Deploy, Group: "calm", Text: "theirs"},
	}
	expect(t, h, `{cluster{finding(id:"`+loop.ID+`"){code until damage changes{text} timeline{verdict} markdown facts{repeated{topic from bound}}} none: finding(id:"x"){id}}}`,
		`"code":"eviction-loop","until":null,"damage":["Handled again`, `"changes":[{"text":"ours"}]`, `{"verdict":"evicted"}`,
		`## What changed just before`, `{"topic":"orders","from":5000000000,"bound":true}`, `"none":null`)
	expect(t, h, `{cluster{changes(offset:1){text} incidents(first:1){totalCount findingIds} group(name:"invoices"){timeline{verdict}}}}`,
		`"changes":[{"text":"ours"}]`, `{"totalCount":1,"findingIds":["`+loop.ID+`"]}`, `{"verdict":"evicted"},{"verdict":null}`)
}
