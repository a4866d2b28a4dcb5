package exporter

import (
	"math"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/charts"
)

// ownFamilies are about findings, brokers and Foghorn's own health.
var ownFamilies = []family{
	{name: "foghorn_finding", help: "1 for each open finding.", always: true, write: func(w *writer, v *view.View) {
		for i := range v.Findings {
			writeFinding(w, &v.Findings[i])
		}
	}},
	{name: "foghorn_finding_silenced", help: "1 for each open finding that is silenced.", always: true, write: func(w *writer, v *view.View) {
		for i := range v.Findings {
			if f := &v.Findings[i]; f.Silenced {
				writeFinding(w, f)
			}
		}
	}},
	{name: "foghorn_up", help: "1 if the last refresh could see the cluster.", always: true, write: func(w *writer, v *view.View) {
		w.with().value(flag(v.Ready() && v.Problem == "" && !v.Blind()))
	}},
	{name: "foghorn_refresh_seconds", help: "How long the last refresh took.", always: true, write: func(w *writer, v *view.View) {
		if v.Took > 0 {
			w.with().value(v.Took.Seconds())
		}
	}},
	{name: "foghorn_data_age_seconds", help: "Time since the cluster was last read.", always: true, write: func(w *writer, v *view.View) {
		if at := v.DataTime(); !at.IsZero() {
			w.with().value(time.Since(at).Seconds())
		}
	}},
	{name: "foghorn_prometheus_up", help: "1 if the named Prometheus answers and has Kafka's metrics.", always: true, write: func(w *writer, v *view.View) {
		if v.Metrics != nil {
			w.with().value(flag(v.Metrics.Problem == ""))
		}
	}},
	{name: "foghorn_connect_up", help: "1 if a named Kafka Connect answers.", always: true, write: func(w *writer, v *view.View) {
		if v.Connect != nil {
			w.with().value(flag(v.Connect.Whole()))
		}
	}},
	{name: "foghorn_watches_brokers", help: "1 if brokers are named, and 0 if only a Prometheus is.", always: true, write: func(w *writer, v *view.View) {
		w.with().value(flag(v.Brokers))
	}},
	{name: "foghorn_offsets_topic_readable", help: "1 if __consumer_offsets can be read, and kept up with.", write: func(w *writer, v *view.View) {
		w.with().value(flag(v.Log.Problem == "" && (len(v.Log.Partitions) == 0 || v.Log.Followed())))
	}},
	{name: "foghorn_replay_ratio", help: "The share of __consumer_offsets that has been read, of what is needed.", write: func(w *writer, v *view.View) {
		switch {
		case !v.Log.Followed():
		case v.Log.Complete():
			w.with().value(1)
		case v.Log.Total > 0:
			w.with().value(min(float64(v.Log.Records)/float64(v.Log.Total), 0.99))
		}
	}},
	{name: "foghorn_offsets_topic_behind_records", help: "Recent records of __consumer_offsets that are still to be read.", write: func(w *writer, v *view.View) {
		if v.Log.Followed() {
			w.with().value(float64(v.Log.Behind))
		}
	}},
	{name: "foghorn_broker_up", help: "1 if the broker answered the last refresh.", write: func(w *writer, v *view.View) {
		for _, b := range v.Snapshot.Brokers {
			w.with("id", strconv.Itoa(int(b.ID))).value(flag(b.Problem == ""))
		}
	}},
	{name: "foghorn_topic_last_write_timestamp_seconds", help: "When a topic was last written, where that is known.", write: func(w *writer, v *view.View) {
		for i := range v.Topics {
			if t := &v.Topics[i]; !t.Traffic.LastWrite.IsZero() {
				w.with("topic", t.Name).value(float64(t.Traffic.LastWrite.Unix()))
			}
		}
	}},
	{name: "foghorn_disk_full_in_seconds", help: "Time until a log directory that is filling is full.", write: func(w *writer, v *view.View) {
		for _, d := range v.Disks {
			if d.FullIn.Known {
				w.with("id", strconv.Itoa(int(d.Broker)), "dir", d.Dir).value(math.Round(d.FullIn.Value.Seconds()))
			}
		}
	}},
}

func writeFinding(w *writer, f *finding.Finding) {
	w.with("code", string(f.Code), "severity", string(f.Severity), "group", f.Group, "topic", f.Topic, "subject", f.Subject, "team", f.Team).value(1)
}

var groupFamilies = []family{
	eachGroup("evictions_total", "Evictions at the poll limit.", func(g *view.Group) (float64, bool) {
		// Zero before the replay would make history look like a burst of new evictions.
		return float64(g.Evictions.Total), g.Consumes() && g.Source != view.Replaying
	}),
	eachGroup("poll_limit_seconds", "The members' max.poll.interval.ms, where it is known and not assumed.", func(g *view.Group) (float64, bool) {
		return g.Pace.Limit.Value.Seconds(), g.Pace.Limit.Value > 0 && g.Pace.Limit.Source != view.LimitDefault
	}),
	eachGroup("poll_limit_used_ratio", "The share of the poll limit that a full batch takes.", func(g *view.Group) (float64, bool) {
		use := g.LimitUse()
		return use.Value, use.Known
	}),
	eachGroup("catch_up_seconds", "Time until the backlog is read: 0 if it keeps up, +Inf if never at this rate.", func(g *view.Group) (float64, bool) {
		if g.Lag.CatchUp.Behind() {
			return math.Inf(1), true
		}
		return charts.Coarse(g.Lag.CatchUp.In.Seconds()), g.Lag.CatchUp.Outlook != view.NoOutlook
	}),
	eachGroup("members_needed", "The members that it needs to keep up. No stuck or hot partition raises it.", func(g *view.Group) (float64, bool) {
		return float64(g.Capacity.KeepUp.Value), g.Capacity.KeepUp.Known
	}),
	eachGroup("members_to_catch_up", "Likewise, to read its backlog in ten minutes too.", func(g *view.Group) (float64, bool) {
		return float64(g.Capacity.CatchUp.Value), g.Capacity.CatchUp.Known
	}),
	eachGroup("retention_left_seconds", "Time until retention may delete an unread record, if the group stops.", func(g *view.Group) (float64, bool) {
		return charts.Coarse(g.Lag.Expiry.In.Value.Seconds()), g.Lag.Expiry.In.Known
	}),
	eachGroup("uncommitted_records", "The most records that can be waiting on partitions without a commit, if any.", func(g *view.Group) (float64, bool) {
		return float64(g.Lag.Uncommitted), g.Lag.Uncommitted > 0
	}),
	eachGroup("lost_records", "Records that were deleted before the group committed them, if any.", func(g *view.Group) (float64, bool) {
		return float64(g.Lag.Lost), g.Lag.Lost > 0
	}),
	eachGroup("unknown_partitions", "Partitions whose lag is unknown, if any. A hidden topic counts as one.", func(g *view.Group) (float64, bool) {
		return float64(g.Lag.Unread), g.Lag.Unread > 0
	}),
}

func eachGroup(name, help string, value func(*view.Group) (v float64, known bool)) family {
	return family{name: "foghorn_group_" + name, help: help, write: func(w *writer, v *view.View) {
		for i := range v.Groups {
			if value, known := value(&v.Groups[i]); known {
				w.with("group", v.Groups[i].Name).value(value)
			}
		}
	}}
}

// chartedFamilies are the series from which a Prometheus that scrapes Foghorn can serve its charts.
func chartedFamilies() (charted []family) {
	for _, s := range charts.AllSeries {
		if !s.Exported {
			charted = append(charted, family{name: s.Name, help: s.Help, write: func(w *writer, v *view.View) {
				s.Each(v, func(value float64, labels ...string) { w.with(labels...).value(value) })
			}})
		}
	}
	return charted
}
