//go:build real

package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

const alertmanager = "127.0.0.1:20597"

// notified is what a real Alertmanager has passed on, as "status code group".
type notified struct {
	t    *testing.T
	seen sync.Map
}

func startAlertmanager(t *testing.T, address string) *notified {
	n := &notified{t: t}
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message struct {
			Alerts []struct {
				Status, GeneratorURL string
				Labels, Annotations  map[string]string
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&message)
		for _, a := range message.Alerts {
			if strings.Contains(a.Annotations["advice"], "max.poll.records=") && strings.Contains(a.GeneratorURL, "/finding?") {
				n.seen.Store(a.Status+" "+a.Labels["code"]+" "+a.Labels["group"], a.Labels["team"])
			}
		}
	}))
	t.Cleanup(hook.Close)
	config := write(t, "alertmanager.yaml", "route: {receiver: hook, group_wait: 1s, group_interval: 1s}\nreceivers: [{name: hook, webhook_configs: [{url: '"+hook.URL+"'}]}]")
	background(t, exec.Command("prometheus-alertmanager", "--config.file", config, "--web.listen-address", address, "--cluster.listen-address=", "--storage.path", t.TempDir()))
	return n
}

func (n *notified) await(want string) {
	n.t.Helper()
	eventually(n.t, 2*time.Minute, func() error {
		if _, ok := n.seen.Load(want); !ok {
			return fmt.Errorf("nothing was passed on as %q", want)
		}
		return nil
	})
}
