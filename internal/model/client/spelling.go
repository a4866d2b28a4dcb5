package client

import (
	"fmt"
	"time"
)

// A Spelling is how one client's settings are written.
type Spelling struct {
	BatchName, LimitName string
	batch, limit         string // formats
}

var (
	properties       = *Written("max.poll.records=%d", "max.poll.interval.ms=%d")
	keywordArguments = Spelling{"max_poll_records", "max_poll_interval_ms", "max_poll_records=%d", "max_poll_interval_ms=%d"}
)

// Written returns the spelling of Kafka's own two settings in a file, given
// their lines with %d for the value.
func Written(batch, limit string) *Spelling {
	return &Spelling{"max.poll.records", "max.poll.interval.ms", batch, limit}
}

// Batch returns the line that sets the batch size.
func (s Spelling) Batch(records int) string { return fmt.Sprintf(s.batch, records) }

// Limit returns the line that sets the poll limit.
func (s Spelling) Limit(d time.Duration) string { return fmt.Sprintf(s.limit, d.Milliseconds()) }
