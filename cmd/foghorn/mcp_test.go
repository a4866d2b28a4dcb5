package main

import (
	"encoding/json"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEachToolAnswersInBriefOverStandardInput(t *testing.T) {
	capture, _ := filepath.Abs("../../lab/recordings/scenarios.capture")
	alone(t)
	for _, source := range []string{"--replay=" + capture, "--url=" + serving(t, io.Discard, "serve", "--replay", capture)} {
		in, toServer := io.Pipe()
		fromServer, out := io.Pipe()
		exit := make(chan int, 1)
		go func() { exit <- run(t.Context(), []string{"mcp", source}, console{in, out, t.Output()}); out.Close() }()
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
		if err != nil {
			t.Fatal(err)
		}
		call := func(tool, args, want string) string {
			t.Helper()
			result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(args)})
			if err != nil {
				t.Fatal(err)
			}
			text := result.Content[0].(*sdk.TextContent).Text
			if !strings.Contains(text, want) || len(text) > 16<<10 {
				t.Errorf("%s %s gives %d bytes, and should have %q: %s", tool, args, len(text), want, text)
			}
			return text
		}
		id := regexp.MustCompile(`"id":"\w+"`).FindString(call("whats_wrong", "{}", `"next_offset":20`))
		call("whats_wrong", `{"offset": 20}`, `"code"`)
		call("whats_wrong", `{"team": "x"}`, "no team named")
		call("finding", "{"+id+"}", `"steps"`)
		call("finding", `{"id": "x"}`, "no finding")
		call("group", `{"name": "java-auto"}`, `"poll_limit_ms":10000`)
		call("group", `{"name": "JAVA"}`, "case-sensitive")
		call("topic", `{"name": "java-auto"}`, `"in_sync":[1]`)
		call("what_changed", `{"topic": "java-auto"}`, `"as_of"`)
		call("what_changed", `{"group": "java-auto"}`, `"total"`)
		call("what_changed", `{"group": "JAVA"}`, "no group named")
		call("what_changed", `{"topic": "JAVA"}`, "no topic named")
		call("what_if", `{"group": "java-auto", "max_poll_records": 50}`, "max.poll.records=50")
		call("what_if", `{"group": "java-auto"}`, "overruns")
		call("what_if", `{"group": "java-auto", "record_ms": -1}`, "above 0")
		for tool, err := range session.Tools(t.Context(), nil) {
			if err != nil {
				t.Fatal(err)
			}
			if !tool.Annotations.ReadOnlyHint {
				t.Errorf("%s is not read-only", tool.Name)
			}
		}
		if session.Close(); <-exit != 0 {
			t.Error("it did not end cleanly")
		}
	}
}
