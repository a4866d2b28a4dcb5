package main

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/foghorn/foghorn/internal/output/report"
)

func unpacked(t *testing.T, path string) string {
	t.Helper()
	file, err := os.ReadFile(path)
	if err == nil {
		file, err = zstd.DecodeTo(nil, file)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(file)
}

// withLabCapture gives the test a directory that has only the lab's scenarios, as lab.capture.
func withLabCapture(t *testing.T) []byte {
	if testing.Short() {
		t.Skip("replays are long")
	}
	file, err := os.ReadFile("../../lab/recordings/scenarios.capture")
	if err != nil {
		t.Fatal(err)
	}
	alone(t)
	save(t, "lab.capture", string(file))
	return file
}

func expect(t *testing.T, command string, wantCode int, wants ...string) string {
	t.Helper()
	code, out := foghorn(t, strings.Fields(command)...)
	flat := strings.Join(strings.Fields(out), " ")
	if code != wantCode || slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(flat, want) }) {
		t.Errorf("%s: want exit code %d and %q, got %d and:\n%.2000s", command, wantCode, wants, code, out)
	}
	return out
}

func TestRecordThenReplay(t *testing.T) {
	alone(t)
	record := "record --interval 1s --for 1ms --brokers " + fake(t, 7)
	expect(t, record+" one.capture", 0, "check --replay one.capture")
	t.Setenv("KAFKA_BROKERS", "not a broker")
	expect(t, "check --replay one.capture", report.ExitFine, "7 partitions", "where the capture ends")

	before := unpacked(t, "one.capture")
	expect(t, record+" one.capture", report.ExitUnchecked, "exists already")
	if unpacked(t, "one.capture") != before {
		t.Error("the first capture was changed")
	}
}

func TestRecordingNoClusterLeavesNoFile(t *testing.T) {
	alone(t)
	gone := refusing(t)
	expect(t, "record --brokers "+gone+" none.capture", report.ExitUnchecked, gone)
	if _, err := os.Stat("none.capture"); err == nil {
		t.Error("it left a file")
	}
	save(t, "foghorn.yaml", "clusters: [{name: a, brokers: a}, {name: b, brokers: b}]")
	expect(t, "record two.capture", report.ExitUnchecked, "--cluster")
}

func TestCheckReplays(t *testing.T) {
	file := withLabCapture(t)
	expect(t, "check --replay lab.capture", report.ExitCritical, "14 eviction-loop")
	expect(t, "check --replay lab.capture --group healthy", report.ExitFine, "1 group")

	expect(t, "record --replay lab.capture --anonymise hidden.capture", 0)
	expect(t, "check --replay hidden.capture", report.ExitCritical, "14 eviction-loop")
	if lines := unpacked(t, "hidden.capture"); strings.Contains(lines, "three-members") || strings.Contains(lines, "127.0.0.1") {
		t.Error("a name is left")
	}

	save(t, "cut.capture", string(file[:len(file)*3/4]))
	expect(t, "check --replay cut.capture", report.ExitCritical, "eviction-loop", "cut short")
	expect(t, "check --replay cut.capture --group healthy", report.ExitUnchecked, "cut short or damaged")
	expect(t, "record --replay cut.capture --anonymise cut-copy.capture", 0, "so its copy is too")
	expect(t, "check --replay cut-copy.capture", report.ExitCritical, "eviction-loop", "cut short")
	save(t, "damaged.capture", string(file[:len(file)-1])+"\xff")
	expect(t, "check --replay damaged.capture", report.ExitUnchecked, "cannot replay damaged.capture: it is damaged")
	expect(t, "serve --replay damaged.capture --listen 127.0.0.1:0", report.ExitUnchecked, "it is damaged")

	save(t, "foghorn.yaml", "clusters: [{groups: {falling-behind: {max_lag_records: 1}}}]")
	expect(t, "check --replay lab.capture --group falling-behind", report.ExitWarning, "lag-exceeded")
	save(t, "foghorn.yaml", "clusters: [{group_rules: [{match: falling-.*, max_lag_records: 1}]}]")
	expect(t, "check --replay lab.capture --group falling-behind", report.ExitWarning, "lag-exceeded")
}

func TestServeReplays(t *testing.T) {
	withLabCapture(t)
	address := serving(t, t.Output(), "serve", "--replay", "lab.capture", "--data-dir", "data")
	for path, want := range map[string]string{
		"/":                     "This is a capture",
		"/group?name=java-auto": "it left one poll limit after it was given its partitions",
		"/findings?show=past":   "was evicted once",
		"/metrics":              `code="eviction-loop",severity="critical",group="java-auto"`,
		"/api/graphql?query={cluster{series(measure:LAG){lines{points{value}}}}}": `"value":`,
	} {
		if status, body := get(t, address+path); status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s: %d %.300s", path, status, body)
		}
	}
	if _, err := os.Stat("data"); err == nil {
		t.Error("a replay wrote to the data directory")
	}
}
