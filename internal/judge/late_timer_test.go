package judge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// A nextScript plays one member on the new protocol, where Java's timer can run
// through two polls. It then leaves as it commits the second, and joins again at once.
type nextScript struct {
	*script
	unwatched bool // time passes without samples, as in history
}

func newNextScript(t *testing.T, clientID string, ends [2]int64) *nextScript {
	s := &nextScript{script: newScript(t)}
	s.members[0].ClientID, s.ends = clientID, ends
	s.edit = func(seen *cluster.Snapshot) { seen.Groups[0].Type = cluster.Consumer }
	s.restart()
	s.tell(cluster.MemberJoined, cluster.MemberAssigned)
	s.commit(0, 0)
	s.commit(1, 0)
	return s
}

// backlogged has been idle for longer than its limit, and then gets a burst on both partitions.
func backlogged(t *testing.T, clientID string) *nextScript {
	s := newNextScript(t, clientID, [2]int64{})
	s.wait(10 * time.Minute)
	s.commit(0, 0)
	s.ends = [2]int64{20_000, 2000}
	return s
}

func (s *nextScript) tell(kinds ...cluster.EventKind) {
	for _, kind := range kinds {
		s.state.Apply(&cluster.Event{Kind: kind, Group: "g", Time: s.now, Members: s.members})
	}
}

func (s *nextScript) pass(d time.Duration) {
	if s.unwatched {
		s.now = s.now.Add(d)
	} else {
		s.wait(d)
	}
}

// batches commits on partition 0 after each of so many seconds.
func (s *nextScript) batches(seconds ...time.Duration) {
	for _, n := range seconds {
		s.pass(n * time.Second)
		s.commit(0, s.at[0]+500)
	}
}

func (s *nextScript) rejoin(id string) {
	s.tell(cluster.MemberLeft)
	s.now = s.now.Add(10 * time.Millisecond)
	s.members = []cluster.Member{s.members[0]}
	s.members[0].ID = id
	s.tell(cluster.MemberJoined, cluster.MemberAssigned)
}

// away leaves in the middle of a batch, whose commit is lost.
func (s *nextScript) away(rest time.Duration) {
	members := s.members
	s.tell(cluster.MemberLeft)
	s.members = nil
	s.pass(rest)
	s.members = members
	s.tell(cluster.MemberJoined, cluster.MemberAssigned)
}

func TestTwoBatchesThatOverrunTogetherAreAnEviction(t *testing.T) {
	const java = "consumer-g-1"
	for _, c := range []struct {
		name, client, returnsAs string
		seconds                 []time.Duration
		evictions               int
	}{
		{"even", java, "m0", []time.Duration{150, 150}, 1},
		{"long, then short", java, "m0", []time.Duration{290, 10}, 1},
		{"short, then long", java, "m0", []time.Duration{10, 290}, 1},
		{"both short", java, "m0", []time.Duration{10, 10}, 0},
		{"three", java, "m0", []time.Duration{145, 145, 10}, 0},
		{"a deploy", java, "m1", []time.Duration{150, 150}, 0},
		{"another client", "rdkafka", "m0", []time.Duration{150, 150}, 0},
	} {
		s := backlogged(t, c.client)
		s.batches(c.seconds...)
		s.rejoin(c.returnsAs)
		s.wait(refresh)
		equal(t, c.name, s.view.Group("g").Evictions.Total, c.evictions)
	}
}

func TestEvictionsWhoseCommitsLandAreNoLoop(t *testing.T) {
	s := backlogged(t, "consumer-g-1")
	for range 4 {
		s.batches(150, 150)
		s.rejoin("m0")
	}
	s.wait(refresh)
	f := s.want(rules.Evicted.Code)
	equal(t, "evictions", f.Facts.Evictions, 4)
	text := strings.Join(f.Evidence, " ") + f.Consequence
	if !strings.Contains(text, "first of two batches") || strings.Contains(text, "lost") || strings.Contains(text, "slow record") {
		t.Error(text)
	}
	equal(t, "the advised limit covers two batches twice", f.Facts.SafeMaxPollIntervalMs >= 600_000, true)
	d := s.view.Group("g").Evictions.Departures[0]
	equal(t, "time from the poll", d.At.Sub(d.Poll), s.limit)

	// Nor does one of them begin a loop on the partition that waits its turn.
	s.batches(60, 60)
	s.pass(s.limit)
	s.away(time.Minute)
	s.batches(60)
	s.want(rules.Evicted.Code)
}

func TestASecondBatchThatIsAlwaysLostIsALoop(t *testing.T) {
	s := backlogged(t, "consumer-g-1")
	for range 4 {
		s.batches(100) // and then one of 250 s, on the other partition
		s.pass(200 * time.Second)
		s.away(50 * time.Second)
	}
	s.wait(refresh)
	equal(t, "evictions", s.want(rules.EvictionLoop.Code).Facts.Evictions, 4)
}

func TestSeveralCommitsForOneBatchAreOnePoll(t *testing.T) {
	s := backlogged(t, "consumer-g-1")
	for range 2 {
		s.batches(150)
		s.now = s.now.Add(5 * time.Millisecond)
		s.commit(1, s.at[1]+10)
	}
	s.rejoin("m0")
	s.wait(refresh)
	s.want(rules.Evicted.Code)
}

func TestAnEvictionOutlastsItsBacklog(t *testing.T) {
	s := backlogged(t, "consumer-g-1")
	s.ends = [2]int64{1010, 0}
	s.batches(150, 150)
	s.rejoin("m0")
	s.wait(refresh)
	s.wait(time.Minute, s.keepUp(0))
	s.want(rules.Evicted.Code)
}

func TestOneBatchThatJustOverrunsIsNotCalledTwo(t *testing.T) {
	s := backlogged(t, "consumer-g-1")
	s.batches(10, 300)
	s.rejoin("m0")
	s.wait(refresh)
	f := s.want(rules.Evicted.Code)
	if text := strings.Join(f.Evidence, " ") + f.Consequence; strings.Contains(text, "two batches") || strings.Contains(text, "lost") {
		t.Error(text)
	}
}

// A quick handler, fed at a steady pace, calls unsubscribe() and subscribe() after a commit.
func TestAnIdleMemberThatResubscribesIsNotEvicted(t *testing.T) {
	for _, c := range []struct {
		name      string
		records   int64 // in each commit
		marker    int64 // unread, on the other partition
		unwatched bool
	}{
		{name: "watched", records: 5},
		{name: "beside a marker", records: 5, marker: 1},
		{name: "in history", records: 5, unwatched: true},
		{name: "single records", records: 1},
		{name: "single records beside a marker", records: 1, marker: 1},
	} {
		for _, gap := range []time.Duration{100 * time.Second, 150 * time.Second, 300 * time.Second} {
			s := newNextScript(t, "consumer-g-1", [2]int64{0, c.marker})
			s.unwatched = c.unwatched
			for range 10 {
				s.pass(gap)
				s.ends[0] += c.records
				s.commit(0, s.ends[0])
			}
			s.rejoin("m0")
			s.wait(refresh)
			equal(t, c.name+" every "+gap.String(), s.view.Group("g").Evictions.Total, 0)
		}
	}
}

// The brokers do not answer here, so nothing says when the records that wait now were written.
func TestUndatedHistoryCannotTellASteadyProducerFromASlowHandler(t *testing.T) {
	for waiting, want := range map[int64]finding.Confidence{0: "", 100: finding.Likely} {
		s := newNextScript(t, "consumer-g-1", [2]int64{})
		s.unwatched = true
		for range 10 {
			s.pass(100 * time.Second)
			s.ends[0]++
			s.commit(0, s.ends[0])
		}
		s.rejoin("m0")
		s.ends[0] += waiting
		s.wait(refresh)
		var got finding.Confidence
		for _, f := range s.view.Findings {
			got = f.Confidence
		}
		equal(t, "confidence", got, want)
	}
}
