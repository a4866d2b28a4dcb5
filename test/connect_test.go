//go:build real

package test

import (
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/internal/output/report"
)

func TestAConnectorFailsAndRecovers(t *testing.T) {
	t.Parallel()
	l := startLab(t, 29492)
	must(l.admin().CreateTopic(t.Context(), 1, 1, nil, "sunk"))
	background(t, l.command("connect"))
	worker := fmt.Sprint("http://127.0.0.1:", l.port+300)
	configure := func(tolerance string) {
		body := `{"connector.class": "IdleSink", "topics": "sunk", "db.password": "hunter2", "errors.tolerance": "` + tolerance + `"}`
		eventually(t, 2*time.Minute, func() error {
			req := must(http.NewRequest(http.MethodPut, worker+"/connectors/sink/config", strings.NewReader(body)))
			req.Header.Set("Content-Type", "application/json")
			resp, err := client.Do(req)
			if err == nil && resp.Body.Close() == nil && resp.StatusCode/100 != 2 {
				err = errors.New(resp.Status)
			}
			return err
		})
	}
	want := func(exit int, names ...string) (r report.Report) {
		t.Helper()
		eventually(t, time.Minute, func() error {
			var got int
			if r, got = check(t, "--brokers", l.address, "--connect", worker); verdict(r, got) != exit {
				return fmt.Errorf("exit code %d: %+v", got, r)
			}
			return wantNames(alarms(r.Findings), names...)
		})
		return r
	}
	configure("none")
	must(l.client().ProduceSync(t.Context(), &kgo.Record{Topic: "sunk", Value: []byte("1")}, &kgo.Record{Topic: "sunk", Value: []byte("hunter2")}).First())
	r := want(report.ExitCritical, "connector-failed connect-sink")
	if text := fmt.Sprint(r); !strings.Contains(text, "JsonParseException") || strings.Contains(text, "hunter2") {
		t.Errorf("the report is %s", text)
	}
	t.Log(r.Findings[0].Evidence)

	configure("all")
	restart := exec.Command("bash", "-c", r.Findings[0].Steps[0].Paste)
	restart.Env = append(restart.Environ(), "CONNECT_URL="+worker)
	must(restart.Output())
	want(report.ExitFine)
}
