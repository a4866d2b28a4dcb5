// Package finding says what Foghorn has to tell: a finding, and the
// arithmetic and wording of advice.
package finding

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

// Code names a kind of finding. Codes are stable. Each has a rule, and docs/findings.md explains each.
type Code string

// Severity says how soon someone should act. A notice alerts nobody.
type Severity string

// The severities.
const (
	Notice   Severity = "notice"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Rank orders severities: 0 for none, then 1 to 3.
func (s Severity) Rank() int {
	switch s {
	case Notice:
		return 1
	case Warning:
		return 2
	case Critical:
		return 3
	}
	return 0
}

// Confidence says how sure a finding is.
type Confidence string

// The degrees of confidence.
const (
	Certain Confidence = "certain" // seen directly, or nothing else would look the same
	Likely  Confidence = "likely"  // inferred, and something else could look the same
	Assumed Confidence = "assumed" // true if a default setting is in force
)

// A Finding is one cause of trouble. Its sentences mark names and settings with backticks.
type Finding struct {
	// ID tells this finding from any earlier or later one of the same Key. One from a file has none.
	ID       string   `json:"id,omitempty"`
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Cluster  string   `json:"cluster,omitempty"`
	Group    string   `json:"group,omitempty"`
	Topic    string   `json:"topic,omitempty"`
	Subject  string   `json:"subject,omitempty"` // what else it is about: a broker, a disk, a right

	Team    string `json:"team,omitempty"`
	Runbook string `json:"runbook,omitempty"` // its team's
	// Silenced says that it alerts nobody for now.
	Silenced bool `json:"silenced,omitempty"`

	Summary    string     `json:"summary"`
	Confidence Confidence `json:"confidence"`
	Evidence   []string   `json:"evidence,omitempty"`
	// Causes are all that fit the evidence, likeliest first. Explanations has one for each.
	Causes       []Cause       `json:"causes,omitempty"`
	Explanations []Explanation `json:"explanations,omitempty"`
	Consequence  string        `json:"consequence,omitempty"`
	Steps        []Step        `json:"steps,omitempty"`
	Since        time.Time     `json:"since,omitzero"`
	// Opened is when Foghorn raised it. Its cause began at Since.
	Opened time.Time `json:"opened,omitzero"`
	// Seen is set if its cause was not seen at the last refresh. Its figures are then as of this time.
	Seen  time.Time `json:"seen,omitzero"`
	Facts Facts     `json:"facts"`

	Moments Moments   `json:"-"`
	Reads   []string  `json:"-"` // some of its group's topics
	Pinned  time.Time `json:"-"` // since when its rule has pointed at the same offset, if it needs to know
}

// Open gives a finding its time of opening, and the id that follows from that.
func (f *Finding) Open(at time.Time) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d", f.Key(), at.UnixMilli()))
	f.ID, f.Opened = hex.EncodeToString(sum[:8]), at
}

// Identify opens one that a release without ids has stored.
func (f *Finding) Identify() {
	if f.ID == "" {
		f.Open(f.Since)
	}
}

// A Step is one thing to do.
type Step struct {
	Text  string `json:"text"`
	Paste string `json:"paste,omitempty"` // lines to copy as they are
	Link  string `json:"link,omitempty"`  // a page that shows how
}

// LongestPaste is the most bytes to paste that a message takes. Cut short, a command that holds a huge name would do something else.
const LongestPaste = 2000

// Facts are a finding's figures, for programs. What is not known is left out.
type Facts struct {
	Evictions             int      `json:"evictions,omitempty"`
	Restarts              int      `json:"restarts,omitempty"`
	Removals              int      `json:"removals,omitempty"` // from the group, other than at the poll limit
	PollLimitMs           int64    `json:"poll_limit_ms,omitempty"`
	PollLimitSource       string   `json:"poll_limit_source,omitempty"`
	BatchMs               int64    `json:"batch_ms,omitempty"`
	RecordMs              float64  `json:"record_ms,omitempty"`
	MaxPollRecords        int      `json:"max_poll_records,omitempty"`
	MaxPollRecordsSource  string   `json:"max_poll_records_source,omitempty"`
	LargestBatch          int      `json:"largest_batch,omitempty"`
	LongestPauseMs        int64    `json:"longest_pause_ms,omitempty"`
	SafeMaxPollRecords    int      `json:"safe_max_poll_records,omitempty"`
	SafeMaxPollIntervalMs int64    `json:"safe_max_poll_interval_ms,omitempty"`
	SafeTimeoutMs         int64    `json:"safe_timeout_ms,omitempty"` // for the other limit that was overrun
	MembersNeeded         int      `json:"members_needed,omitempty"`
	MembersToCatchUp      int      `json:"members_to_catch_up,omitempty"`
	Client                string   `json:"client,omitempty"`
	Members               []string `json:"members,omitempty"`
	Hosts                 []string `json:"hosts,omitempty"`
	Topic                 string   `json:"topic,omitempty"`
	Partition             *int32   `json:"partition,omitempty"`
	Offset                *int64   `json:"offset,omitempty"`
	Partitions            int      `json:"partitions,omitempty"`
	UnknownPartitions     int      `json:"unknown_partitions,omitempty"` // of its group, that it was found without
	Records               int64    `json:"records,omitempty"`
	LagMs                 int64    `json:"lag_ms,omitempty"`
	TimeLeftMs            int64    `json:"time_left_ms,omitempty"`
	Repeated              []Range  `json:"repeated,omitempty"`  // were, or may have been, handled again
	Lost                  []Range  `json:"lost,omitempty"`      // deleted unread
	GivenUp               []Range  `json:"given_up,omitempty"`  // by Kafka, in a share group
	WaitedMs              int64    `json:"waited_ms,omitempty"` // the longest that a record has waited because of it
	TransactionalID       string   `json:"transactional_id,omitempty"`
	Connector             string   `json:"connector,omitempty"`
	ReportedBy            string   `json:"reported_by,omitempty"` // another Foghorn, as Prometheus names it
	Key                   string   `json:"key,omitempty"`
	Fault                 string   `json:"fault,omitempty"` // of that key: misspelt, misplaced, shadowed or rejected
	File                  string   `json:"file,omitempty"`
	Line                  int      `json:"line,omitempty"`
}

// A Key tells a finding from all others, for as long as it is open.
type Key struct {
	Code                           Code
	Cluster, Group, Topic, Subject string
}

// Key returns the finding's key.
func (f *Finding) Key() Key { return Key{f.Code, f.Cluster, f.Group, f.Topic, f.Subject} }

// Worst returns the highest severity among findings, or "".
func Worst(findings []Finding) Severity {
	var worst Severity
	for i := range findings {
		if s := findings[i].Severity; s.Rank() > worst.Rank() {
			worst = s
		}
	}
	return worst
}

// A Consumer is the settings in force for one consumer, as a file or a log gives them.
// What is unknown, invalid or does not apply is left out.
type Consumer struct {
	Name              string  `json:"name"`
	Part              string  `json:"part,omitempty"` // its binding, channel or section
	Profile           string  `json:"profile,omitempty"`
	Source            string  `json:"source"`
	Framework         string  `json:"framework"`
	MaxPollRecords    int     `json:"max_poll_records,omitempty"`
	MaxPollIntervalMs int64   `json:"max_poll_interval_ms,omitempty"`
	AllowedRecordMs   float64 `json:"allowed_record_ms,omitempty"`
	IfPassedOn        bool    `json:"if_passed_on,omitempty"` // the keys are the application's own

	Text string `json:"-"` // the same for people, with where each value comes from
}

// Status is the outcome of a check that raised no finding.
type Status string

// The outcomes.
const (
	Fine      Status = "fine"
	Unchecked Status = "unchecked"
)

// Changes compares two sets of findings. One whose severity has changed counts as opened.
func Changes(before, after []Finding) (opened, cleared []Finding) {
	was := make(map[Key]Severity, len(before))
	for i := range before {
		was[before[i].Key()] = before[i].Severity
	}
	for i := range after {
		key := after[i].Key()
		if was[key] != after[i].Severity {
			opened = append(opened, after[i])
		}
		delete(was, key)
	}
	for i := range before {
		if _, gone := was[before[i].Key()]; gone {
			cleared = append(cleared, before[i])
		}
	}
	return opened, cleared
}
