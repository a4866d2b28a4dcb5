//go:build real

package test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/foghorn/foghorn/internal/model/finding"
)

func TestAnAssistantLearnsTheDemosLoopAndItsCure(t *testing.T) {
	t.Parallel()
	demo := foghorn(t, "demo", "--listen", "127.0.0.1:0")
	lines := bufio.NewScanner(must(demo.StdoutPipe()))
	background(t, demo)
	var broker string
	s := &server{t: t}
	for s.url == "" && lines.Scan() {
		if _, after, found := strings.Cut(lines.Text(), "--brokers "); found {
			broker = after
		}
		_, s.url, _ = strings.Cut(lines.Text(), "Foghorn is at ")
	}
	eventually(t, 3*time.Minute, func() error {
		if found := namesOf(s.findings()); !slices.Contains(found, "eviction-loop invoices") {
			return fmt.Errorf("only %q", found)
		}
		return nil
	})
	for name, transport := range map[string]sdk.Transport{
		"HTTP":                   &sdk.StreamableClientTransport{Endpoint: s.url + "/mcp"},
		"standard input":         &sdk.CommandTransport{Command: foghorn(t, "mcp", "--brokers", broker)},
		"standard input and URL": &sdk.CommandTransport{Command: foghorn(t, "mcp", "--url", s.url)},
	} {
		session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
		call := func(tool string, args map[string]any, reply any) {
			result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: args}))
			_ = json.Unmarshal(must(json.Marshal(result.StructuredContent)), reply)
		}
		var wrong struct {
			Findings struct{ Items []finding.Finding }
		}
		var f finding.Finding
		var tried struct{ Verdict string }
		call("whats_wrong", nil, &wrong)
		call("finding", map[string]any{"id": wrong.Findings.Items[0].ID}, &f)
		call("what_if", map[string]any{"group": f.Group, "max_poll_records": f.Facts.SafeMaxPollRecords}, &tried)
		if f.Code != "eviction-loop" || f.Group != "invoices" || !strings.Contains(fmt.Sprint(f.Steps), "max.poll.records=") || tried.Verdict != "A full batch fits." {
			t.Errorf("over %s: %+v, and %q", name, f, tried.Verdict)
		}
		session.Close()
	}
}
