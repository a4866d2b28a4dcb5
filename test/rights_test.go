//go:build real

package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/output/report"
)

func TestRightsAndKindsOfGroup(t *testing.T) {
	t.Parallel()
	l := startLab(t, 19992, "--acl")
	secured := l.secured()
	for address, want := range map[string]string{secured: "wants a SASL login (PLAIN)", fmt.Sprint("127.0.0.1:", l.port+100): "KRaft controller"} {
		if r, code := check(t, "--brokers", address); code != report.ExitUnchecked || !strings.Contains(r.Problems[0], want) {
			t.Errorf("exit code %d with %q, want %q", code, r.Problems, want)
		}
	}

	admin, offsets := l.admin(), make(kadm.Offsets)
	must(admin.CreateTopic(t.Context(), 1, 1, nil, "orders"))
	offsets.AddOffset("orders", 0, 0, -1)
	for _, group := range []string{"ours", "theirs"} {
		eventually(t, time.Minute, func() error { return admin.CommitAllOffsets(t.Context(), group, offsets) })
	}
	background(t, l.command("tool", "consumer.ConsoleShareConsumer", "--bootstrap-server", l.address, "--topic", "orders", "--group", "queue"))
	eventually(t, time.Minute, func() error {
		r, _ := check(t, "--brokers", l.address, "--group", "queue")
		if len(r.Groups) != 1 || r.Groups[0].Type != "share" || r.Groups[0].Members == nil || *r.Groups[0].Members != 1 {
			return fmt.Errorf("the share group is %+v", r.Groups)
		}
		return nil
	})

	properties := propertiesOf(t, "monitor")
	// expect grants a right, and waits for the rights that Foghorn then still asks for.
	expect := func(grant string, code int, asks ...string) (r report.Report) {
		t.Helper()
		if grant != "" {
			l.tool("AclCommand", append([]string{"--add", "--allow-principal", "User:monitor"}, strings.Fields(grant)...)...)
		}
		eventually(t, time.Minute, func() error {
			var exit int
			r, exit = check(t, "--brokers", secured, "--command-config", properties)
			got, asked := verdict(r, exit), askedFor(r.Findings)
			if got != code || !slices.Equal(asked, asks) {
				return fmt.Errorf("exit code %d, asking for %q; want %d and %q", got, asked, code, asks)
			}
			return nil
		})
		return r
	}
	const (
		read          = readOffsetsName
		readShares    = "Read on __share_group_state"
		shareSettings = "DescribeConfigs on the share groups"
		topicSettings = cluster.DescribeConfigs
	)
	expect("", report.ExitUnchecked, cluster.DescribeCluster, cluster.DescribeGroups, cluster.DescribeTopics, read)
	r := expect("--operation Describe --cluster --topic * --group ours", report.ExitFine, cluster.DescribeGroups, shareSettings, topicSettings, read, readShares)
	for _, g := range r.Groups {
		if visible := g.Name == "ours"; (g.Lag != nil) != visible {
			t.Errorf("%s has lag %v", g.Name, g.Lag)
		}
	}
	expect("--operation Describe --group *", report.ExitFine, shareSettings, topicSettings, read, readShares)
	expect("--operation DescribeConfigs --topic * --group *", report.ExitFine, read, readShares)
	expect("--operation Read --topic __consumer_offsets --topic __share_group_state", report.ExitFine)
}
