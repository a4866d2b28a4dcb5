package cluster

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// An Observation is one thing that a source has seen. One of its fields is set.
// Every verdict follows from a Setup and the observations after it, in order,
// so a file of them can stand in for the cluster.
type Observation struct {
	Snapshot *Snapshot        `json:"snapshot,omitempty"`
	Look     *Look            `json:"look,omitempty"`
	Dates    *Dates           `json:"dates,omitempty"`
	Metrics  *measure.Metrics `json:"metrics,omitempty"`
	Connect  *Connect         `json:"connect,omitempty"`

	// Event is a group's next recent event. Older is one from before those,
	// which are read later.
	Event *Event `json:"event,omitempty"`
	Older *Event `json:"older,omitempty"`
	// Reread is a partition of OffsetsTopic whose events will come again, from further back.
	Reread *int32 `json:"reread,omitempty"`

	// Share is the next change to the state of a share group's records.
	Share *ShareState `json:"share,omitempty"`

	// Stated stands in for the setup's rules, whose patterns an anonymised name would not match.
	Stated *Stated `json:"stated,omitempty"`

	// A refresh ends with one of these two.
	Coverage *Coverage `json:"coverage,omitempty"`
	Outage   *Outage   `json:"outage,omitempty"`
}

// Groups returns the names of the groups that it tells of, some perhaps more than once.
func (o *Observation) Groups() (names []string) {
	switch {
	case o.Event != nil, o.Older != nil:
		return []string{cmp.Or(o.Event, o.Older).Group}
	case o.Share != nil:
		return []string{o.Share.Group}
	case o.Snapshot != nil:
		for i := range o.Snapshot.Groups {
			names = append(names, o.Snapshot.Groups[i].Name)
		}
	case o.Metrics != nil:
		for _, v := range o.Metrics.Lag.Values {
			names = append(names, v.Group)
		}
	}
	return names
}

// A Look is a sample of a few logs, between two snapshots.
type Look struct {
	Ends []End `json:"ends,omitempty"`
}

// An End is a log's end offset at one time.
type End struct {
	TopicPartition
	Offset int64     `json:"offset"`
	ReadAt time.Time `json:"read_at"`
}

// Stated is what rules state about one group.
type Stated struct {
	Group string `json:"group"`
	GroupSettings
}

// Dates are one round of questions about when records were written.
type Dates struct {
	Asked  []TopicPartition `json:"asked,omitempty"`
	Stamps []Stamp          `json:"stamps,omitempty"` // the answers that came
}

// An Outage is a refresh that reached no broker.
type Outage struct {
	Time    time.Time `json:"time"`
	Problem string    `json:"problem"`
}

// A Setup is the part of the configuration that bears on verdicts.
type Setup struct {
	Name     string        `json:"name"`
	Interval time.Duration `json:"interval"`
	// Brokers says that brokers are named. Without them there are only Metrics.
	Brokers bool `json:"brokers,omitzero"`
	// Connect says that a Kafka Connect is named.
	Connect        bool                     `json:"connect,omitzero"`
	TopicsFiltered bool                     `json:"topics_filtered,omitzero"`
	Groups         map[string]GroupSettings `json:"groups,omitempty"`
	GroupRules     GroupRules               `json:"group_rules,omitempty"`
	TopicRules     TopicRules               `json:"topic_rules,omitempty"`
}
