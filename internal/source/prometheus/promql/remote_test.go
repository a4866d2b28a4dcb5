package promql

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/foghorn/foghorn/internal/model/measure"
)

const oneSample = `{"status":"success","data":{"resultType":"vector","result":[{"metric":{"group":"a"},"value":[1772366400,"7"]}]}}`

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func newRemote(t testing.TB, c RemoteConfig) *Remote {
	t.Helper()
	r, err := NewRemote(c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	return r
}

func queryError(t *testing.T, c RemoteConfig) error {
	_, err := newRemote(t, c).Query(t.Context(), "lag", t0)
	return err
}

func wantAnswer(t *testing.T, c RemoteConfig) {
	t.Helper()
	wantByGroup(t, newRemote(t, c), "lag", t0, map[string]float64{"a": 7})
}

func TestAddressForms(t *testing.T) {
	for text, want := range map[string]string{
		"http://prom:9090":                      "http://prom:9090",
		"http://prom:9090/":                     "http://prom:9090",
		"prom:9090":                             "http://prom:9090",
		"prom:443/":                             "https://prom:443",
		"[::1]:9090":                            "http://[::1]:9090",
		"\t\"HTTP://prom:9090/api/v1/\"\r\n":    "http://prom:9090",
		"http://prom:9090//api/v1/query?query=": "http://prom:9090",
		"http://prom:9090/graph#top":            "http://prom:9090",
		"https://me:p@ss@mimir/prometheus/":     "https://mimir/prometheus",
		"vm:8481/select/0/prometheus/api/v1":    "http://vm:8481/select/0/prometheus",
	} {
		if got := newRemote(t, RemoteConfig{URL: text}).String(); got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	const address = "http://prom"
	for phrase, configs := range map[string][]RemoteConfig{
		"is empty":       {{URL: " "}},
		"is not a URL":   {{URL: "http://"}, {URL: "http:/prom"}, {URL: "me:hunter2%@prom"}, {URL: "http://me:12/hunter2@prom"}, {URL: "me:12#hunter2@prom"}},
		"must start":     {{URL: "ftp://me:hunter2@prom"}},
		"than one login": {{URL: "me:hunter2@prom", BearerToken: "x"}, {URL: address, Username: "me", Headers: map[string]string{"authorization": "hunter2"}}},
		"line break":     {{URL: address, BearerToken: "hunter2\nx"}, {URL: address, Headers: map[string]string{"X-Key": "hunter2\nx"}}},
		"header name":    {{URL: address, Headers: map[string]string{"X-Key: hunter2": ""}}},
		"cannot be read": {{URL: address, CAFile: filepath.Join(t.TempDir(), "none")}},
		"no certificate": {{URL: address, CAFile: "remote.go"}},
		"negative":       {{URL: address, MaxQueries: -1}},
	} {
		for _, c := range configs {
			_, err := NewRemote(c)
			wantError(t, err, Invalid, phrase)
			if shown := fmt.Sprint(err, c); strings.Contains(shown, "hunter2") {
				t.Errorf("a secret is shown: %s", shown)
			}
		}
	}
}

func TestRequestAndReply(t *testing.T) {
	var got *http.Request
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if err := r.ParseForm(); err != nil {
			t.Error(err)
		}
		got = r
		_, _ = io.WriteString(w, `{"status":"success","warnings":["store b\u001b is\ndown"],"isPartial":true,"data":{"resultType":"matrix","result":[
			{"metric":{"group":"a"},"values":[[1772366400,"5e9"],[1772366460.5,"NaN"],[1772366520,"+Inf"]]},{"metric":{},"histograms":[]}]}}`)
	})
	r := newRemote(t, RemoteConfig{
		URL:     strings.Replace(address, "://", "://me:p%2Fw@", 1) + "/prometheus/?dedup=true",
		Headers: map[string]string{"x-scope-orgid": "team-a", "Host": "mimir.test"},
	})
	result, err := r.QueryRange(t.Context(), `lag{a="b&c"}`, Range{t0.Add(time.Second), t0.Add(150 * time.Second), time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	want := Result{
		Series:   []Series{{map[string]string{"group": "a"}, []measure.Point{{Time: t0, Value: 5e9}, {Time: t0.Add(60500 * time.Millisecond), Value: math.NaN()}, {Time: minute(2), Value: math.Inf(1)}}}},
		Warnings: []string{"store b is down", "The answer is partial: some of the server's storage did not reply."},
	}
	if diff := cmp.Diff(want, result, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
	user, password, _ := got.BasicAuth()
	if diff := cmp.Diff(
		[]string{"/prometheus/api/v1/query_range", "me", "p/w", "team-a", "mimir.test"},
		[]string{got.URL.Path, user, password, got.Header.Get("X-Scope-OrgID"), got.Host}); diff != "" {
		t.Error(diff)
	}
	form := url.Values{"query": {`lag{a="b&c"}`}, "start": {"1772366400"}, "end": {"1772366520"}, "step": {"60"}, "timeout": {"15s"}, "dedup": {"true"}}
	if diff := cmp.Diff(form, got.Form); diff != "" {
		t.Error(diff)
	}
}

func TestEachFaultHasItsMessage(t *testing.T) {
	apiError := func(kind, text string) string {
		return fmt.Sprintf(`{"status":"error","errorType":%q,"error":%q}`, kind, text)
	}
	for _, test := range []struct {
		status int
		body   string
		kind   Kind
		phrase string
	}{
		{200, "", EmptyReply, "empty answer"},
		{200, "\n<!doctype html><title>Grafana</title>", HTML, "web page"},
		{200, "# HELP up\nup 1\n", NotPrometheus, "not of an exporter"},
		{200, `{"hello":1}`, NotPrometheus, "not Prometheus's"},
		{200, `{"status":"success","data":{"resultType":"vector","result":[{"value":[1,2]}]}}`, NotPrometheus, "not a query result"},
		{200, oneSample + strings.Repeat(" ", 1024), TooLarge, "1.0 KiB"},
		{400, apiError("bad_data", "parse error"), Invalid, "parse error"},
		{400, "unsupported path requested: /x", WrongPath, "check the path"},
		{400, `cannot parse accountID from "api"`, NoTenant, "/select/<tenant>"},
		{401, "Unauthorized\n", Unauthorised, "wants a login"},
		{401, "no org id\n", NoTenant, "X-Scope-OrgID"},
		{403, "<html>Forbidden</html>", Unauthorised, "refused access"},
		{404, "404 page not found\n", WrongPath, "/prometheus for Mimir"},
		{422, apiError("execution", "query processing would load too many samples into memory"), TooLarge, "shorter range"},
		{429, "slow down", Busy, "limiting queries"},
		{502, "<html>Bad Gateway</html>", Down, "HTTP 502"},
		{503, "Service Unavailable", Down, "running and ready"},
		{503, apiError("timeout", "query timed out"), Slow, "slow query"},
	} {
		t.Run(fmt.Sprint(test.status, test.kind), func(t *testing.T) {
			c := RemoteConfig{URL: serve(t, answer(test.status, test.body)), MaxReplyBytes: 1024}
			wantError(t, queryError(t, c), test.kind, test.phrase)
		})
	}

	t.Run("connection dropped", func(t *testing.T) {
		address := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		wantError(t, queryError(t, RemoteConfig{URL: address}), Down, "cannot be reached")
	})
	t.Run("https to a plain server", func(t *testing.T) {
		address := strings.Replace(serve(t, answer(200, oneSample)), "http", "https", 1)
		wantError(t, queryError(t, RemoteConfig{URL: address}), WrongScheme, "with http://")
	})
}

func TestPrivateCA(t *testing.T) {
	server := httptest.NewUnstartedServer(answer(200, oneSample))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	wantError(t, queryError(t, RemoteConfig{URL: server.URL}), Untrusted, "set ca_file")
	wantError(t, queryError(t, RemoteConfig{URL: strings.TrimPrefix(server.URL, "https://")}), WrongScheme, "with https://")

	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), utf16} {
		file := filepath.Join(t.TempDir(), "ca.pem")
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		wantAnswer(t, RemoteConfig{URL: server.URL, CAFile: file})
	}
}

func TestSecretsAreNeverShown(t *testing.T) {
	for _, status := range []int{200, 400, 401, 500} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, password, _ := r.BasicAuth()
			echo := fmt.Sprint(r.Header.Get("Authorization"), " ", password, " ", r.Header.Get("X-Key"), " ", r.URL)
			if status == 200 {
				echo = fmt.Sprintf(`{"status":"success","warnings":[%q],"data":{"resultType":"vector","result":[]}}`, echo)
			}
			answer(status, echo)(w, r)
		})
		for _, c := range []RemoteConfig{
			{URL: strings.Replace(address, "://", "://me:hunter2@", 1)},
			{URL: address, Username: "me", Password: "hunter2"},
			{URL: address, BearerToken: "hunter2\n"},
			{URL: address, Headers: map[string]string{"X-Key": "hunter2"}},
			{URL: address + "?key=hunter2"},
		} {
			r := newRemote(t, c)
			result, err := r.Query(t.Context(), "lag", t0)
			var logged bytes.Buffer
			slog.New(slog.NewJSONHandler(&logged, nil)).Info("", "config", c, "remote", r)
			shown := fmt.Sprintf("%v %v %+v %#v %+v %#v %s", err, result.Warnings, c, c, r, r, &logged)
			if strings.Contains(shown, "hunter2") || strings.Contains(shown, "bWU6aHVudGVyMg") || !strings.Contains(shown, "[hidden]") {
				t.Errorf("shown: %s", shown)
			}
		}
	}
}

func TestRedirects(t *testing.T) {
	config := func(address string) RemoteConfig {
		return RemoteConfig{URL: address, BearerToken: "hunter2", Headers: map[string]string{"X-Key": "hunter2"}}
	}
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
	}

	t.Run("the same server gets the query and the login", func(t *testing.T) {
		wantAnswer(t, config(serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/moved" {
				redirect("/moved")(w, r)
			} else if r.PostFormValue("query") == "lag" && r.Header.Get("Authorization") == "Bearer hunter2" {
				_, _ = io.WriteString(w, oneSample)
			}
		})))
	})
	t.Run("another gets no login", func(t *testing.T) {
		other := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if sent := fmt.Sprint(r.Header, r.URL); strings.Contains(sent, "hunter2") {
				t.Errorf("sent on: %s", sent)
			}
			if r.URL.Path == "/open" {
				_, _ = io.WriteString(w, oneSample)
			} else {
				_, _ = io.WriteString(w, "<html>Sign in</html>")
			}
		})
		wantAnswer(t, config(serve(t, redirect(other+"/open"))+"?key=hunter2"))
		wantError(t, queryError(t, config(serve(t, redirect(other+"/login")))), Redirected, "redirects to "+other+",")
	})
	t.Run("a loop ends", func(t *testing.T) {
		wantError(t, queryError(t, config(serve(t, redirect("/again")))), Redirected, "in a loop")
	})
}

func TestWhichRedirectsKeepTheLogin(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"http://prom", "https://PROM"}:      true,
		{"https://prom", "https://prom:443"}: true,
		{"https://prom", "http://prom"}:      false,
		{"https://prom", "https://a.prom"}:   false,
		{"http://prom:1", "http://prom:2"}:   false,
	} {
		from, _ := url.Parse(pair[0])
		to, _ := url.Parse(pair[1])
		if sameServer(from, to) != want {
			t.Errorf("%v: want %v", pair, want)
		}
	}
}

func TestCancelledCallerSendsNothing(t *testing.T) {
	r := newRemote(t, RemoteConfig{URL: serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := r.Query(ctx, "lag", t0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range []string{"prom:9090", "https://me:pw@prom/a/api/v1/?x=1", "[::1]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseAddress(text)
		if err != nil {
			wantError(t, err, Invalid, "the Prometheus address")
		} else if shown, err := url.Parse(display(u)); err == nil && (shown.User != nil || shown.RawQuery != "") {
			t.Errorf("%q is shown as %q", text, shown)
		}
	})
}

// answered is an exchange whose reply has come.
type answered struct{ *exchange }

func (a answered) Do(context.Context, *http.Request) (*http.Response, []byte, error) {
	return a.response()
}

func FuzzReply(f *testing.F) {
	f.Add(200, []byte(oneSample))
	f.Add(200, []byte(`{"status":"success","data":{"resultType":"scalar","result":[1,"2"]}}`))
	f.Add(400, []byte(`{"status":"error","error":"x"}`))
	r := newRemote(f, RemoteConfig{URL: "prom"})
	f.Fuzz(func(t *testing.T, status int, body []byte) {
		e := &exchange{r, reply{status: status, body: body}}
		result, err := e.result(v1.NewAPI(answered{e}).Query(t.Context(), "up", t0))
		if err != nil && (KindOf(err) == "" || strings.ContainsAny(err.Error(), "\n\x1b")) {
			t.Errorf("error %q", err)
		}
		for _, s := range result.Series {
			if len(s.Points) == 0 {
				t.Error("a series has no points")
			}
		}
	})
}

var t0 = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func wantError(t *testing.T, err error, kind Kind, phrase string) {
	t.Helper()
	if KindOf(err) != kind || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("got %q error %v, want %q with %q", KindOf(err), err, kind, phrase)
	}
}

func wantByGroup(t *testing.T, q Querier, promQL string, at time.Time, want map[string]float64) {
	t.Helper()
	result, err := q.Query(t.Context(), promQL, at)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, s := range result.Series {
		got[s.Labels["group"]] = s.Points[0].Value
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s at %v (-want +got):\n%s", promQL, at, diff)
	}
}

func minute(i int) time.Time { return t0.Add(time.Duration(i) * time.Minute) }
