//go:build real

package test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/internal/model/finding"
)

const (
	remedyPartitions = 4
	remedyRecords    = 90 // in each partition, so that one poll can return them all
	remedyPoison     = "not-a-cost"

	// A rebalance repeats the record that was running, and a join can take several.
	remedyRepeats = 8
)

var remedyProperties = []string{"max.poll.interval.ms=10000", "session.timeout.ms=10000", "heartbeat.interval.ms=1000"}

// A remedy is one snippet of docs/remedies.md. Its group and topic have its name.
type remedy struct {
	t       *testing.T
	name    string
	cost    string // of a record, in milliseconds
	dir     string
	admin   *kadm.Client
	members int
	firstID string // an evicted member would come back under another
}

func TestRemedies(t *testing.T) {
	t.Parallel()
	l, dir := startLab(t, 22892, "--set", "offsets.topic.num.partitions=4", "--set", "group.initial.rebalance.delay.ms=0"), t.TempDir()
	if out, err := exec.Command("../lab/remedies/build", dir).CombinedOutput(); err != nil {
		t.Fatalf("building the snippets: %v\n%s", err, out)
	}
	producer := must(kgo.NewClient(kgo.SeedBrokers(l.address), kgo.RecordPartitioner(kgo.ManualPartitioner())))
	defer producer.Close()
	admin := l.admin()

	// Each backlog is 36 s of work for one member. Go works on its partitions at once.
	remedies := []*remedy{{name: "spring", cost: "100"}, {name: "java", cost: "100"}, {name: "python", cost: "100"}, {name: "go", cost: "400"}}
	for _, r := range remedies {
		r.t, r.dir, r.admin = t, dir, admin
		must(admin.CreateTopic(t.Context(), remedyPartitions, 1, nil, r.name))
		for partition := range int32(remedyPartitions) {
			r.produce(producer, partition, slices.Repeat([]string{r.cost}, remedyRecords)...)
		}
		r.join(l.address)
	}

	// all waits for a condition, for all the snippets at once.
	all := func(within time.Duration, test func(*remedy) error) {
		t.Helper()
		eventually(t, within, func() error {
			var wrong []error
			for _, r := range remedies {
				if err := r.evicted(); err != nil {
					t.Fatalf("%s: %v", r.name, err)
				}
				if err := test(r); err != nil {
					wrong = append(wrong, fmt.Errorf("%s: %w", r.name, err))
				}
			}
			return errors.Join(wrong...)
		})
	}

	all(2*time.Minute, func(r *remedy) error { return r.joinMidBatch(l.address) })
	all(2*time.Minute, (*remedy).committedBacklog)
	for _, r := range remedies {
		r.checkHandled()
		if ids := r.memberIDs(); len(ids) != 2 || !slices.Contains(ids, r.firstID) {
			t.Errorf("%s has members %v, and began with %s", r.name, ids, r.firstID)
		}
	}

	report, _ := check(t, "--brokers", l.address)
	for _, r := range remedies {
		for _, f := range about(report.Findings, r.name) {
			if f.Severity != finding.Notice {
				t.Errorf("%s: %s: %s", r.name, f.Code, f.Summary)
			}
		}
	}

	// A failure must show, and hold back the record behind it.
	for _, r := range remedies {
		r.produce(producer, 0, remedyPoison, "0")
	}
	all(time.Minute, (*remedy).failed)
	for _, r := range remedies {
		if err := r.committedBacklog(); err != nil {
			t.Errorf("%s, after a failure: %v", r.name, err)
		}
		r.checkHandled()
	}
}

func (r *remedy) produce(producer *kgo.Client, partition int32, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: r.name, Partition: partition, Value: []byte(value)})
	}
	if err := producer.ProduceSync(r.t.Context(), records...).FirstErr(); err != nil {
		r.t.Fatal(err)
	}
}

func (r *remedy) file(member int, kind string) string {
	return filepath.Join(r.dir, fmt.Sprintf("%s.%d.%s", r.name, member, kind))
}

func (r *remedy) read(member int, kind string) []byte {
	return must(os.ReadFile(r.file(member, kind)))
}

// join starts one more member.
func (r *remedy) join(broker string) {
	handled, log := must(os.Create(r.file(r.members, "handled"))), must(os.Create(r.file(r.members, "log")))
	defer handled.Close()
	defer log.Close()
	r.t.Cleanup(func() {
		if r.t.Failed() {
			text := must(os.ReadFile(log.Name()))
			r.t.Logf("%s ends:\n%s", filepath.Base(log.Name()), text[max(0, len(text)-2000):])
		}
	})
	cmd := exec.Command(filepath.Join(r.dir, r.name), append([]string{broker, r.name}, remedyProperties...)...)
	cmd.Stdout, cmd.Stderr = handled, log
	background(r.t, cmd)
	r.members++
}

// joinMidBatch starts the second member once the first is at work.
func (r *remedy) joinMidBatch(broker string) error {
	if r.members > 1 {
		return nil
	}
	ids := r.memberIDs()
	if len(ids) == 0 || len(r.read(0, "handled")) == 0 {
		return errors.New("the first member has handled nothing")
	}
	r.firstID = ids[0]
	r.join(broker)
	return nil
}

func (r *remedy) memberIDs() (ids []string) {
	groups, _ := r.admin.DescribeGroups(r.t.Context(), r.name) // callers want members, so an error fails them
	for _, m := range groups[r.name].Members {
		ids = append(ids, m.MemberID)
	}
	return ids
}

func (r *remedy) evicted() error {
	for member := range r.members {
		if line := evictionLine.Find(r.read(member, "log")); line != nil {
			return fmt.Errorf("member %d was evicted: %s", member, line)
		}
	}
	return nil
}

// committedBacklog wants each partition's commit at the end of the backlog, and no further.
func (r *remedy) committedBacklog() error {
	commits, err := r.admin.FetchOffsets(r.t.Context(), r.name)
	if err != nil {
		return err
	}
	for partition := range int32(remedyPartitions) {
		if commit, _ := commits.Lookup(r.name, partition); commit.At != remedyRecords {
			return fmt.Errorf("partition %d is committed at %d, not %d", partition, commit.At, remedyRecords)
		}
	}
	return nil
}

// checkHandled wants the backlog handled and nothing else, by both members, with few repeats.
func (r *remedy) checkHandled() {
	r.t.Helper()
	times := make(map[string]int)
	for member := range r.members {
		lines := string(r.read(member, "handled"))
		if lines == "" {
			r.t.Errorf("%s: member %d handled nothing, so no partition moved in mid-batch", r.name, member)
		}
		for line := range strings.Lines(lines) {
			times[strings.TrimSpace(line)]++
		}
	}
	var missing []string
	var repeats int
	for partition := range remedyPartitions {
		for offset := range remedyRecords {
			record := fmt.Sprint(partition, offset)
			if times[record] == 0 {
				missing = append(missing, record)
			}
			repeats += max(0, times[record]-1)
			delete(times, record)
		}
	}
	r.t.Logf("%s: %d repeats", r.name, repeats)
	if len(missing) > 0 || len(times) > 0 || repeats > remedyRepeats {
		r.t.Errorf("%s: never handled %q, handled %v beyond the backlog, and repeated %d", r.name, missing, times, repeats)
	}
}

// failed wants the handler's error reported twice. The second report, a retry or
// the next owner's, shows that the record was not passed over.
func (r *remedy) failed() error {
	var members, lines int
	for member := range r.members {
		n := bytes.Count(r.read(member, "log"), []byte(remedyPoison))
		members += min(n, 1)
		lines += n
	}
	if retried := r.name == "go" && lines > 1; !retried && members < r.members {
		return fmt.Errorf("%d of %d members have reported the handler's error", members, r.members)
	}
	return nil
}
