package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/foghorn/foghorn/internal/output/report"
)

// alone gives the test an empty working directory and none of Foghorn's variables.
func alone(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"KAFKA_BROKERS", "PROMETHEUS_API", "FOGHORN_CONFIG", "FOGHORN_COMMAND_CONFIG", "FOGHORN_LISTEN", "FOGHORN_DATA_DIR"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
}

func foghorn(t *testing.T, args ...string) (code int, output string) {
	var out bytes.Buffer
	code = run(t.Context(), args, console{strings.NewReader(""), &out, &out})
	return code, out.String()
}

func save(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// fake starts a cluster with one topic of so many partitions, by which the test knows it.
func fake(t *testing.T, partitions int32) string {
	c := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, "t"))
	t.Cleanup(c.Close)
	return c.ListenAddrs()[0]
}

// refusing returns an address at which nothing listens. Any other test might be given the port of a
// closed listener, so this is the near end of a connection, which keeps its port until the test ends.
func refusing(t *testing.T) string {
	far, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { far.Close() })
	near, err := net.Dial("tcp", far.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { near.Close() })
	return near.LocalAddr().String()
}

func TestMistakesAreNotFindings(t *testing.T) {
	alone(t)
	for command, want := range map[string]string{
		"serve": "foghorn demo", "check": "KAFKA_BROKERS", "check --brokres x": "--brokers", "check --brokers x:y": "host:port",
		"check --config missing.yaml": "cannot read missing.yaml", "check --brokers b --watch 5": "--watch",
	} {
		if code, out := foghorn(t, strings.Fields(command)...); code != report.ExitUnchecked || !strings.Contains(out, want) {
			t.Errorf("%s: exit code %d, and no %q in:\n%s", command, code, want, out)
		}
	}
	if code, out := foghorn(t, "check", "--json"); code != report.ExitUnchecked || !json.Valid([]byte(out)) {
		t.Errorf("exit code %d with %s", code, out)
	}
	if code, out := foghorn(t); code != 0 || !strings.Contains(out, "demo") {
		t.Errorf("exit code %d with %s", code, out)
	}
}

func TestTheUsualFileIsReadUnasked(t *testing.T) {
	alone(t)
	save(t, "foghorn.yaml", "intervall: 5s\n")
	if _, out := foghorn(t, "check"); !strings.Contains(out, "intervall") {
		t.Error(out)
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsDotEnvWhichBeatsTheFile(t *testing.T) {
	alone(t)
	expect := func(want string, args ...string) {
		t.Helper()
		if _, out := foghorn(t, append([]string{"check", "--config", "foghorn.yaml"}, args...)...); !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	save(t, "foghorn.yaml", "clusters:\n  - brokers: "+fake(t, 2))
	expect("2 partitions")
	save(t, ".env", "KAFKA_BROKERS="+fake(t, 3))
	expect("3 partitions")
	t.Setenv("KAFKA_BROKERS", fake(t, 4))
	expect("4 partitions")
	expect("5 partitions", "--brokers", fake(t, 5))
}

// serving runs a command until the test ends, and returns its address.
func serving(t *testing.T, log io.Writer, args ...string) string {
	ctx, stop := context.WithCancel(context.Background())
	read, write := io.Pipe()
	code := make(chan int)
	go func() {
		got := run(ctx, append(args, "--listen", "127.0.0.1:0"), console{nil, write, log})
		write.Close()
		code <- got
	}()
	t.Cleanup(func() {
		if stop(); <-code != 0 {
			t.Error("it did not stop cleanly")
		}
	})
	for lines := bufio.NewScanner(read); lines.Scan(); {
		if _, address, ok := strings.Cut(lines.Text(), "Foghorn is at "); ok {
			go func() { _, _ = io.Copy(io.Discard, read) }()
			return address
		}
	}
	t.Fatal("it did not start")
	return ""
}

func get(t *testing.T, url string) (int, string) {
	t.Helper()
	resp, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(body)
}

func TestServe(t *testing.T) {
	alone(t)
	brokers := fake(t, 1)
	address := serving(t, t.Output(), "serve", "--brokers", brokers, "--data-dir", "data")
	for path, want := range map[string]string{"/": "Foghorn", "/-/healthy": "ok", "/metrics": "foghorn_up", "/api/graphql?query={clusters{name}}": `"default"`} {
		if status, body := get(t, address+path); status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s: %d %.200s", path, status, body)
		}
	}
	for want, args := range map[string][]string{
		"another Foghorn has data": {"--data-dir", "data", "--listen", "127.0.0.1:0"},
		"already in use":           {"--data-dir", "other", "--listen", strings.TrimPrefix(address, "http://")},
	} {
		if code, out := foghorn(t, append([]string{"serve", "--brokers", brokers}, args...)...); code != report.ExitUnchecked || !strings.Contains(out, want) {
			t.Errorf("exit code %d, and no %q in: %s", code, want, out)
		}
	}
}

func TestCompletion(t *testing.T) {
	alone(t)
	t.Setenv("COMP_LINE", "foghorn check --bro")
	if code, out := foghorn(t); code != 0 || out != "--brokers\n" {
		t.Errorf("exit code %d with %q", code, out)
	}
}
