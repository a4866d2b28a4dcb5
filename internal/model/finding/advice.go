package finding

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/text/words"
)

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

	if !b.scales() {
		facts.LargestBatch = 0
	}

	s := *cmp.Or(b.Spelling, new(b.Client.Profile().Spelling))
	switch {
	case len(b.Causes) == 0, len(b.Causes) == 1 && b.SafeBatch() > 0:
		f.Steps = append(f.Steps, b.smallerBatch(s), b.longerLimit(s))
	case b.SafeBatch() > 0:
		f.Steps = append(f.Steps, b.bothSettings(s), Step{
			Text: "If the batch time then falls with the size, that was the cause, and the limit can go back. If it does not, the size can.",
		})
	default:
		f.Steps = append(f.Steps, b.limitFirst(s), b.thenByCause(s))
	}
	f.Steps = append(f.Steps, Detach(b.Client))
	if b.Static {
		f.Steps = append(f.Steps, Step{Text: b.staticNote()})
	}
}

// remedies is the page that has the code.
const remedies = "https://github.com/foghorn/foghorn/blob/main/docs/remedies.md"

// Detach is the remedy that works under every limit.
func Detach(k client.Kind) Step {
	step := Step{
		Text: "Or run the handler apart from the poll loop, and pause the partitions while it works. That cures it for good, at the price of a code change.",
		Link: remedies,
	}
	if k.Profile().Handler == client.Blocking {
		step.Text = "Or take the slow work out of " + k.Title() + ", whose polls always wait for it."
	}
	if heading := k.Profile().Remedy; heading != "" {
		step.Link += "#" + heading
	}
	return step
}

const (
	batchPrice = "The price is more polls and commits."
	limitPrice = "The price is slower rebalances, and a hang that stays hidden longer."
)

// enoughLimit returns a limit that ends the evictions, and what it is based on.
func (b Budget) enoughLimit() (limit time.Duration, basis string) {
	if safe := b.SafeLimit(); safe > b.Limit {
		return safe, "twice the batch time"
	}
	return Twice(2 * b.Limit), "a first guess, since the batch time has not shown yet"
}

// bothSettings is for an overrun that the batch size most likely explains, but not surely.
func (b Budget) bothSettings(s client.Spelling) Step {
	limit, basis := b.enoughLimit()
	return Step{
		Text: fmt.Sprintf("Lower the batch to %s, and raise the limit to %s, %s. The longer limit ends it whichever is the cause.%s",
			words.Count(b.SafeBatch(), "record"), words.Exact(limit), basis, b.scaling()),
		Paste: client.Lines(s.Batch.Records(b.SafeBatch()), s.Limit.Time(limit)),
	}
}

func (b Budget) limitFirst(s client.Spelling) Step {
	limit, basis := b.enoughLimit()
	text := fmt.Sprintf("Raise the limit to %s, %s.", words.Exact(limit), basis)
	if len(b.Causes) > 1 {
		text += " That ends it whichever is the cause."
	}
	return Step{Text: text + " " + limitPrice, Paste: s.Limit.Time(limit)}
}

func (b Budget) thenByCause(s client.Spelling) Step {
	switch b.Causes[0] {
	case SlowRecord:
		return Step{Text: "Then make that record faster, keep its retries and back-off within the limit, or set it aside. A smaller batch cannot help with one slow record."}
	case BatchCost:
		return Step{Text: "Then find the call that each batch makes, such as a bulk insert or a flush, and why it is slow. A smaller batch cannot help with that, and lowers the throughput."}
	}
	if b.Client.Profile().Limit == client.BreaksOff {
		return Step{Text: fmt.Sprintf("Then lower %s. %s breaks off to poll only between runs of records, and in calm traffic those runs grow long.", words.Code(s.Batch.Name), b.Client.Title())}
	}
	return b.smallerBatch(s)
}

// scaling says what a safe batch rests on, if that is not the pace.
func (b Budget) scaling() string {
	switch {
	case b.Record > 0:
		return ""
	case b.BatchAssumed:
		return fmt.Sprintf(" The size is scaled from the batch time, as if the batch is %s today; if not, cut it to %s of what it is.", words.Number(b.Batch), words.Percent(b.shareToKeep()))
	}
	return " The size is scaled from the batch time."
}

func (b Budget) smallerBatch(s client.Spelling) Step {
	name := words.Code(s.Batch.Name)
	switch safe := b.SafeBatch(); {
	case b.Client.Profile().BatchOnRequest && b.Batch == 1 && b.BatchAssumed:
		return Step{Text: "If it takes one record at a time, that record alone takes this long: make it faster, or set it aside. If it asks for several, as with `consume(500)`, ask for fewer."}
	case b.Client.Profile().Limit == client.OneRecord && b.Batch == 1:
		return Step{Text: "A smaller batch cannot help: " + b.Client.Title() + " polls for each record, so one record alone takes this long. Make that record faster, or set it aside."}
	case b.OneRecordOverruns():
		return Step{Text: "A smaller batch cannot help: one record alone takes this long. Make that record faster, or set it aside."}
	case safe > 0:
		text := fmt.Sprintf("Lower the batch to %s, which takes half of the limit. %s", words.Count(safe, "record"), batchPrice)
		return Step{Text: text + b.scaling(), Paste: s.Batch.Records(safe)}
	case b.PerRecord() > 0:
		return Step{Text: "Lower the batch to one record. Even that takes more than half of the limit, so raise the limit too.", Paste: s.Batch.Records(1)}
	case b.Pair > 0:
		return Step{Text: fmt.Sprintf("Cut %s to %s of what it is, so that two batches take half of the limit. %s", name, words.Percent(b.shareToKeep()), batchPrice)}
	case b.Took > 0:
		return Step{Text: fmt.Sprintf("Cut %s to %s of what it is, so that a batch takes half of the limit. This is scaled from the batch time. %s", name, words.Percent(b.shareToKeep()), batchPrice)}
	}
	return Step{Text: fmt.Sprintf("Lower %s. The batch time has not shown yet, so start with a quarter of what it is. %s", name, batchPrice)}
}

func (b Budget) shareToKeep() float64 {
	return max(math.Floor(float64(b.Limit)/2/float64(max(b.Took, b.Pair))*100)/100, 0.01)
}

func (b Budget) longerLimit(s client.Spelling) Step {
	safe := b.SafeLimit()
	if safe <= b.Limit {
		return Step{Text: fmt.Sprintf("Or raise %s to twice the slowest batch. %s", words.Code(s.Limit.Name), limitPrice)}
	}
	batch := "a full batch"
	if b.Pair > 0 {
		batch = "what the two batches took"
	} else if b.BatchAssumed && b.Batch > 1 && b.FullBatch() != b.Took {
		batch += ", if that is " + words.Count(b.Batch, "record")
	}
	return Step{Text: fmt.Sprintf("Or raise the limit to %s, twice %s. %s", words.Exact(safe), batch, limitPrice), Paste: s.Limit.Time(safe)}
}

func (b Budget) staticNote() string {
	session := "its session timeout"
	if b.Session > 0 {
		session += " of " + words.Duration(b.Session)
	}
	return "These members are static, which does not protect them. At the limit a static member keeps its partitions for " + session +
		", so the group may show no rebalance, but its commit is refused all the same."
}
