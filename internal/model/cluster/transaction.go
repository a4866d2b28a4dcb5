package cluster

import (
	"slices"
	"time"
)

// Transactions are those that the coordinators have open.
type Transactions struct {
	At time.Time `json:"at,omitzero"`
	// Refusal says why Open may lack some. A broker leaves out, without a word, those that the login may not describe.
	Refusal Refusal       `json:"refusal,omitzero"`
	Open    []Transaction `json:"open,omitempty"` // oldest first
}

// A Transaction is one that has begun, and has not been ended on all of its partitions.
type Transaction struct {
	ID         string           `json:"id"`             // its producer's transactional.id
	Began      time.Time        `json:"began,omitzero"` // by the broker's clock
	Timeout    time.Duration    `json:"timeout,omitzero"`
	Partitions []TopicPartition `json:"partitions,omitempty"`
}

// Oldest returns the oldest transaction on a partition, or nil.
func (ts *Transactions) Oldest(tp TopicPartition) *Transaction {
	if i := slices.IndexFunc(ts.Open, func(t Transaction) bool { return slices.Contains(t.Partitions, tp) }); i >= 0 {
		return &ts.Open[i]
	}
	return nil
}
