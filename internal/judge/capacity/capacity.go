// Package capacity says how many members a group needs, and what holds it back.
//
// A member that keeps up shows only that it can do at least what it is sent. One
// that is behind and at work never waits, so its rate is all that it can do. That
// rate sizes the group. Kafka gives a partition to one member, so no partition
// counts for more than one, however hot it is, and a stuck one's backlog counts
// for nothing. That makes the figure safe to scale on.
package capacity

import (
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/judge/lag"
	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Partitions says what a group's partitions are doing.
type Partitions interface {
	// Load returns the records a second that one has lately taken.
	Load(cluster.TopicPartition) float64
	// Position returns the group's commit, when that last moved, and the records beyond it.
	Position(cluster.TopicPartition) (commit int64, moved time.Time, backlog int64)
}

// A Tracker remembers how one group stood before it fell behind. It is stored, so its JSON names never change.
type Tracker struct {
	// Trouble takes a while to show, so only the older is surely from before it.
	Older view.Calm `json:"older,omitzero"`
	Newer view.Calm `json:"newer,omitzero"`
}

// Report sizes a group whose lag, roster and pace are filled in. now is by the broker's clock.
func (t *Tracker) Report(g *view.Group, now time.Time, partitions Partitions) view.Capacity {
	c := view.Capacity{Working: g.Working()}
	if c.Working == 0 || g.Type == cluster.Share || !g.Lag.In.Known || g.Lag.Unread > 0 {
		return c
	}
	c.KeepUp = cluster.Some(atMostNeeded(g, c.Working))
	c.CatchUp = c.KeepUp

	allowed := lag.UpToDate + g.CommitsEvery().Value
	if g.Pace.Style.Kind != view.OnTimer { // a long batch is work, and no habit
		allowed = lag.UpToDate + g.Settings.CommitsEvery
	}
	if g.Lag.Age.Value < allowed || g.Pace.Client.Profile().Delays {
		t.noteCalm(g, now, c.Working)
		return c
	}
	c.Calm = t.Older
	newWorkload(g, now, allowed, partitions).size(&c)
	return c
}

func (t *Tracker) noteCalm(g *view.Group, now time.Time, working int) {
	if g.Lag.Age.Known && now.Sub(t.Newer.At) >= lag.LoadWindow {
		t.Older, t.Newer = t.Newer, view.Calm{At: now, In: g.Lag.UsualIn.Value, Working: working, Record: mostPerRecord(g)}
	}
}

// mostPerRecord returns the most that a record takes, or 0. A timer that runs
// apart from the handler is on time however slow that is, and so bounds nothing.
func mostPerRecord(g *view.Group) time.Duration {
	p := &g.Pace
	if p.Handler == client.Detached || p.Style.Kind == view.OnTimer && !p.Style.Repeats && p.Record.Best == 0 {
		return 0
	}
	return p.Record.High
}

// atMostNeeded sizes a group of which no member is behind and at work. Its members are enough, and fewer may be.
func atMostNeeded(g *view.Group, working int) int {
	record := mostPerRecord(g)
	if record == 0 {
		return working
	}
	in := max(g.Lag.In.Value, g.Lag.UsualIn.Value)
	return int(min(max(math.Ceil(in*record.Seconds()/view.Busiest), 1), float64(working)))
}
