package rules

import (
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	// lockShare is how much of the lock a batch is to take. A fetch that is on its
	// way locks a second batch while the first is handled, and the rest is margin.
	lockShare = 3

	shareBatch  = 500         // the default of max.poll.records
	usualLock   = time.Minute // the default of group.share.max.record.lock.duration.ms
	longestLock = time.Hour   // the most that it can be set to
	lockStep    = 5 * time.Second
)

// fitLock adds the steps that make batches end within their lock. cycle is the
// time between two expiries, which no one record of a lone member can exceed.
func (g *Group) fitLock(f *finding.Finding, perRecord cluster.Maybe[time.Duration], cycle time.Duration) {
	lock := g.Deliveries.Lock.Value
	batch := min(int(lock/lockShare/max(perRecord.Value, time.Millisecond)), shareBatch/lockShare)
	if !perRecord.Known {
		batch = min(batch, 1) // nothing larger is sure to fit
	}
	slowest := max(perRecord.Value, cycle)
	longer := min((2*slowest + lockStep - 1).Truncate(lockStep), longestLock)
	if slowest+2*lockStep <= usualLock { // spare the brokers a restart
		longer = min(longer, usualLock)
	}
	f.Facts.SafeMaxPollRecords = roundBatch(batch)

	const consumers = "This needs clients of Kafka 4.2 or later: without `record_limit`, a poll can bring more than `max.poll.records`."
	smaller := fmt.Sprintf("share.acquire.mode=record_limit\nmax.poll.records=%d", f.Facts.SafeMaxPollRecords)
	lengthen := g.lengthenLock(longer)
	switch {
	case longer <= lock: // it has been lengthened since
		f.Steps = append(f.Steps, finding.Step{Text: "Give the consumers these settings, and restart them. " + consumers, Paste: smaller})
	case batch == 0 || longer <= usualLock:
		// One slow record and a large batch look alike, and the two together cure either.
		f.Steps = append(f.Steps, finding.Step{
			Text:  fmt.Sprintf("Lengthen the lock to %s, and restart the consumers with batches of %s. %s", words.Exact(longer), words.Number(f.Facts.SafeMaxPollRecords), consumers),
			Paste: lengthen + "\n# In the consumers' settings:\n" + smaller,
		})
	default:
		text := "Give the consumers these settings, and restart them. "
		if perRecord.Known {
			takes := time.Duration(f.Facts.SafeMaxPollRecords) * perRecord.Value
			text += fmt.Sprintf("A batch then takes about %s of its %s. ", words.Duration(takes), words.Exact(lock))
		}
		f.Steps = append(f.Steps,
			finding.Step{Text: text + consumers, Paste: smaller},
			finding.Step{Text: "If one record alone outlasts the lock, or the clients are older, lengthen the lock.", Paste: lengthen})
	}
	f.Steps = append(f.Steps, finding.Step{Text: "Where a record's time has no bound, have the handler renew its lock: acknowledge it with `RENEW` at each poll, from Kafka 4.2."})
}

// roundBatch rounds down to one significant digit, since the estimate behind it has little more.
func roundBatch(records int) int {
	unit := 1
	for records/unit >= 10 {
		unit *= 10
	}
	return max(records/unit*unit, 1)
}

func (g *Group) lengthenLock(lock time.Duration) string {
	command := "# Once, for the group:\n" + g.configureGroup(fmt.Sprint("share.record.lock.duration.ms=", lock.Milliseconds()))
	if lock <= usualLock {
		return command
	}
	return fmt.Sprintf("# First in each broker's settings, with a restart, unless it is as high already:\ngroup.share.max.record.lock.duration.ms=%d\n%s", lock.Milliseconds(), command)
}
