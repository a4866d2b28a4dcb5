package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A script plays one group on one topic by hand, as a broker would show it.
type script struct {
	t        *testing.T
	state    judgetest.Feed
	view     *view.View
	now      time.Time
	skew     time.Duration // how far the broker's clock is behind
	settings map[string]cluster.GroupSettings
	log      cluster.PartitionCoverage

	limit      time.Duration
	clientID   string
	groupState string
	generation int32
	members    []cluster.Member
	ends, at   [2]int64
	rate       int64                   // records that arrive on each partition in each refresh
	edit       func(*cluster.Snapshot) // changes each snapshot
}

func newScript(t *testing.T) *script {
	s := &script{t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), limit: 5 * time.Minute, clientID: "consumer-g-1", log: logRead.Partitions[0]}
	s.settings = make(map[string]cluster.GroupSettings)
	s.restart()
	s.roster("m0")
	s.commit(0, 0)
	s.commit(1, 0)
	s.wait(refresh)
	return s
}

func (s *script) restart() {
	s.state = judgetest.NewFeed("test", s.settings)
}

func on(p int) cluster.TopicPartition { return cluster.TopicPartition{Topic: "t", Partition: int32(p)} }

func (s *script) roster(ids ...string) {
	s.members, s.groupState = nil, "Empty"
	for i, id := range ids {
		m := cluster.Member{ID: id, ClientID: s.clientID, Host: "host", Topics: []string{"t"}, RebalanceTimeout: s.limit, SessionTimeout: 45 * time.Second}
		for p := i; p < len(s.ends); p += len(ids) {
			m.Assigned = append(m.Assigned, on(p))
		}
		s.members, s.groupState = append(s.members, m), "Stable"
	}
	s.generation++
	s.state.Apply(&cluster.Event{Kind: cluster.Generation, Group: "g", Time: s.now.Add(-s.skew), Number: s.generation, Members: s.members})
}

func (s *script) commit(p int, at int64) {
	s.at[p] = at
	s.state.Apply(&cluster.Event{Kind: cluster.Committed, Group: "g", Time: s.now.Add(-s.skew), Offsets: []cluster.Offset{{TopicPartition: on(p), At: at}}})
}

// wait lets time pass, running each step before each refresh.
func (s *script) wait(d time.Duration, steps ...func()) {
	for end := s.now.Add(d); s.now.Before(end); {
		s.now = s.now.Add(refresh)
		topic := cluster.Topic{Name: "t", Config: &cluster.TopicConfig{Deletes: true, MinISR: 2}}
		for p := range s.ends {
			s.ends[p] += s.rate
		}
		for _, step := range steps {
			step()
		}
		g := cluster.Group{Name: "g", Type: cluster.Classic, Protocol: "consumer", State: s.groupState, Members: s.members}
		for p, end := range s.ends {
			topic.Partitions = append(topic.Partitions, cluster.Partition{Leader: 1, Replicas: []int32{1, 2, 3}, ISR: []int32{1, 2, 3}, End: end, Stable: cluster.Unknown, ReadAt: s.now})
			g.Offsets = append(g.Offsets, cluster.Offset{TopicPartition: on(p), At: s.at[p]})
		}
		snapshot := &cluster.Snapshot{Time: s.now, Brokers: []cluster.Broker{{ID: 1}, {ID: 2}, {ID: 3}}, Topics: []cluster.Topic{topic}, Groups: []cluster.Group{g}}
		if s.edit != nil {
			s.edit(snapshot)
		}
		s.view = s.state.Refresh(snapshot, cluster.Coverage{Partitions: []cluster.PartitionCoverage{s.log}, Skew: s.skew})
	}
}

func (s *script) keepUp(partitions ...int) func() {
	return func() {
		for _, p := range partitions {
			s.commit(p, s.ends[p])
		}
	}
}

func (s *script) want(codes ...finding.Code) (first finding.Finding) {
	s.t.Helper()
	if !slices.Equal(codesOf(s.view.Findings), codes) {
		s.t.Fatalf("findings %v, want %v\n%+v", codesOf(s.view.Findings), codes, s.view.Findings)
	}
	if len(codes) > 0 {
		first = s.view.Findings[0]
	}
	return first
}

// loop has the group take a batch of six minutes, so many times.
func (s *script) loop(times int) {
	s.ends[0] += 2000
	for range times {
		s.wait(s.limit)
		s.roster()
		s.wait(6*time.Minute - s.limit)
		s.roster(fmt.Sprint("m", s.generation))
	}
	s.wait(refresh)
}

func TestALoopClearsOnProgressAndIsThenForgotten(t *testing.T) {
	for _, skew := range []time.Duration{0, 10 * time.Minute, -10 * time.Minute} {
		s := newScript(t)
		s.skew = skew
		s.restart()
		s.roster("first")
		s.wait(time.Minute, s.keepUp(0, 1))
		s.loop(1)
		s.want(rules.Evicted.Code)
		s.loop(1)
		equal(t, "evictions", s.want(rules.EvictionLoop.Code).Facts.Evictions, 2)
		s.wait(time.Minute, s.keepUp(0))
		s.want(rules.Evicted.Code)
		s.wait(15 * time.Minute)
		s.want()
	}
}

func TestALongLoopKeepsCounting(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and has one goroutine")
	}
	s := newScript(t)
	s.loop(300)
	equal(t, "evictions", s.want(rules.EvictionLoop.Code).Facts.Evictions, 300)
	equal(t, "counter", s.view.Group("g").Evictions.Total, 300)
}

func TestRestartingALoopDoesNotHideIt(t *testing.T) {
	s := newScript(t)
	s.loop(2)
	s.wait(time.Minute)
	s.roster("restarted")
	s.wait(time.Minute)
	s.want(rules.EvictionLoop.Code)
}

func TestALoopThatIsStoppedHasNotHung(t *testing.T) {
	s := newScript(t)
	s.loop(3)
	s.wait(s.limit - refresh)
	s.roster()
	s.wait(20 * time.Minute)
	s.want(rules.NoConsumers.Code)
}

func TestAClientWithoutAPollLimitIsNeverEvicted(t *testing.T) {
	s := newScript(t)
	s.clientID = "kgo"
	s.roster("go")
	s.loop(2)
	s.want()
	s.loop(1)
	s.want(rules.RestartLoop.Code)
}

func TestAnIdleMemberThatLeavesAfterOneLimitIsNotEvicted(t *testing.T) {
	s := newScript(t)
	s.wait(s.limit - refresh)
	s.roster()
	s.wait(20 * time.Minute)
	s.want()
}

func TestOnePartitionStalls(t *testing.T) {
	s := newScript(t)
	s.rate = 10
	s.wait(s.limit, s.keepUp(0))
	s.want() // it may yet be one long batch
	s.wait(2*time.Minute, s.keepUp(0))
	equal(t, "partition", *s.want(rules.PartitionStalled.Code).Facts.Partition, 1)
	s.wait(refresh, s.keepUp(0, 1))
	s.want()
}

func TestAPartitionThatWaitsItsTurnHasNotStalled(t *testing.T) {
	s := newScript(t)
	s.ends = [2]int64{100_000, 100_000}
	s.wait(20*time.Minute, func() { s.commit(0, s.at[0]+100) })
	s.want()
}

func TestAJobOnItsScheduleIsNotMissed(t *testing.T) {
	s := newScript(t)
	s.rate = 1
	for run := range 3 {
		s.roster()
		if s.wait(time.Hour); run > 0 {
			s.want()
		}
		s.roster(fmt.Sprint("job", run))
		s.wait(time.Minute, s.keepUp(0, 1))
	}
	s.roster()
	s.wait(2 * time.Hour)
	s.want(rules.NoConsumers.Code)
	s.wait(23 * time.Hour)
	equal(t, "severity", s.want(rules.Abandoned.Code).Severity, finding.Notice)
}

func TestLagIsHeldToWhatTheUserAllows(t *testing.T) {
	for _, settings := range []cluster.GroupSettings{{MaxLag: 20 * time.Second}, {MaxLagRecords: 80}} {
		s := newScript(t)
		s.settings["g"], s.rate = settings, 10
		s.wait(15 * time.Second)
		s.want()
		s.wait(15 * time.Second)
		s.want(rules.LagExceeded.Code)
		s.wait(refresh, s.keepUp(0, 1))
		s.want()
	}
}

func TestRetentionRisk(t *testing.T) {
	s := newScript(t)
	s.rate, s.edit = 100, func(snapshot *cluster.Snapshot) { snapshot.Topics[0].Config.Retention = time.Hour }
	slowly := func() { s.commit(0, s.at[0]+10); s.commit(1, s.at[1]+10) }
	s.wait(40*time.Minute, slowly)
	s.want(rules.FallingBehind.Code)
	s.wait(15*time.Minute, slowly)
	near(t, "time left", time.Duration(s.want(rules.RetentionRisk.Code).Facts.TimeLeftMs)*time.Millisecond, 630*time.Second, 0.1)

	// Once it has stopped, the stop is the one cause, and the risk is part of it.
	s.roster()
	s.wait(2 * time.Minute)
	if f := s.want(rules.NoConsumers.Code); !strings.Contains(f.Consequence, "retention by time") {
		t.Errorf("the consequence is %q", f.Consequence)
	}
}

func TestAStuckRebalanceNamesWhoHoldsItUp(t *testing.T) {
	s := newScript(t)
	s.roster("quick", "slow")
	s.rate = 1
	s.wait(time.Minute, s.keepUp(0))
	s.groupState = "PreparingRebalance"
	s.wait(time.Minute)
	s.want()
	s.wait(90 * time.Second)
	equal(t, "who", strings.Join(s.want(rules.RebalanceStuck.Code).Facts.Members, " "), "slow")
}

func TestAStormIsNotARollingDeploy(t *testing.T) {
	churn := func(replace func(ids []string, turn int)) *script {
		s, ids := newScript(t), make([]string, 20)
		for i := range ids {
			ids[i] = fmt.Sprint("old", i)
		}
		s.roster(ids...)
		s.wait(time.Hour)
		for turn := range ids {
			s.groupState = "PreparingRebalance"
			s.wait(20 * time.Second)
			replace(ids, turn)
			s.roster(ids...)
			s.wait(10 * time.Second)
		}
		return s
	}
	churn(func(ids []string, turn int) { ids[turn] = fmt.Sprint("new", turn) }).want()
	churn(func(ids []string, turn int) { ids[0] = fmt.Sprint("new", turn) }).want(rules.RebalanceStorm.Code)
}

func TestReplication(t *testing.T) {
	s := newScript(t)
	inSync := func(brokers int, isr ...int32) {
		s.edit = func(snapshot *cluster.Snapshot) {
			snapshot.Brokers, snapshot.Topics[0].Partitions[0].ISR = snapshot.Brokers[:brokers], isr
		}
	}
	inSync(3, 1, 2)
	s.wait(30 * time.Second)
	s.want() // as after any restart
	s.wait(time.Minute)
	s.want(rules.UnderReplicated.Code)
	inSync(2, 1, 2)
	s.wait(refresh)
	s.want(rules.UnderReplicated.Code, rules.BrokerUnreachable.Code) // its replica has not caught up
	inSync(3, 1)
	s.wait(refresh)
	s.want(rules.UnderMinISR.Code, rules.UnderReplicated.Code)
	inSync(3, 1, 2, 3)
	s.wait(refresh)
	s.want()
}

func TestDisks(t *testing.T) {
	const gib = 1 << 30
	disk := func(free func(minutes int64) int64) *script {
		s := newScript(t)
		began := s.now
		s.edit = func(snapshot *cluster.Snapshot) {
			snapshot.Brokers[0].Disks = []cluster.Disk{{Dir: "/data", Total: 1000 * gib, Free: free(int64(s.now.Sub(began).Minutes()))}}
		}
		s.wait(2 * time.Hour)
		return s
	}
	steady := disk(func(minutes int64) int64 { return (500 - minutes) * gib }).want(rules.DiskFilling.Code)
	near(t, "time left", time.Duration(steady.Facts.TimeLeftMs)*time.Millisecond, 380*time.Minute, 0.05)
	disk(func(minutes int64) int64 { return (500 - minutes%20*2) * gib }).want() // retention frees a segment
	disk(func(int64) int64 { return 50 * gib }).want(rules.DiskFilling.Code)
}

func TestAnOutageKeepsTheLastFindings(t *testing.T) {
	s := newScript(t)
	s.loop(2)
	s.view = s.state.Fail("down", s.now)
	s.want(rules.EvictionLoop.Code) // one lost refresh is no outage
	s.view = s.state.Fail("down", s.now)
	s.want(rules.BrokerUnreachable.Code, rules.EvictionLoop.Code)
	equal(t, "fresh", s.view.Fresh(), false)
	s.wait(refresh)
	s.want(rules.EvictionLoop.Code)
}

// work has the member handle a deep backlog in batches, for a while.
func (s *script) work(d time.Duration, batch int64, took time.Duration) {
	s.ends[0] = s.at[0] + 1_000_000
	for end := s.now.Add(d); s.now.Before(end); {
		s.wait(took)
		s.commit(0, s.at[0]+batch)
	}
	s.ends[0] = s.at[0]
	s.wait(refresh)
}

func TestAFasterReleaseClearsTheWarning(t *testing.T) {
	s := newScript(t)
	s.work(30*time.Minute, 500, 4*time.Minute)
	f := s.want(rules.NearPollLimit.Code)
	equal(t, "batch size", f.Facts.MaxPollRecordsSource, "measured")
	s.roster("faster")
	s.work(5*time.Minute, 500, 20*time.Second)
	s.want()
	near(t, "time per record", s.view.Group("g").Pace.Record.Best, 40*time.Millisecond, 0.1)
}

func TestWhatIsStatedSettlesAPrediction(t *testing.T) {
	_, lines := load(t, "scenarios-full-size")
	for settings, want := range map[cluster.GroupSettings]finding.Severity{
		{}:                         finding.Notice,
		{MaxPollRecords: 500}:      finding.Notice,
		{Handler: client.Blocking}: finding.Notice,
		{MaxPollRecords: 500, Handler: client.Blocking}: finding.Warning,
		{MaxPollRecords: 160}:                           "",
		{Handler: client.Detached}:                      "",
	} {
		views := playback{settings: map[string]cluster.GroupSettings{"latent-spring": settings}}.play(lines)
		equal(t, fmt.Sprintf("with %+v", settings), finding.Worst(alarms(views[len(views)-1], "latent-spring")), want)
	}
}

func TestTransactionsThatAlwaysLastLong(t *testing.T) {
	s := newScript(t)
	var stable int64
	s.rate, s.edit = 10, func(snapshot *cluster.Snapshot) { snapshot.Topics[0].Partitions[0].Stable = stable }
	checkpointAfter := func(d time.Duration) (worst finding.Severity) {
		for range d / refresh {
			s.wait(refresh, s.keepUp(1))
			worst = finding.Worst(append(slices.Clone(s.view.Findings), finding.Finding{Severity: worst}))
		}
		stable = s.ends[0]
		s.commit(0, stable)
		return worst
	}
	equal(t, "the first", checkpointAfter(5*time.Minute), finding.Notice)
	equal(t, "the second", checkpointAfter(5*time.Minute), "")
	equal(t, "a late one", checkpointAfter(6*time.Minute), "")
	equal(t, "one that hangs", checkpointAfter(10*time.Minute), finding.Warning)
	for range 30 {
		checkpointAfter(30 * time.Second)
	}
	equal(t, "a long one after short ones", checkpointAfter(3*time.Minute), finding.Warning)
}

func TestOnlyAShortLimitAsksForLooks(t *testing.T) {
	for limit, want := range map[time.Duration]bool{15 * time.Second: true, 5 * time.Minute: false} {
		w := newWorld(1, 1)
		w.app = app{clientID: "consumer-billing-1", commits: "poll", limit: limit, batch: 500, record: limit / 250, members: 1}
		w.deploy()
		w.produce(0.2, 1)
		f := newWatcher(t, w)
		f.start()
		asked, times := false, 0
		f.watch(31*time.Minute, func() {
			_, times = f.judge.Looks()
			asked = asked || times > 0
		})
		equal(t, fmt.Sprint("asked at ", limit), asked, want)
		equal(t, fmt.Sprint("still asking at ", limit), times, 0)
	}
}
