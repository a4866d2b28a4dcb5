package judge

import (
	"cmp"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/judge/capacity"
	"github.com/foghorn/foghorn/internal/judge/delivery"
	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/judge/roster"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// logPatience is how long a group waits for the offsets topic to speak of it,
// before snapshots stand in.
const logPatience = 30 * time.Second

// A group joins up the parts that follow one group.
type group struct {
	judge *Judge
	name  string

	roster   *roster.Roster
	ledger   *eviction.Ledger
	pace     *pace.Tracker
	capacity capacity.Tracker
	lag      view.Lag
	tracker  rules.Tracker

	deliveries delivery.Ledger // if it is a share group

	briefing     briefing
	isNew        bool // Foghorn saw the cluster without it
	resumed      bool // this run carries on an earlier one's watch of it
	logPartition int32
	listed       time.Time // when a snapshot last had it, or the offsets topic first spoke of it
	watched      time.Time // since when, if an earlier run began that
	sample       roster.Sample
	client       client.Kind
	style        view.Style
	ruled        cluster.GroupSettings        // by pattern
	every        cluster.Maybe[time.Duration] // how long it usually holds its commits back
	sight        sight
	saving       saving
	lineage      lineage
}

// group returns the group of that name, which it makes if need be.
func (j *Judge) group(name string) *group {
	g := j.groups[name]
	if g != nil {
		return g
	}
	g = &group{judge: j, name: name, ruled: j.ruled(name), sight: j.sight, lineage: lineageOf(name)}
	g.isNew = j.snapshot != nil && j.snapshot.Time.After(j.started)
	g.beginHistory()
	g.sample.Backlog, g.sample.EndAt = g.backlog, g.EndAt
	if j.snapshot != nil {
		g.listed = j.snapshot.Time
	}
	j.groups[name] = g
	g.restore()
	return g
}

// beginHistory makes the parts that follow the offsets topic.
func (g *group) beginHistory() {
	g.roster = roster.New(g, g.isNew)
	g.ledger = eviction.NewLedger(g.roster)
	g.pace = pace.NewTracker(g)
}

func (g *group) settings() cluster.GroupSettings { return g.judge.setup.Groups[g.name].Or(g.ruled) }

// These make it a [roster.Listener].

func (g *group) Committed(c *roster.Commit) {
	if g.lag.Lost > 0 && slices.ContainsFunc(c.Steps, g.skipsDeleted) {
		c.From = time.Time{} // that was no work
	}
	g.pace.Committed(c)
	g.ledger.Committed(c)
}

func (g *group) Departed(d *roster.Departure, held []cluster.Offset) { g.ledger.Add(d, held) }
func (g *group) Misattributed()                                      { g.pace.Misattributed() }
func (g *group) Retold()                                             { g.pace.Retold() }

func (g *group) skipsDeleted(s roster.Step) bool {
	p := g.lag.Partition(*s.Partition)
	return p != nil && p.Lost > 0 && s.From <= p.Committed
}

// refresh sets the group's events against the last snapshot, and fills in what they show.
func (g *group) refresh(shown *view.Group, log *cluster.Coverage) {
	s := &g.sample
	s.Time, s.Group, s.Source = g.judge.brokerTime(g.judge.snapshot.Time), shown.Group, g.source(shown.Group, log)
	s.Horizon, s.Oldest = log.SinceOf(shown.Group), g.lag.Age.Value
	s.Prompt = g.prompt()
	s.Late = s.Source != view.Sampling && log.Of(shown.Group).Lagging()
	g.briefing.note(log.Of(shown.Group))
	g.noteSight(shown)
	g.roster.OldCoordinator = g.judge.snapshot.OldCoordinator
	g.roster.Observe(s)
	shown.Source, shown.Late = s.Source, s.Late
	if s.Source == view.Replaying {
		shown.Evictions.Total = g.evictions()
		return
	}

	shown.Roster = g.roster.Report(s)
	typical := g.typicalMember()
	g.concludePace(shown, typical)
	g.review(g.final())
	if len(g.ledger.Questions()) > 0 {
		g.judge.asking = append(g.judge.asking, g)
	}
	g.pace.OldestProcess(g.oldestProcess())

	shown.Evictions = g.ledger.Report(g, shown.Roster.Progressed)
	shown.Evictions.Total = g.evictions()
	if typical == nil || shown.Type == cluster.Share {
		shown.Pace = g.pace.Report(s.Time, view.Limit{})
		shown.Pace.Batch = view.Batch{}
	} else {
		shown.Pace = g.pace.Report(s.Time, g.ledger.LimitOf(typical, g.pace.Client(), g.settings()))
		shown.Pace.Static = typical.InstanceID != ""
	}
	g.every = shown.CommitsEvery()
	shown.Lag.CatchUp = lag.Forecast(shown.Group, &shown.Lag.LagFigures, g.every)
	if shown.Pace.Client.Profile().Delays && len(shown.Members) > 0 { // it is not meant to
		shown.Lag.CatchUp = view.CatchUp{}
	}
	shown.Capacity = g.capacity.Report(shown, s.Time, g)
	if shown.Type == cluster.Share {
		g.reportDeliveries(shown, log.Shares)
	}
	// The gaps of its quick members outnumber a slow one's, but the slowest is the one to overrun.
	if slow := shown.Capacity.Slow; slow != nil && series.Seconds(1/slow.Rate) > shown.Pace.Record.High {
		shown.Pace.Record = view.Range{High: series.Seconds(1 / slow.Rate)}
	}
	g.saving.note(shown, g.roster.Newcomer())
}

// concludePace tells the pace what the rest of the view shows. typical may be nil.
func (g *group) concludePace(shown *view.Group, typical *cluster.Member) {
	if typical != nil {
		g.client = eviction.ClientOf(typical, g.settings())
	}
	present := pace.Present{
		Time:     g.sample.Time,
		Client:   cmp.Or(g.settings().Client, g.client),
		LikeJava: shown.Type == cluster.Consumer || typical != nil && typical.Traits.UserData == client.Null && typical.Traits.Rack != client.Absent,
		Settings: g.settings(),
		Newcomer: g.roster.Newcomer(),
		Backlog:  g.sample.Backlog,
	}
	if shown.PollGap.Longest > 0 { // only Java exports that
		present.Client = cmp.Or(present.Client, client.Java)
	}
	for _, w := range shown.Roster.Waits {
		if w.PassedOver {
			present.Stalled = series.Earliest(present.Stalled, w.Since)
		}
	}
	for i := range g.lag.Topics {
		config := g.judge.snapshot.Topic(g.lag.Topics[i].Name).Config
		present.Sparse = present.Sparse || config != nil && config.Compacted
		present.Markers = present.Markers || g.lag.Topics[i].Transactional
	}
	for _, o := range shown.Offsets {
		if o.Signer() != client.Unknown {
			_, moved := g.roster.Position(o.TopicPartition)
			g.pace.Signed(o.Signer(), moved)
		}
	}
	g.style = g.pace.Conclude(&present)
}

// source says what the roster has to go on.
func (g *group) source(seen *cluster.Group, log *cluster.Coverage) view.Source {
	read, heard := log.Of(seen), g.roster.Heard()
	waited := g.judge.snapshot.Time.Sub(g.judge.started) >= logPatience
	switch {
	case seen.Type == cluster.Share:
		return view.Sampling // it commits nothing to the offsets topic, and its members are not decoded
	case log.Problem != "", read.GivenUp(), !heard && !read.Replayed && waited && !g.briefing.deepening:
		return view.Sampling
	case !read.Replayed:
		return view.Replaying
	case g.roster.Distrusted():
		return view.Sampling
	case !read.Recalled:
		return view.Following
	case !heard && log.Since.IsZero() && waited:
		return view.Sampling // some services have the topic, and leave it empty
	}
	return view.Recalled
}

// final reports whether no older record is still to come.
func (g *group) final() bool {
	return g.sample.Source == view.Recalled || g.sample.Source == view.Sampling
}

func (g *group) review(final bool) {
	g.ledger.Review(&eviction.Review{
		Now:      g.judge.brokerTime(g.judge.snapshot.Time),
		Logs:     g,
		Settings: g.settings(),
		HasLimit: g.pace.Client() == client.Java,
		Shared:   g.sample.Group != nil && g.sample.Group.Type == cluster.Share,
		Style:    g.style,
		Pace:     g.pace,
		Resumed:  g.Resumed,
		Final:    final,
	})
}

// typicalMember returns the newest member, which runs the latest settings, or
// else the last to leave. It may be nil.
func (g *group) typicalMember() *cluster.Member {
	left := g.ledger.LastMember()
	for _, m := range slices.Backward(g.roster.Members()) {
		// Without its subscription, a member that is still joining says less than one that left.
		if len(m.Assigned) > 0 || m.RebalanceTimeout > 0 || left == nil {
			return &m.Member
		}
	}
	return left
}

// oldestProcess returns when the longest-running member's process first joined; zero if unknown.
func (g *group) oldestProcess() (oldest time.Time) {
	for i, m := range g.roster.Members() {
		if started := g.ledger.ProcessStart(m.Joined); i == 0 || started.Before(oldest) {
			oldest = started
		}
	}
	return oldest
}
