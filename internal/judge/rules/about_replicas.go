package rules

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/judge/series"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// replicas sorts the partitions that lack a replica by how bad that is.
type replicas struct {
	partitions, lacking int
	catchingUp          int // short only of replicas on brokers that have just come back
	unconfigured        int // short of a replica, with min.insync.replicas unknown

	offline, refusing tally
	tooFew            tally            // of replicas, even with all in sync
	short             tally            // of a replica on a broker that is up
	down              map[int32]*tally // by broker, the partitions that it holds
}

// catchUpFor is how long a broker's replicas may stay behind once it is back. It is tuned.
const catchUpFor = 5 * time.Minute

// A tally gathers partitions for one finding.
type tally struct {
	partitions int
	topics     []string
	brokers    map[int32]bool // those that are out of sync
}

func (c *Cluster) replication() *replicas {
	if c.replicas != nil {
		return c.replicas
	}
	r := &replicas{down: make(map[int32]*tally)}
	justBack := make(map[int32]bool)
	for id, a := range c.Absences {
		if a.Down {
			r.down[id] = &tally{}
		}
		justBack[id] = c.Now.Sub(a.Back) < catchUpFor
	}
	for i := range c.Snapshot.Topics {
		t := &c.Snapshot.Topics[i]
		for n := range t.Partitions {
			r.add(t, &t.Partitions[n], justBack)
		}
	}
	c.replicas = r
	return r
}

func (r *replicas) add(t *cluster.Topic, p *cluster.Partition, justBack map[int32]bool) {
	r.partitions++
	short := t.UnderReplicated(p)
	if p.Offline() || short {
		r.lacking++
	}
	var unexplained, returning bool
	for _, id := range p.Replicas {
		switch held := r.down[id]; {
		case held != nil:
			held.add(t.Name, p)
		case !short || slices.Contains(p.ISR, id):
		case justBack[id]:
			returning = true
		default:
			unexplained = true
		}
	}
	// An observer is never in sync, and explains nothing.
	if observed := t.Config != nil && t.Config.SyncReplicas > 0; observed && (returning || slices.ContainsFunc(p.Replicas, r.isDown)) {
		unexplained = false
	}
	if short && t.Config == nil && !p.Offline() {
		r.unconfigured++
	}
	switch {
	case p.Offline():
		r.offline.add(t.Name, p)
	case t.UnderMinISR(p):
		r.refusing.add(t.Name, p)
	case t.TooFewReplicas(p):
		r.tooFew.add(t.Name, p)
	case unexplained:
		r.short.add(t.Name, p)
	case returning:
		r.catchingUp++
	}
}

func (r *replicas) isDown(id int32) bool { return r.down[id] != nil }

func (t *tally) add(topic string, p *cluster.Partition) {
	t.partitions++
	if len(t.topics) == 0 || series.Last(t.topics) != topic {
		t.topics = append(t.topics, topic)
	}
	if t.brokers == nil {
		t.brokers = make(map[int32]bool)
	}
	for _, id := range p.Replicas {
		if p.Offline() || !slices.Contains(p.ISR, id) {
			t.brokers[id] = true
		}
	}
}

func (t *tally) String() string {
	return words.Count(t.partitions, "partition") + " of " + words.Names(t.topics, 3)
}

// answer finds the tally's partitions to be in a state, if it has any.
func (t *tally) answer(state string) Answer {
	if t.partitions == 0 {
		return fine
	}
	var ids []string
	for _, id := range slices.Sorted(maps.Keys(t.brokers)) {
		ids = append(ids, strconv.Itoa(int(id)))
	}
	return found(&finding.Finding{
		Summary:  fmt.Sprintf("%s %s %s.", t, words.Verb(t.partitions, "is", "are"), state),
		Evidence: []string{"The missing replicas are on " + words.Verb(len(ids), "broker ", "brokers ") + words.List(ids, 5) + "."},
		Facts:    finding.Facts{Partitions: t.partitions, Topic: t.topics[0]},
	})
}

// scraped returns one of Prometheus's totals, if there is a Prometheus.
func (c *Cluster) scraped(what measure.Measure) (total float64, origin measure.Origin, known bool) {
	if c.Metrics == nil {
		return 0, origin, false
	}
	reading := c.Metrics.Totals[what]
	total, known = reading.Total()
	return total, reading.Origin, known
}

// scrapedCount finds so many partitions or brokers in a state as Prometheus counts.
func (c *Cluster) scrapedCount(what measure.Measure, noun, state, claim string) Answer {
	reading := c.Metrics.Totals[what]
	total, known := reading.Total()
	switch {
	case !known:
		return unknown(what.Info().Title + ". " + reading.Missing)
	case total < 1:
		return fineBecause("%s", claim)
	}
	n := int(total)
	f := &finding.Finding{
		Summary:  fmt.Sprintf("%s %s %s.", words.Count(n, noun), words.Verb(n, "is", "are"), state),
		Evidence: []string{fromPrometheus(reading.Origin, c.Now)},
	}
	if noun == "partition" {
		f.Facts.Partitions = n
	}
	return found(f)
}

func fromPrometheus(o measure.Origin, now time.Time) string {
	return fmt.Sprintf("This is from Prometheus (%s), as of %s.", o.Dialect.Title, words.Ago(now.Sub(o.AsOf)))
}
