package demo

import (
	"bytes"
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// A producer writes one topic's traffic.
type producer struct {
	topic  topic
	client *kgo.Client
	bursts chan chan error

	// The rest belongs to run.
	random    *rand.Rand
	filler    []byte
	partition int32   // the next to be written
	owed      float64 // the fraction of a record left over from the last send
}

func newProducer(c *cluster, t topic) (*producer, error) {
	client, err := c.connect(t.producer,
		kgo.DefaultProduceTopic(t.name),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), // the filler would shrink to nothing
		kgo.ManualFlushing(),                              // a burst must land whole to fill a poll
	)
	if err != nil {
		return nil, err
	}
	return &producer{
		topic:  t,
		client: client,
		bursts: make(chan chan error),
		random: seeded(t.name),
		filler: bytes.Repeat([]byte{'.'}, 2*t.bytes),
	}, nil
}

// seeded returns a source that gives a name the same luck in every run.
func seeded(name string) *rand.Rand { return rand.New(rand.NewPCG(uint64(javaHash(name)), 0)) }

// run produces until ctx ends.
func (p *producer) run(ctx context.Context) {
	defer p.client.Close()
	start := time.Now()
	due := time.NewTimer(0)
	for {
		select {
		case <-due.C:
			if p.topic.dies > 0 && time.Since(start) >= p.topic.dies {
				return
			}
			records, pause := p.next(time.Since(start))
			due.Reset(pause)
			_ = p.send(ctx, records) // the client retries until ctx ends
		case done := <-p.bursts:
			done <- p.send(ctx, burstRecords)
		case <-ctx.Done():
			return
		}
	}
}

// next returns how many records to send now, and how long to pause afterwards.
func (p *producer) next(age time.Duration) (records int, pause time.Duration) {
	if p.topic.swell == 0 {
		clump := p.topic.clump
		seconds := (0.25 + 1.5*p.random.Float64()) * float64(clump) / p.topic.rate
		return clump/2 + p.random.IntN(clump+1), time.Duration(seconds * float64(time.Second))
	}
	// Two waves whose periods do not divide, so that a chart does not repeat.
	phase := 2 * math.Pi * age.Seconds() / p.topic.swell.Seconds()
	rate := p.topic.rate * (1 + 0.2*math.Sin(phase) + 0.08*math.Sin(phase*math.E))
	pause = time.Duration(250+p.random.IntN(300)) * time.Millisecond
	whole, rest := math.Modf(p.owed + rate*pause.Seconds())
	p.owed = rest
	return int(whole), pause
}

// send writes records as one batch, to each partition in turn.
func (p *producer) send(ctx context.Context, records int) error {
	var result kgo.FirstErrPromise
	for range records {
		size := p.topic.bytes/2 + p.random.IntN(p.topic.bytes+1)
		p.client.Produce(ctx, &kgo.Record{Partition: p.partition, Value: p.filler[:size]}, result.Promise())
	}
	p.partition = (p.partition + 1) % p.topic.partitions
	if err := p.client.Flush(ctx); err != nil {
		return err
	}
	return result.Err()
}

// burst has run send a burst, and waits until it has landed.
func (p *producer) burst(ctx context.Context) error {
	done := make(chan error, 1)
	select {
	case p.bursts <- done:
		return <-done
	case <-ctx.Done():
		return errClosed
	}
}
