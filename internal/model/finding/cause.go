package finding

import (
	"strings"

	"github.com/foghorn/foghorn/internal/text/words"
)

// A Cause names one explanation of a finding. The names are stable.
type Cause string

// The causes of a loop or a stall.
const (
	BatchSize          Cause = "batch-size"
	SlowRecord         Cause = "slow-record" // its retries and back-off too
	BatchCost          Cause = "batch-cost"  // fixed for each batch
	SessionTimeout     Cause = "session-timeout"
	RebalanceTimeout   Cause = "rebalance-timeout"
	TransactionTimeout Cause = "transaction-timeout"
	LockTimeout        Cause = "lock-timeout"
	Crash              Cause = "crash"
	StuckRecord        Cause = "stuck-record"
	Paused             Cause = "paused"
)

// The causes of lag.
const (
	Surge            Cause = "surge"
	SlowerHandler    Cause = "slower-handler"
	FewerMembers     Cause = "fewer-members"
	HotPartition     Cause = "hot-partition"
	SlowMember       Cause = "slow-member"
	TooFewMembers    Cause = "too-few-members"
	TooFewPartitions Cause = "too-few-partitions"
)

// An Explanation is a cause, as it applies to one finding.
type Explanation struct {
	Cause Cause  `json:"cause"`
	Text  string `json:"text"`           // what it is, and what speaks for it
	Test  string `json:"test,omitempty"` // a quick way to tell it from the others
}

// Explain adds causes, each less likely than the last.
func (f *Finding) Explain(explanations ...Explanation) {
	for _, e := range explanations {
		e.Text = strings.TrimSpace(e.Text)
		f.Causes, f.Explanations = append(f.Causes, e.Cause), append(f.Explanations, e)
	}
}

// String gives it as one line.
func (e Explanation) String() string {
	line := words.Code(string(e.Cause)) + ": " + e.Text
	if e.Test != "" {
		line += " Test: " + e.Test
	}
	return line
}

// CausesTitle heads a list of so many causes.
func CausesTitle(n int) string { return words.Verb(n, "Cause", "Causes, likeliest first") }
