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
	retryPause     = time.Second
	deniedPause    = 30 * time.Second

	deniedProblem = "this login may not read " + cluster.OffsetsTopic
)

// serve reads the partitions that one broker leads, until it leads none.
func (r *Reader) serve(ctx context.Context, broker int32, woken <-chan struct{}) {
	var fetches gatherer
	for turn := 0; ctx.Err() == nil; turn++ {
		led := r.ledBy(broker)
		if len(led) == 0 {
			return
		}
		// A full fetch ends before its last partitions, so each takes a turn to be first.
		first := turn % len(led)
		pause, err := r.step(ctx, broker, append(led[first:], led[:first]...), &fetches)
		if r.noteDenial(err) {
			pause = deniedPause
		} else if err != nil && pause > 0 {
			pause = retryPause
		}
		cutShort := woken
		if err != nil {
			cutShort = nil
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-cutShort:
		}
	}
}

// noteDenial reports whether the login may not read the topic.
func (r *Reader) noteDenial(err error) bool {
	if !errors.Is(err, kerr.TopicAuthorizationFailed) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problem, r.denied = deniedProblem, true
	return true
}

// step does one round of reading, and says how long to rest before the next.
func (r *Reader) step(ctx context.Context, broker int32, led []*partition, fetches *gatherer) (time.Duration, error) {
	placeErr := r.place(ctx, broker, led)
	helped := r.callHelpers(ctx, broker, led)

	r.mu.Lock()
	var own []*partition
	wait := longPoll
	for _, p := range led {
		if p.placed && (p.replayed || !helped) {
			own = append(own, p)
		}
		if !p.replayed || !p.recalled {
			wait = 0
		}
	}
	r.mu.Unlock()
	if len(own) == 0 {
		return retryPause, placeErr
	}

	began := time.Now()
	behind, bytes, err := r.readRecent(ctx, broker, own, wait, r.log)
	switch busy := fetches.busy(began, time.Now(), bytes); {
	case behind:
		return 0, err
	case busy && wait == longPoll && err == nil && placeErr == nil:
		return fetches.pause(), nil
	}
	pause, oldErr := r.readOld(ctx, broker, led)
	return pause, cmp.Or(err, placeErr, oldErr)
}

// readRecent makes one fetch, and reports whether more is ready to be read.
func (r *Reader) readRecent(ctx context.Context, broker int32, partitions []*partition, wait time.Duration, log rawlog.Topic) (behind bool, bytes int, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	wanted := make([]kmsg.FetchRequestTopicPartition, len(partitions))
	r.mu.Lock()
	for i, p := range partitions {
		wanted[i] = rawlog.From(p.number, p.recent.next)
	}
	r.mu.Unlock()
	fetched, err := log.Fetch(ctx, broker, wanted, wait)
	if err != nil {
		return false, 0, err
	}
	for _, got := range fetched {
		bytes += len(got.RecordBatches)
	}
	behind, err = r.takeRecent(partitions, wanted, fetched)
	return behind, bytes, err
}

// takeRecent decodes a fetch, and reports whether more is ready to be read.
func (r *Reader) takeRecent(led []*partition, wanted []kmsg.FetchRequestTopicPartition, fetched rawlog.Fetched) (behind bool, err error) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.fetched)
	r.fetched = make(chan struct{})
	var moved bool
	for i, p := range led {
		got := fetched[p.number]
		// The partition's last leader may have answered first.
		if got == nil || wanted[i].FetchOffset != p.recent.next || p.shed() {
			continue
		}
		if got.ErrorCode == kerr.OffsetOutOfRange.Code {
			p.placed, p.journalled = false, false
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
		return r.oldPause(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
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

// oldPause returns how long to rest, if that is until the cap allows the next read.
func (r *Reader) oldPause() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if left := time.Until(r.oldAfter); left > 0 {
		return min(left, gatherPause)
	}
	return gatherPause
}

// nextOld picks a partition whose old records are still needed.
func (r *Reader) nextOld(led []*partition) (*partition, int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Now().Before(r.oldAfter) {
		return nil, 0
	}
	for _, p := range led {
		if !p.placed || !p.replayed || p.recalled || p.deep != nil {
			continue
		}
		if r.opts.Sink.WantsOlder(p.number) {
			return p, p.old.next
		}
		p.recalled = true
	}
	return nil, 0
}
