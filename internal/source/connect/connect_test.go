package connect

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const failedSink = `{"jdbc":{"status":{"name":"jdbc","type":"sink","connector":{"state":"RUNNING","worker_id":"w:8083"},"tasks":[
{"id":0,"state":"FAILED","worker_id":"w:8083","trace":"org.apache.kafka.connect.errors.ConnectException: Exiting WorkerSinkTask.\n\tat a.B(B.java:1)\nCaused by: x.Y: no\nCaused by: java.sql.SQLException: No driver for jdbc:pg://db/x?user=a&password=hunter2\n\t... 1 more\n"}]}},
"cdc":{"status":{"type":"source","connector":{"state":"PAUSED"},"tasks":[]}}}`

func worker(t *testing.T, status int, body string) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.Method != http.MethodGet || r.RequestURI != "/connectors?expand=status" || password != "hunter2" {
			t.Errorf("asked %s %s", r.Method, r.RequestURI)
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	address.User = url.UserPassword("monitor", "hunter2")
	return address
}

func TestOnlyStatusesAreReadAndNoSecretIsKept(t *testing.T) {
	healthy := `{"jdbc":{"status":{"type":"sink","connector":{"state":"RUNNING"}}}}`
	got := Poll(t.Context(), []*url.URL{worker(t, 200, healthy), worker(t, 200, failedSink)})
	want := []cluster.Connector{
		{Name: "cdc", Tasks: []cluster.Task{{Number: -1, State: "PAUSED"}}},
		{Name: "jdbc", Group: "connect-jdbc", Tasks: []cluster.Task{
			{Number: -1, State: "RUNNING", Worker: "w:8083"},
			{State: "FAILED", Worker: "w:8083", Error: "ConnectException: Exiting WorkerSinkTask.", Cause: "SQLException: No driver for jdbc:pg://db/x?user=a&…"},
		}},
	}
	if diff := cmp.Diff(want, got.Connectors); diff != "" || !got.Whole() || strings.Contains(fmt.Sprint(got), "hunter2") {
		t.Errorf("%s in %+v", diff, got)
	}
}

func TestWhatIsNotConnectIsNeverAnEmptyList(t *testing.T) {
	for _, address := range []*url.URL{
		worker(t, 200, `["jdbc"]`), worker(t, 200, "<html>"), worker(t, 200, "null"), worker(t, 200, `{"a":{}}`), worker(t, 401, "{}"), worker(t, 500, "{}"),
	} {
		if got := Poll(t.Context(), []*url.URL{address}); got.Whole() || strings.Contains(fmt.Sprint(got), "hunter2") {
			t.Errorf("%+v", got)
		}
	}
}

func FuzzStatus(f *testing.F) {
	f.Add(failedSink)
	f.Fuzz(func(t *testing.T, body string) {
		connectors, _ := decode(strings.NewReader(body))
		for _, c := range connectors {
			for _, task := range c.Tasks {
				if text := task.Error + task.Cause; len(text) > 4*longestError || strings.Contains(text, "\n") {
					t.Errorf("%q", text)
				}
			}
		}
	})
}
