package offsetlog

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/source/rawlog"
)

const (
	longPoll       = 5 * time.Second
	requestTimeout = longPoll + 10*time.Second
	gatherPause    = 200 * time.Millisecond // between fetches, so that each brings more than one commit
	retryPause     = time.Second
	deniedPause    = 30 * time.Second

	deniedProblem = "this login may not read " + cluster.OffsetsTopic
)

// serve reads the partitions that one broker leads, until it leads none.
func (r *Reader) serve(ctx context.Context, broker int32) {
	for turn := 0; ctx.Err() == nil; turn++ {
		led := r.ledBy(broker)
		if len(led) == 0 {
			return
		}
		// A full fetch ends before its last partitions, so each takes a turn to be first.
		first := turn % len(led)
		pause, err := r.step(ctx, broker, append(led[first:], led[:first]...))
		if errors.Is(err, kerr.TopicAuthorizationFailed) {
			r.mu.Lock()
			r.problem, r.denied = deniedProblem, true
			r.mu.Unlock()
			pause = deniedPause
		} else if err != nil && pause > 0 {
			pause = retryPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// step does one round of reading, and says how long to rest before the next.
func (r *Reader) step(ctx context.Context, broker int32, led []*partition) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	placeErr := r.place(ctx, broker, led)

	r.mu.Lock()
	var wanted []kmsg.FetchRequestTopicPartition
	wait := longPoll
	for _, p := range led {
		if p.placed {
			wanted = append(wanted, rawlog.From(p.number, p.recent.next))
		}
		if !p.replayed || !p.recalled {
			wait = 0
		}
	}
	r.mu.Unlock()
	if len(wanted) == 0 {
		return retryPause, placeErr
	}

	fetched, err := r.log.Fetch(ctx, broker, wanted, wait)
	if err != nil {
		return retryPause, err
	}
	behind, err := r.takeRecent(led, wanted, fetched)
	if behind {
		return 0, err
	}
	pause, oldErr := r.readOld(ctx, broker, led)
	return pause, cmp.Or(err, placeErr, oldErr)
}

// takeRecent decodes a fetch, and reports whether more is ready to be read.
func (r *Reader) takeRecent(led []*partition, wanted []kmsg.FetchRequestTopicPartition, fetched rawlog.Fetched) (behind bool, err error) {
	now := time.Now()
	asked := make(map[int32]int64, len(wanted))
	for _, w := range wanted {
		asked[w.Partition] = w.FetchOffset
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var moved bool
	for _, p := range led {
		got := fetched[p.number]
		// The partition's last leader may have answered first.
		if got == nil || asked[p.number] != p.recent.next || p.shed() {
			continue
		}
		if got.ErrorCode == kerr.OffsetOutOfRange.Code {
			p.placed, p.mentions.all = false, now
		}
		if got.ErrorCode != 0 {
			err = kerr.ErrorForCode(got.ErrorCode)
			continue
		}
		r.problem, r.denied = "", false
		r.bytes += int64(len(got.RecordBatches))
		following := p.replayed && p.recent.next >= p.end && now.Sub(p.fetched) < staleAfter
		next, last := p.recent.decodeBatches(got.RecordBatches, p.recent.next, math.MaxInt64)
		if next > p.recent.next {
			moved = true
			p.recent.next, p.newest = next, last
			if p.since.IsZero() {
				p.since = last
			}
			if following && !last.IsZero() {
				r.skew.note(now, last)
			}
		}
		p.end, p.fetched, p.stalled = got.HighWatermark, now, false
		p.replayed = p.replayed || p.recent.next >= p.end
		behind = behind || p.recent.next < p.end
	}
	if behind && !moved {
		// Nothing came although there was room: compaction has emptied the rest.
		for _, p := range led {
			if got := fetched[p.number]; got != nil && got.ErrorCode == 0 {
				p.replayed = true
			}
		}
	}
	return behind && moved, err
}

// readOld reads one piece of one partition's old records, if the cap allows.
func (r *Reader) readOld(ctx context.Context, broker int32, led []*partition) (time.Duration, error) {
	p, from := r.nextOld(led)
	if p == nil {
		return gatherPause, nil
	}
	fetched, err := r.log.Fetch(ctx, broker, []kmsg.FetchRequestTopicPartition{rawlog.From(p.number, from)}, 0)
	got := fetched[p.number]
	if err != nil || got == nil {
		return retryPause, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case p.old.next != from || p.shed():
	case got.ErrorCode == kerr.OffsetOutOfRange.Code:
		p.old.next = max(got.LogStartOffset, from+1)
	case got.ErrorCode != 0:
		return retryPause, kerr.ErrorForCode(got.ErrorCode)
	default:
		p.old.next, _ = p.old.decodeBatches(got.RecordBatches, from, p.cut)
		if p.old.next == from {
			p.old.next = p.cut
		}
	}
	p.old.next = min(p.old.next, p.cut)
	p.recalled = p.old.next == p.cut

	size := len(got.RecordBatches)
	r.bytes += int64(size)
	if now := time.Now(); r.oldAfter.Before(now) {
		r.oldAfter = now
	}
	r.oldAfter = r.oldAfter.Add(time.Duration(size) * time.Second / time.Duration(r.opts.OldBytesPerSecond))
	return min(max(time.Until(r.oldAfter), time.Millisecond), gatherPause), nil
}

// nextOld picks a partition whose old records are still needed.
func (r *Reader) nextOld(led []*partition) (*partition, int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.oldAfter) {
		return nil, 0
	}
	for _, p := range led {
		if !p.placed || !p.replayed || p.recalled {
			continue
		}
		if r.opts.Sink.WantsOlder(p.number) {
			return p, p.old.next
		}
		p.recalled = true
	}
	return nil, 0
}

// place decides where to cut each partition that has not been read yet.
func (r *Reader) place(ctx context.Context, broker int32, led []*partition) error {
	var unplaced []*partition
	var numbers []int32
	r.mu.Lock()
	for _, p := range led {
		if !p.placed {
			unplaced, numbers = append(unplaced, p), append(numbers, p.number)
		}
	}
	r.mu.Unlock()
	if len(unplaced) == 0 {
		return nil
	}

	window := time.Now().Add(-RecentWindow)
	starts, err1 := r.log.Offsets(ctx, broker, numbers, rawlog.Earliest)
	recents, err2 := r.log.Offsets(ctx, broker, numbers, window.UnixMilli())
	ends, err3 := r.log.Offsets(ctx, broker, numbers, rawlog.Latest)

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range unplaced {
		start, ok1 := starts[p.number]
		recent, ok2 := recents[p.number]
		end, ok3 := ends[p.number]
		if p.placed || !ok1 || !ok2 || !ok3 {
			continue
		}
		p.placed, p.end = true, end
		if p.replayed { // the log was truncated under us: what was read must not be read twice
			p.recent.next = min(max(p.recent.next, start), end)
			continue
		}
		if recent < 0 {
			recent = end
		}
		p.start, p.cut, p.since = start, max(recent, start), window
		if end-start <= r.opts.WholeBelow {
			p.cut = start
		} else if end-p.cut > r.opts.MaxRecent {
			p.cut, p.since = end-r.opts.MaxRecent, time.Time{}
		}
		p.old.next, p.recent.next, p.recalled = start, p.cut, p.cut == start
	}
	return cmp.Or(err1, err2, err3)
}
