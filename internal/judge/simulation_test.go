package judge_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/judge/judgetest"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
)

var (
	simulatedGroups = flag.Int("groups", 90, "how many groups to simulate")
	simulationSeed  = flag.Uint64("seed", 1, "the simulation's seed")
)

const simulatedSeconds = 3600

// A simulated group is drawn at random. Times are in seconds.
type simulated struct {
	style      string // poll, spring, record, auto, transaction, librdkafka
	traffic    string // random, clumps, ticks
	uneven     string // even, spread, wide, two-speed
	batchIs    string // default, stated, lowered
	members    int
	partitions int
	limit      float64
	batch      int
	record     float64 // the mean
	busy       float64 // the share of the time
	jitter     float64
	stalls     float64 // an hour, for each member
	markers    bool    // its topic is written in transactions
	outage     bool    // a backlog of several batches arrives once

	r       *rand.Rand
	written [][]float64 // by partition
	commits []simulatedCommit
}

type simulatedCommit struct {
	at      float64
	offsets []cluster.Offset
}

func (g *simulated) use() float64 { return g.record * float64(g.batch) / g.limit }

func (g *simulated) String() string {
	return fmt.Sprintf("%s, %s traffic, %s records of %.3f s, batch %d %s, limit %.0f s, use %.2f, busy %.2f, %d members on %d partitions, jitter %.3f, %.0f stalls, outage %t, markers %t",
		g.style, g.traffic, g.uneven, g.record, g.batch, g.batchIs, g.limit, g.use(), g.busy, g.members, g.partitions, g.jitter, g.stalls, g.outage, g.markers)
}

// draw returns a group that would overrun by half or more, or one that would use under half of its limit.
func draw(r *rand.Rand, overruns bool) *simulated {
	g := &simulated{
		r: r, style: pick(r, "poll", "spring", "record", "auto", "auto", "transaction"),
		traffic: pick(r, "random", "random", "clumps", "ticks"), uneven: pick(r, "even", "spread", "wide", "two-speed"),
		batchIs: pick(r, "default", "default", "stated"), batch: 500, members: pick(r, 1, 1, 2, 3, 6),
		limit: pick(r, 300.0, 300, 300, 60, 600), jitter: logUniform(r, 0.001, 0.03), stalls: pick(r, 0.0, 0, 1, 4),
	}
	g.partitions = g.members * pick(r, 1, 1, 2, 4)
	g.markers = r.IntN(10) == 0
	use := logUniform(r, 1.5, 6)
	g.busy = logUniform(r, 0.1, 0.6)
	if !overruns {
		// Half of these are near the line, where a false alarm is likeliest.
		use, g.busy = pick(r, logUniform(r, 0.001, 0.2), 0.2+0.3*r.Float64()), logUniform(r, 0.002, 0.7)
		g.outage = r.IntN(4) == 0
		if r.IntN(6) == 0 {
			g.batchIs = "lowered"
		}
	}
	if g.batchIs != "default" {
		g.batch = pick(r, 50, 100, 200, 1000)
	}
	if g.batchIs == "lowered" {
		g.batch = pick(r, 10, 50, 100)
	}
	g.record = use * g.limit / float64(g.batch)
	if !overruns && r.IntN(8) == 0 {
		g.style, g.batch, g.batchIs = "librdkafka", 1, "default"
	}
	g.busy = min(g.busy, 8*g.record) // at most 8 records a second, to keep the simulation quick
	return g
}

func (g *simulated) recordTime() float64 {
	logNormal := func(sigma float64) float64 { return math.Exp(sigma*g.r.NormFloat64() - sigma*sigma/2) }
	switch g.uneven {
	case "spread":
		return g.record * logNormal(0.5)
	case "wide":
		return g.record * logNormal(1)
	case "two-speed": // one record in five misses a cache, and takes ten times as long
		if g.r.IntN(5) == 0 {
			return g.record * 10 / 2.8 * logNormal(0.2)
		}
		return g.record / 2.8 * logNormal(0.2)
	}
	return g.record * (0.9 + 0.2*g.r.Float64())
}

func (g *simulated) produce() {
	g.written = make([][]float64, g.partitions)
	rate := g.busy / g.record * float64(g.members)
	outageAt := math.Inf(1)
	if g.outage {
		outageAt = simulatedSeconds * g.r.Float64()
	}
	for at := g.r.Float64() / rate; at < simulatedSeconds; {
		count := 1
		if g.traffic == "clumps" {
			count = 1 + g.r.IntN(7)
		}
		if at > outageAt {
			count, outageAt = count+g.members*min(3*g.batch+100, 1500), math.Inf(1)
		}
		for range count {
			p := g.r.IntN(g.partitions)
			g.written[p] = append(g.written[p], at)
		}
		switch g.traffic {
		case "clumps":
			at += 4 * g.r.ExpFloat64() / rate
		case "ticks":
			at += 1 / rate
		default:
			at += g.r.ExpFloat64() / rate
		}
	}
	// A marker follows the records of each transaction.
	for p, times := range g.written {
		g.written[p] = nil
		if !g.markers {
			g.written[p] = times
			continue
		}
		for i, at := range times {
			g.written[p] = append(g.written[p], at)
			if i+1 == len(times) || times[i+1] != at {
				g.written[p] = append(g.written[p], -at)
			}
		}
	}
}

// end returns a partition's end offset. A marker has the negative of its time.
func (g *simulated) end(p int, at float64) int {
	return sort.Search(len(g.written[p]), func(i int) bool { return math.Abs(g.written[p][i]) > at })
}

func (g *simulated) owned(member int) (partitions []int) {
	for p := member; p < g.partitions; p += g.members {
		partitions = append(partitions, p)
	}
	return partitions
}

// consume plays one member's poll loop.
func (g *simulated) consume(member int) {
	const timer = 5.0
	owned, position, committed := g.owned(member), make([]int, g.partitions), make([]int, g.partitions)
	delay := func() float64 { return g.jitter * g.r.ExpFloat64() }
	var lastCommit float64
	commit := func(at float64, all bool) {
		c := simulatedCommit{at: max(at+delay(), lastCommit+0.001)} // one connection keeps them in order
		for _, p := range owned {
			if all || position[p] != committed[p] {
				c.offsets = append(c.offsets, cluster.Offset{TopicPartition: cluster.TopicPartition{Topic: "t", Partition: int32(p)}, At: int64(position[p])})
				committed[p] = position[p]
			}
		}
		if len(c.offsets) > 0 {
			g.commits, lastCommit = append(g.commits, c), c.at
		}
	}
	now, due, stallAt := 0.0, timer, g.r.ExpFloat64()*3600/g.stalls
	// pass lets time go by, with any stall that falls in it.
	pass := func(to float64) {
		now = max(now, to)
		if now >= stallAt {
			now = max(now, stallAt+logUniform(g.r, 0.5, 15))
			stallAt = now + g.r.ExpFloat64()*3600/g.stalls
		}
		for g.style == "librdkafka" && due <= now {
			commit(due, false)
			due += timer
		}
	}
	commit(0, true)
	for now < simulatedSeconds {
		if g.style == "auto" && now >= due {
			commit(now, true)
			due = now + timer
		}
		polled, room := now, g.batch
		next := math.Inf(1)
		for _, i := range g.r.Perm(len(owned)) {
			p := owned[i]
			for end := g.end(p, polled); room > 0 && position[p] < end; {
				marker := g.written[p][position[p]] < 0
				if position[p]++; marker {
					continue
				}
				room--
				if pass(now + g.recordTime()); g.style == "record" {
					commit(now, false)
				}
			}
			if position[p] < len(g.written[p]) {
				next = min(next, math.Abs(g.written[p][position[p]])+delay())
			}
		}
		switch {
		case room == g.batch && g.style == "auto":
			pass(min(next, due))
		case room == g.batch:
			pass(min(next, simulatedSeconds))
		case g.style == "poll" || g.style == "spring" || g.style == "transaction":
			// Some stop short of a trailing marker.
			for _, p := range owned {
				if g.members%2 == 1 && position[p] > committed[p] && g.written[p][position[p]-1] < 0 {
					position[p]--
				}
			}
			commit(now, g.style == "poll")
			pass(now + delay())
		}
	}
}

// An outcome is the worst that was said of a group in an hour.
type outcome struct {
	notice, warning string
	named           bool
	estimate        time.Duration
}

func (g *simulated) watch() (o outcome) {
	g.produce()
	for member := range g.members {
		g.consume(member)
	}
	slices.SortStableFunc(g.commits, func(a, b simulatedCommit) int { return cmp.Compare(a.at, b.at) })

	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	at := func(s float64) time.Time { return start.Add(time.Duration(s * 1e9)).Truncate(time.Millisecond) }
	settings := make(map[string]cluster.GroupSettings)
	if g.batchIs == "stated" {
		settings["g"] = cluster.GroupSettings{MaxPollRecords: g.batch}
	}
	state := judgetest.NewFeed("", settings)
	roster := cluster.Event{Kind: cluster.Generation, Group: "g", Time: start.Add(-time.Second)}
	for member := range g.members {
		m := cluster.Member{ID: fmt.Sprint("m", member), ClientID: "consumer-g-1", RebalanceTimeout: time.Duration(g.limit * 1e9), SessionTimeout: 45 * time.Second}
		if g.style == "librdkafka" {
			m.ClientID = "rdkafka"
		}
		for _, p := range g.owned(member) {
			m.Assigned = append(m.Assigned, cluster.TopicPartition{Topic: "t", Partition: int32(p)})
		}
		roster.Members = append(roster.Members, m)
	}
	state.Apply(&roster)

	offsets, commits := make([]cluster.Offset, g.partitions), g.commits
	for now := 1 + 4*g.r.Float64(); now < simulatedSeconds; now += 5 {
		for ; len(commits) > 0 && commits[0].at <= now; commits = commits[1:] {
			state.Apply(&cluster.Event{Kind: cluster.Committed, Group: "g", Time: at(commits[0].at), Offsets: commits[0].offsets, Transactional: g.style == "transaction"})
			for _, o := range commits[0].offsets {
				offsets[o.Partition] = o
			}
		}
		s := &cluster.Snapshot{Time: at(now), Topics: []cluster.Topic{{Name: "t"}}}
		for p := range g.partitions {
			s.Topics[0].Partitions = append(s.Topics[0].Partitions, cluster.Partition{End: int64(g.end(p, now)), Stable: cluster.Unknown, ReadAt: at(now + g.jitter)})
		}
		s.Groups = []cluster.Group{{Name: "g", Type: cluster.Classic, Protocol: "consumer", State: "Stable", Members: roster.Members, Offsets: slices.Clone(offsets)}}
		judged := state.Refresh(s, logRead).Group("g")
		o.estimate = judged.Pace.Record.Best
		for _, f := range judged.Findings {
			o.named = o.named || f.Code == rules.LatentOverrun.Code || f.Code == rules.NearPollLimit.Code
			text := fmt.Sprintf("%s at %.0f s: %+v %+v %+v", f.Code, now, judged.Pace.Style, judged.Pace.Record, judged.Pace.Batch)
			if f.Severity == finding.Notice {
				o.notice = cmp.Or(o.notice, text)
			} else {
				o.warning = cmp.Or(o.warning, text)
			}
		}
	}
	return o
}

// TestSimulation watches random groups for an hour each, and reports misses and
// false alarms. The figures in docs/slow-consumers.md are from -groups 3000 -seed 2.
func TestSimulation(t *testing.T) {
	if testing.Short() {
		t.Skip("the simulation is long, and its groups share nothing")
	}
	groups, outcomes := make([]*simulated, *simulatedGroups), make([]outcome, *simulatedGroups)
	var work sync.WaitGroup
	for worker := range 2 {
		work.Go(func() {
			for i := worker; i < len(groups); i += 2 {
				groups[i] = draw(rand.New(rand.NewPCG(*simulationSeed, uint64(i))), i%3 == 0)
				outcomes[i] = groups[i].watch()
				groups[i].written, groups[i].commits = nil, nil
			}
		})
	}
	work.Wait()

	var safe, knownBatch, warned, noticed, overrunning, missed int
	var errors []float64
	for i, g := range groups {
		o := outcomes[i]
		if g.use() >= 1.5 {
			overrunning++
			if !o.named {
				missed++
				t.Logf("missed %d: %s: %s", i, g, o.estimate)
			} else if o.estimate > 0 {
				errors = append(errors, o.estimate.Seconds()/g.record)
			}
			continue
		}
		safe++
		if o.warning != "" {
			warned++
			t.Logf("false warning %d: %s: %s", i, g, o.warning)
		}
		if g.batchIs == "lowered" {
			continue // calm traffic cannot show it
		}
		knownBatch++
		if o.notice != "" {
			noticed++
			t.Logf("false notice %d: %s: %s", i, g, o.notice)
		}
	}
	slices.Sort(errors)
	t.Logf("safe groups: %d of %d warned; %d of %d with a known batch size got a notice", warned, safe, noticed, knownBatch)
	t.Logf("overrunning groups: %d of %d named; estimate over truth: %.2f at the median, %.2f to %.2f for nine in ten",
		overrunning-missed, overrunning, errors[len(errors)/2], errors[len(errors)/20], errors[len(errors)*19/20])
	if warned*1000 >= safe || noticed*1000 >= knownBatch || missed*20 > overrunning {
		t.Error("want fewer than 1 in 1,000 false alarms, and at most 1 in 20 missed")
	}
}
