package main

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// A transcript gathers output from several goroutines.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Every login here fails, against servers that echo all that they are sent.
func TestNoSecretAppearsAnywhere(t *testing.T) {
	const planted = "hunter2"
	alone(t)
	t.Setenv("PLANTED", planted)
	var said transcript
	alerted := make(chan struct{}, 100)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if strings.HasPrefix(r.URL.Path, "/alerts") {
			_, _ = said.Write(bytes.Replace(body, []byte(`"routing_key":"`+planted), nil, 1)) // where PagerDuty takes it
			defer func() { alerted <- struct{}{} }()
		}
		_, password, _ := r.BasicAuth()
		http.Error(w, fmt.Sprint(r.URL, r.Header, password, string(body)), http.StatusUnauthorized)
	}))
	defer echo.Close()
	withLogin := strings.Replace(echo.URL, "//", "//user:"+planted+"@", 1)
	broker := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", "other"))
	defer broker.Close()

	const sasl = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism="
	save(t, "plain", sasl+"PLAIN\nsasl.jaas.config=M required username=\"u\" password=\""+planted+"\";")
	save(t, "scram", sasl+"SCRAM-SHA-512\nsasl.username=u\nsasl.password=${env:PLANTED}")
	save(t, "oauth", sasl+"OAUTHBEARER\nsasl.oauthbearer.client.id=u\nsasl.oauthbearer.client.secret="+planted+"\nsasl.oauthbearer.token.endpoint.url="+echo.URL+"/?key="+planted)
	save(t, "stores", "security.protocol=SSL\nssl.keystore.location=plain\nssl.keystore.password="+planted+"\nssl.key.password="+planted+"\nssl.truststore.password="+planted)
	save(t, "short", "{alerts: [{pagerduty: "+planted+"}], access: {tokens: [{name: a, token: "+planted+"}], oidc: {issuer: 'https://u:"+planted+"@idp'}}}")
	t.Setenv("FOGHORN_TOKEN", planted+"-0123456789abcdef")
	save(t, "empty", "interval: 5s")
	save(t, "web", "basic_auth_users: {admin: "+planted+"}")
	save(t, "alias", "clusters: [{prometheus: {password: *"+planted+"}}]")
	save(t, "foghorn.yaml", strings.NewReplacer("BROKER", broker.ListenAddrs()[0], "LOGIN", withLogin, "ECHO", echo.URL, "MAIL", refusing(t), "SECRET", planted).Replace(`
alerts:
  - {slack: "ECHO/alerts/SECRET"}
  - {webhook: "ECHO/alerts?token=SECRET", headers: {Authorization: "Bearer ${env:PLANTED}"}}
  - {alertmanager: "LOGIN/alerts"}
  - {msteams: "ECHO/alerts?sig=SECRET"}
  - {pagerduty: SECRET0123456789012345678901234, pagerduty_url: "ECHO/alerts"}
  - {email: {server: "MAIL", from: f@example.com, to: t@example.com, username: u, password: SECRET}}
access:
  tokens: [{name: test, token: SECRET-0123456789abcdef, operator: true}]
  oidc: {issuer: "ECHO", client_id: f, client_secret: SECRET, viewers: staff}
clusters:
  - {name: plain, brokers: BROKER, command_config: plain, connect: "LOGIN/SECRET", prometheus: {url: "LOGIN/?key=SECRET"}}
  - {name: scram, brokers: BROKER, command_config: scram, prometheus: {url: "ECHO", username: u, password: SECRET}}
  - {name: oauth, brokers: BROKER, command_config: oauth, prometheus: {url: "ECHO", bearer_token: SECRET, headers: {X-Key: SECRET}}}
`))

	for _, command := range []string{
		"check --config foghorn.yaml", "check --config foghorn.yaml --json", "test-alert --config foghorn.yaml", "check --config alias",
		"check-config short", "silence list --url " + withLogin, "mcp --url " + withLogin, "check --brokers b --connect u:" + planted + "@b",
		"check --brokers b --command-config stores", "serve --brokers b --web-config web", "check --brokers u:" + planted + "@b:1", "check --prometheus http://u:" + planted + "@b:port",
	} {
		code, out := foghorn(t, strings.Fields(command)...)
		if fmt.Fprint(&said, out); code == 0 {
			t.Errorf("%s did not fail: %s", command, out)
		}
	}
	for len(alerted) > 0 {
		<-alerted
	}

	t.Run("serve", func(t *testing.T) {
		address := serving(t, &said, "serve", "--config", "foghorn.yaml", "--data-dir", "data")
		get := func(t *testing.T, url string) string {
			resp, err := (&remote{}).client().Get(url)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			body, _ := io.ReadAll(resp.Body)
			return string(body)
		}
		for range 5 { // each receiver is told that no broker can be reached
			<-alerted
		}
		for _, cluster := range []string{"plain", "scram", "oauth"} {
			for _, path := range []string{"/", "/auth/login", "/silences", "/clusters", "/sources", "/findings", "/groups", "/topics", "/brokers"} {
				body := get(t, address+path+"?cluster="+cluster)
				fmt.Fprint(&said, body)
			}
		}
		for _, path := range []string{"/metrics", "/api/graphql?query=" + url.QueryEscape("{clusters{problem sources{prometheus prometheusProblem}} cluster{series(measure:BYTES_IN){missing}} receivedBytes{status}}")} {
			body := get(t, address+path)
			fmt.Fprint(&said, body)
		}
	})
	// A capture keeps the failures of Prometheus, once the brokers answer.
	for _, cluster := range []string{"plain", "scram", "oauth"} {
		_, out := foghorn(t, "record", "--config", "foghorn.yaml", "--cluster", cluster, "failed.capture")
		fmt.Fprint(&said, out)
	}
	good := kfake.MustCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "u", planted))
	defer good.Close()
	// A recording does not wait for Prometheus, so one that has ended before its answer is made again for longer.
	for _, length := range []string{"1ms", "3s", "30s"} {
		foghorn(t, "record", "--brokers", good.ListenAddrs()[0], "--command-config", "plain", "--prometheus", withLogin+"/?key="+planted, "--config", "empty", "--for", length, "--interval", "1s", length+".capture")
		capture := unpacked(t, length+".capture")
		fmt.Fprint(&said, capture)
		if strings.Contains(capture, `{"metrics":`) {
			break
		}
	}

	_ = fs.WalkDir(os.DirFS("data"), ".", func(path string, _ fs.DirEntry, _ error) error {
		stored, _ := os.ReadFile("data/" + path)
		_, _ = said.Write(stored)
		return nil
	})

	all := said.String()
	for _, want := range []string{"broker-unreachable", "cannot deliver alerts", "foghorn_alert_failures_total", "prometheusProblem", "cannot reach the provider", "Give its login in the address", `{"metrics":`, `{"snapshot":`} {
		if !strings.Contains(all, want) {
			t.Errorf("%q is nowhere, so the search proves nothing", want)
		}
	}
	lines := bufio.NewScanner(strings.NewReader(all))
	for lines.Buffer(nil, len(all)+1); lines.Scan(); {
		for _, secret := range []string{planted, base64.StdEncoding.EncodeToString([]byte("u:" + planted)), base64.StdEncoding.EncodeToString([]byte("user:" + planted))} {
			if at := strings.Index(lines.Text(), secret); at >= 0 {
				t.Errorf("a secret is in: %q", lines.Text()[max(at-200, 0):at+len(secret)])
			}
		}
	}
}
