package finding

import (
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
)

// A Fit says how a batch's time stands to the poll limit.
type Fit uint8

// The fits, from best to worst.
const (
	FitUnknown Fit = iota
	Fits
	BarelyFits
	Overruns
)

// FitOf judges the share of the limit that a batch takes. A share of 0 is unknown.
func FitOf(share float64) Fit {
	const near = 0.75 // a handler that slows by a third is common
	switch {
	case share >= 1:
		return Overruns
	case share >= near:
		return BarelyFits
	case share > 0:
		return Fits
	}
	return FitUnknown
}

// A Budget is a consumer's poll limit and what spends it. Zero values are unknown.
type Budget struct {
	Client       client.Kind
	Limit        time.Duration
	Record       time.Duration // the mean time for one record
	Batch        int           // the most records in one poll
	BatchAssumed bool          // Batch is only a default
	Took         time.Duration // how long one batch was seen to take
	TookRecords  int           // the most records that it can have held, if fewer than Batch
	Pair         time.Duration // how long two took, where the client counted them as one
	Static       bool
	Session      time.Duration
	Spelling     *client.Spelling // nil for the client's own
	Causes       []Cause          // of the overrun that was seen, likeliest first
}

// scales reports whether a batch that was seen can be taken to shrink with its size.
func (b Budget) scales() bool {
	return b.Batch == 1 || (len(b.Causes) == 0 || b.Causes[0] == BatchSize && b.Client.Profile().Limit != client.BreaksOff)
}

// PerRecord returns the time for one record that advice should allow for. A
// batch that was seen outranks the usual pace, if it was slower.
func (b Budget) PerRecord() time.Duration {
	records := b.Batch
	if b.TookRecords > 0 && (records == 0 || b.TookRecords < records) {
		records = b.TookRecords
	}
	if records == 0 || !b.scales() {
		return b.Record
	}
	return max(b.Record, b.Took/time.Duration(records))
}

// FullBatch returns how long the largest batch takes, or 0.
func (b Budget) FullBatch() time.Duration {
	switch full := b.TookRecords == 0 || b.TookRecords >= b.Batch; {
	case b.Took > 0 && (full || b.OneRecordOverruns()):
		return b.Took
	case b.Took > 0 && !b.scales(): // the rest of the batch comes on top, at the usual pace
		return b.Took + min(b.Record*time.Duration(b.Batch-b.TookRecords), b.Limit)
	}
	return max(b.Took, b.PerRecord()*time.Duration(b.Batch))
}

// Share returns how much of the limit the largest batch takes, or 0.
func (b Budget) Share() float64 {
	if b.Limit == 0 {
		return 0
	}
	return float64(b.FullBatch()) / float64(b.Limit)
}

// OneRecordOverruns reports whether no batch could be small enough.
func (b Budget) OneRecordOverruns() bool {
	return b.Batch == 1 || b.Limit > 0 && b.PerRecord() > b.Limit
}

// LargestBatch returns the most records that fit in the limit, or 0.
func (b Budget) LargestBatch() int {
	if b.PerRecord() == 0 {
		return 0
	}
	return int(min(b.Limit/b.PerRecord(), math.MaxInt32))
}

// SafeBatch returns a batch size that leaves half of the limit spare, or 0 if
// there is none or it is unknown.
func (b Budget) SafeBatch() int {
	if b.PerRecord() == 0 || b.OneRecordOverruns() || !b.scales() {
		return 0
	}
	return int(twoDigits(float64(b.LargestBatch()/2), math.Floor))
}

// SafeLimit returns a limit of which a full batch takes half, or 0.
func (b Budget) SafeLimit() time.Duration { return Twice(max(b.FullBatch(), b.Pair)) }

// Twice returns a round timeout of which some work takes half.
func Twice(work time.Duration) time.Duration {
	const longest = math.MaxInt32 // milliseconds, in every client
	millis := twoDigits(2*float64(work.Milliseconds()), math.Ceil)
	return time.Duration(min(millis, longest)) * time.Millisecond
}

// twoDigits rounds to two significant digits, in the safe direction.
func twoDigits(v float64, round func(float64) float64) float64 {
	unit := 1.0
	for v >= 100*unit {
		unit *= 10
	}
	return round(v/unit) * unit
}
