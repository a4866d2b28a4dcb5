package finding

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/text/words"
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
}

// PerRecord returns the time for one record that advice should allow for. A
// batch that was seen outranks the usual pace, if it was slower.
func (b Budget) PerRecord() time.Duration {
	records := b.Batch
	if b.TookRecords > 0 && (records == 0 || b.TookRecords < records) {
		records = b.TookRecords
	}
	if records == 0 {
		return b.Record
	}
	return max(b.Record, b.Took/time.Duration(records))
}

// FullBatch returns how long the largest batch takes, or 0.
func (b Budget) FullBatch() time.Duration {
	if full := b.TookRecords == 0 || b.TookRecords >= b.Batch; b.Took > 0 && (full || b.OneRecordOverruns()) {
		return b.Took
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
	if b.PerRecord() == 0 || b.OneRecordOverruns() {
		return 0
	}
	return int(twoDigits(float64(b.LargestBatch()/2), math.Floor))
}

// SafeLimit returns a limit of which a full batch takes half, or 0.
func (b Budget) SafeLimit() time.Duration {
	const longest = math.MaxInt32 // milliseconds, in every client
	millis := twoDigits(2*float64(max(b.FullBatch(), b.Pair).Milliseconds()), math.Ceil)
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

// Advise adds the budget's figures to a finding, and each remedy with its price.
func (b Budget) Advise(f *Finding) {
	facts := &f.Facts
	facts.Client, facts.PollLimitMs, facts.BatchMs = string(b.Client), b.Limit.Milliseconds(), b.FullBatch().Milliseconds()
	if b.Took > 0 {
		facts.BatchMs = b.Took.Milliseconds()
	}
	facts.RecordMs = math.Round(float64(b.PerRecord())/float64(10*time.Microsecond)) / 100
	facts.MaxPollRecords, facts.LargestBatch = b.Batch, b.LargestBatch()
	facts.SafeMaxPollRecords, facts.SafeMaxPollIntervalMs = b.SafeBatch(), b.SafeLimit().Milliseconds()

	s := *cmp.Or(b.Spelling, new(b.Client.Profile().Spelling))
	f.Steps = append(f.Steps, b.smallerBatch(s), b.longerLimit(s), Step{
		Text: "Or run the handler apart from the poll loop, and pause the partitions while it works. That cures it for good, at the price of a code change.",
	})
	if b.Static {
		f.Steps = append(f.Steps, Step{Text: b.staticNote()})
	}
}

func (b Budget) smallerBatch(s client.Spelling) Step {
	const price = "The price is more polls and commits."
	name := words.Code(s.BatchName)
	switch safe := b.SafeBatch(); {
	case b.Client.Profile().Limit == client.OneRecord && b.Batch <= 1:
		return Step{Text: "A smaller batch cannot help: " + b.Client.Title() + " polls for each record, so one record alone takes this long. Make that record faster, or set it aside."}
	case b.OneRecordOverruns():
		return Step{Text: "A smaller batch cannot help: one record alone takes this long. Make that record faster, or set it aside."}
	case safe > 0:
		text := fmt.Sprintf("Lower the batch to %s, which takes half of the limit. %s", words.Count(safe, "record"), price)
		if b.Record == 0 && b.BatchAssumed {
			text += fmt.Sprintf(" This is scaled from the batch time, as if the batch is %s today; if not, cut it to %s of what it is.", words.Number(b.Batch), words.Percent(b.shareToKeep()))
		} else if b.Record == 0 {
			text += " This is scaled from the batch time."
		}
		return Step{Text: text, Paste: s.Batch(safe)}
	case b.PerRecord() > 0:
		return Step{Text: "Lower the batch to one record. Even that takes more than half of the limit, so raise the limit too.", Paste: s.Batch(1)}
	case b.Pair > 0:
		return Step{Text: fmt.Sprintf("Cut %s to %s of what it is, so that two batches take half of the limit. %s", name, words.Percent(b.shareToKeep()), price)}
	case b.Took > 0:
		return Step{Text: fmt.Sprintf("Cut %s to %s of what it is, so that a batch takes half of the limit. This is scaled from the batch time. %s", name, words.Percent(b.shareToKeep()), price)}
	}
	return Step{Text: fmt.Sprintf("Lower %s. The batch time has not shown yet, so start with a quarter of what it is. %s", name, price)}
}

func (b Budget) shareToKeep() float64 {
	return max(math.Floor(float64(b.Limit)/2/float64(max(b.Took, b.Pair))*100)/100, 0.01)
}

func (b Budget) longerLimit(s client.Spelling) Step {
	const price = "The price is slower rebalances, and a hang that stays hidden longer."
	safe := b.SafeLimit()
	if safe <= b.Limit {
		return Step{Text: fmt.Sprintf("Or raise %s to twice the slowest batch. %s", words.Code(s.LimitName), price)}
	}
	batch := "a full batch"
	if b.Pair > 0 {
		batch = "what the two batches took"
	} else if b.BatchAssumed && b.Batch > 1 && b.FullBatch() != b.Took {
		batch += ", if that is " + words.Count(b.Batch, "record")
	}
	return Step{Text: fmt.Sprintf("Or raise the limit to %s, twice %s. %s", words.Exact(safe), batch, price), Paste: s.Limit(safe)}
}

func (b Budget) staticNote() string {
	session := "its session timeout"
	if b.Session > 0 {
		session += " of " + words.Duration(b.Session)
	}
	return "These members are static, which does not protect them. At the limit a static member keeps its partitions for " + session +
		", so the group may show no rebalance, but its commit is refused all the same."
}
