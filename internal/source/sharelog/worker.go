package sharelog

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/source/rawlog"
)

const (
	longPoll       = 5 * time.Second
	requestTimeout = longPoll + 10*time.Second
	pollPause      = time.Second // between fetches, so that each brings more than one record
	deniedPause    = 30 * time.Second

	// mostBehind bounds the history that is read of a partition, and how far behind it may fall: some 15 MiB.
	mostBehind = 100_000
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
		more, err := r.step(ctx, broker, slices.Concat(led[first:], led[:first]))
		pause := pollPause
		switch {
		case errors.Is(err, kerr.TopicAuthorizationFailed):
			r.mu.Lock()
			r.counts.Denied = true
			r.mu.Unlock()
			pause = deniedPause
		case more:
			pause = 0
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// step fetches once, and reports whether more is ready to be read.
func (r *Reader) step(ctx context.Context, broker int32, led []*partition) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	placeErr := r.place(ctx, broker, led)

	var wanted []kmsg.FetchRequestTopicPartition
	var asked []*partition
	wait := longPoll
	r.mu.Lock()
	for _, p := range led {
		if p.placed {
			wanted, asked = append(wanted, rawlog.From(p.number, p.next)), append(asked, p)
		}
		if p.atEnd.IsZero() {
			wait = 0 // an empty partition must not hold up the end of the replay
		}
	}
	r.mu.Unlock()
	if len(wanted) == 0 {
		return false, placeErr
	}
	fetched, err := r.log.Fetch(ctx, broker, wanted, wait)
	if err != nil {
		return false, err
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	for i, p := range asked {
		got := fetched[p.number]
		switch {
		case got == nil, p.next != wanted[i].FetchOffset: // its last leader may have answered first
		case got.ErrorCode == kerr.OffsetOutOfRange.Code: // brokers trim the topic every few minutes
			p.placed = false
		case got.ErrorCode != 0:
			err = kerr.ErrorForCode(got.ErrorCode)
		default:
			more = r.take(p, got) || more
		}
	}
	return more, cmp.Or(err, placeErr)
}

// take decodes one partition's part of a fetch, and reports whether more is ready to be read.
func (r *Reader) take(p *partition, got *kmsg.FetchResponseTopicPartition) (more bool) {
	next, _, damaged := rawlog.Walk(got.RecordBatches, p.next, math.MaxInt64, r.takeRecord)
	r.counts.Denied = false
	r.counts.Damaged += damaged
	if next >= got.HighWatermark {
		p.next, p.atEnd = next, time.Now()
		return false
	}
	moved := next > p.next
	r.moveTo(p, next, got.HighWatermark)
	return moved
}

// moveTo sets where a partition is read next. What is too far behind its end is passed over.
func (r *Reader) moveTo(p *partition, next, end int64) {
	p.next = max(next, end-mostBehind)
	r.counts.Skipped += p.next - next
}

func (r *Reader) takeRecord(record *rawlog.Record) {
	r.counts.Records++
	state, topic, err := decode(record)
	if err != nil {
		r.counts.Damaged++
	}
	// A topic without a name here is deleted, or not watched.
	if state != nil && r.names[topic] != "" {
		state.Topic = r.names[topic]
		r.emit(state)
	}
}

// place finds where to read the partitions that are new, or that have been cut.
func (r *Reader) place(ctx context.Context, broker int32, led []*partition) error {
	var numbers []int32
	r.mu.Lock()
	for _, p := range led {
		if !p.placed {
			numbers = append(numbers, p.number)
		}
	}
	r.mu.Unlock()
	if len(numbers) == 0 {
		return nil
	}
	starts, startErr := r.log.Offsets(ctx, broker, numbers, rawlog.Earliest)
	ends, endErr := r.log.Offsets(ctx, broker, numbers, rawlog.Latest)

	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range led {
		start, hasStart := starts[p.number]
		end, hasEnd := ends[p.number]
		if hasStart && hasEnd && !p.placed {
			p.placed = true
			r.moveTo(p, min(max(p.next, start), end), end)
		}
	}
	return cmp.Or(startErr, endErr)
}
