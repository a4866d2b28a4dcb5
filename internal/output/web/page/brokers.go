package page

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/text/words"
)

type brokerRow struct {
	cluster.Broker
	health                              ui.Health
	leads, preferred, replicas, lagging int
	disks                               []view.Disk
}

var brokerColumns = []column[brokerRow]{
	{title: "Broker"},
	{title: "Health", key: "health", figure: func(b *brokerRow) cluster.Maybe[float64] { return severity(b.health) }},
	{title: "Leads", key: "leads", help: "Partitions that it leads, and its share of all", figure: func(b *brokerRow) cluster.Maybe[float64] { return exactly(b.leads) }},
	{title: "Preferred for", class: "num wide", help: "Partitions that it should lead"},
	{title: "Replicas", key: "replicas", class: "num", figure: func(b *brokerRow) cluster.Maybe[float64] { return exactly(b.replicas) }},
	{title: "Out of sync", key: "lagging", class: "num", figure: func(b *brokerRow) cluster.Maybe[float64] { return exactly(b.lagging) }},
	{title: "Maintenance"},
}

type brokersDetail struct {
	findings []*finding.Finding
	tiles    []tile
	balance  []fact // nil without brokers
	rows     []*brokerRow
	listing  listing
	leaders  int // in all
	disks    []view.Disk
	filling  map[string]ui.Tone // by the subject of a disk's finding
	figures  []*figure
}

// brokerRows includes brokers that hold replicas and are no longer listed, which is how a stopped one looks.
func (r *Request) brokerRows() []*brokerRow {
	v := r.View
	if v.Snapshot == nil {
		return nil
	}
	rows := make(map[int32]*brokerRow)
	for _, b := range v.Snapshot.Brokers {
		rows[b.ID] = (&brokerRow{Broker: b, health: ui.Health{Tone: ui.Fine, Label: "Answers"}})
		if b.Problem != "" {
			rows[b.ID].health = ui.Health{Tone: ui.Critical, Label: "No answer"}
		}
	}
	for _, b := range cmp.Or(v.Snapshot.Fenced, &cluster.Fenced{}).Brokers {
		if rows[b.ID] == nil {
			b.Problem = "It is registered, and has stopped or lost the controllers. If it is retired, unregister it."
			rows[b.ID] = &brokerRow{Broker: b, health: ui.Health{Tone: ui.Notice, Label: "Fenced"}}
		}
	}
	for _, t := range v.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			for place, id := range p.Replicas {
				if rows[id] == nil {
					rows[id] = &brokerRow{Broker: cluster.Broker{ID: id, Problem: "The cluster no longer lists it."}, health: ui.Health{Tone: ui.Critical, Label: "Missing"}}
				}
				rows[id].count(p, place == 0, t.UnderReplicated(p))
			}
		}
	}
	for _, d := range v.Disks {
		rows[d.Broker].disks = append(rows[d.Broker].disks, d)
	}
	for _, b := range rows {
		switch {
		case v.Problem != "":
			b.health = ui.Health{Tone: ui.Critical, Label: "No answer"}
		case b.health.Tone == ui.Notice && b.replicas > 0: // fenced
			b.health.Tone, b.Problem = ui.Critical, "It has stopped, or lost the controllers."
		case b.lagging > 0 && b.health.Tone == ui.Fine:
			b.health = ui.Health{Tone: ui.Warning, Label: "Out of sync"}
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b *brokerRow) int { return cmp.Compare(a.ID, b.ID) })
}

func (b *brokerRow) count(p *cluster.Partition, preferred, short bool) {
	b.replicas++
	if p.Leader == b.ID {
		b.leads++
	}
	if preferred {
		b.preferred++
	}
	if short && !slices.Contains(p.ISR, b.ID) {
		b.lagging++
	}
}

func brokersVerdict(rows []*brokerRow) (ui.Tone, string) {
	down := 0
	for _, b := range rows {
		if b.health.Tone == ui.Critical {
			down++
		}
	}
	if down > 0 {
		return ui.Critical, words.Number(down) + " of " + words.Number(len(rows)) + " not answering"
	}
	if slices.ContainsFunc(rows, func(b *brokerRow) bool { return b.health.Tone == ui.Notice }) {
		return ui.Fine, "all with replicas answer"
	}
	return ui.Fine, "all answer"
}

func (r *Request) brokers() frame {
	d := brokersDetail{filling: make(map[string]ui.Tone)}
	for i := range r.View.Findings {
		f := &r.View.Findings[i]
		if f.Code == rules.DiskFilling.Code {
			d.filling[f.Subject] = ui.Tone(f.Severity)
		}
		worthACard := f.Severity != finding.Notice || slices.Contains([]finding.Code{rules.BrokerUnreachable.Code, rules.QuorumAtRisk.Code}, f.Code)
		if f.Group == "" && worthACard && f.Topic == "" && len(d.findings) < mostHeadlines {
			d.findings = append(d.findings, f)
		}
	}
	r.mark(r.View.Changes, func(c *view.Change) bool { return c.Kind == view.BrokerRestart })
	rows := r.brokerRows()
	count := r.totalTile(measure.Brokers)
	if len(rows) > 0 {
		d.balance = r.balanceFacts(rows)
		count.tone, count.note = brokersVerdict(rows)
	}
	alarm := func(m measure.Measure, label string, tone ui.Tone) tile {
		t, f := r.totalTile(m), r.View.Figure(m)
		t.label = label
		if f.Value > 0 {
			t.tone = tone
		} else if f.Known && !f.Partial && r.View.Problem == "" {
			t.tone = ui.Fine
		}
		return t
	}
	d.tiles = []tile{
		count, r.totalTile(measure.Partitions), alarm(measure.OfflinePartitions, "Offline", ui.Critical),
		alarm(measure.UnderMinISR, "Under min ISR", ui.Critical), alarm(measure.UnderReplicated, "Under-replicated", ui.Warning), r.totalTile(measure.RetainedBytes),
	}

	free := byBroker(charts.DiskFree)
	free.slopes = make(map[string]float64)
	for _, b := range rows {
		d.leaders += b.leads
		if len(b.disks) > 0 {
			if fullest := slices.MinFunc(b.disks, func(x, y view.Disk) int { return cmp.Compare(x.Free, y.Free) }); fullest.FullIn.Known {
				free.slopes[strconv.Itoa(int(b.ID))] = -fullest.PerSecond.Value
			}
		}
	}
	d.rows, d.listing = list(r, rows, brokerColumns, "health")
	for _, b := range d.rows {
		d.disks = append(d.disks, b.disks...)
	}
	if r.View.Brokers {
		d.figures = append(d.figures, r.plain(free))
	}
	d.figures = append(d.figures, r.replicationFigure())
	for _, m := range []measure.Measure{measure.BytesIn, measure.BytesOut, measure.Requests, measure.Connections, measure.ProduceLatency, measure.FetchLatency} {
		if r.scraped(m, measure.Broker) {
			d.figures = append(d.figures, r.plain(byBroker(m)))
		} else if r.scraped(m) {
			d.figures = append(d.figures, r.plain(total(m)))
		}
	}
	ofCluster := func(f *finding.Finding) bool { return f.Group == "" && f.Topic == "" }
	return frame{title: "Brokers", section: "brokers", ranged: true, body: brokersPage(r, d), span: &span{concerns: ofCluster, figures: d.figures}}
}

func (r *Request) replicationFigure() *figure {
	return r.figure("Replication", "Partitions with a replica out of sync, and without a leader.",
		line("Under-replicated", measure.UnderReplicated, measure.Key{}), line("Offline", measure.OfflinePartitions, measure.Key{}))
}

// diskTone is that of a disk's finding, if it has one.
func (b brokersDetail) diskTone(d view.Disk) ui.Tone {
	return b.filling["broker "+strconv.Itoa(int(d.Broker))+" "+d.Dir]
}

func diskForecast(d view.Disk) string {
	switch {
	case d.Offline:
		return "It has failed"
	case d.Free < 0:
		return ""
	case d.FullIn.Known:
		return "Full in " + words.Duration(d.FullIn.Value)
	case d.PerSecond.Known:
		return "No steady growth in " + words.Duration(d.Watched)
	}
	return "Needs ten minutes of watching"
}
