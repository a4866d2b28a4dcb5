// Package report writes the outcome of a check, for a terminal or as JSON.
package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// Exit codes, as monitoring plug-ins use them.
const (
	ExitFine      = 0
	ExitWarning   = 1
	ExitCritical  = 2
	ExitUnchecked = 3
)

// A Report is the outcome of one run.
type Report struct {
	Subject   string             `json:"-"`                  // what was checked, for the headline
	Problems  []string           `json:"problems,omitempty"` // why some or all of it could not be checked
	Findings  []finding.Finding  `json:"findings"`           // worst first
	Checks    []finding.Check    `json:"checks,omitempty"`
	Groups    []Group            `json:"groups,omitempty"`
	Consumers []finding.Consumer `json:"consumers,omitzero"`

	// Detail says that the user asked about these groups, so the text shows them too.
	Detail bool `json:"-"`
}

// A Group is one group's figures. What is not known is left out.
type Group struct {
	Cluster        string   `json:"cluster"`
	Name           string   `json:"name"`
	Type           string   `json:"type,omitempty"`
	State          string   `json:"state,omitempty"`
	Members        *int     `json:"members,omitempty"`
	Client         string   `json:"client,omitempty"`
	Commits        string   `json:"commits,omitempty"`
	Lag            *int64   `json:"lag,omitempty"`
	LagUncommitted int64    `json:"lag_uncommitted_at_most,omitempty"`
	LagPartial     bool     `json:"lag_partial,omitempty"`
	LagMs          *int64   `json:"lag_ms,omitempty"`
	PollLimitMs    int64    `json:"poll_limit_ms,omitempty"`
	RecordMs       *float64 `json:"record_ms,omitempty"`
	RecordMsAtMost *float64 `json:"record_ms_at_most,omitempty"`
	LargestBatch   int      `json:"largest_batch,omitempty"`
}

// ExitCode returns the process's exit code. Something found outranks something
// unchecked only if it is critical: a warning must not hide a blind spot.
func (r *Report) ExitCode() int {
	switch worst := finding.Worst(r.Findings); {
	case worst == finding.Critical:
		return ExitCritical
	case len(r.Problems) > 0:
		return ExitUnchecked
	case worst == finding.Warning:
		return ExitWarning
	}
	return ExitFine
}

// Status names the exit code.
func (r *Report) Status() string {
	return [...]string{"ok", "warning", "critical", "unknown"}[r.ExitCode()]
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	out := struct {
		Status string `json:"status"`
		Report
	}{r.Status(), *r}
	if out.Findings == nil {
		out.Findings = []finding.Finding{}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}

func millis(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
