package state

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"time"

	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/judge/pace"
	"github.com/foghorn/foghorn/internal/model/finding"
)

// Bounds on what is kept of one cluster.
const (
	MaxPast  = 1000
	keepPace = 30 * 24 * time.Hour
)

// Saved is what an earlier run left of one cluster.
type Saved struct {
	Alive time.Time // when that run last wrote
	Open  []finding.Finding
	Past  []Past // oldest first
	Pace  map[string]pace.Memory
}

// A Change is what has happened to one cluster since the last.
type Change struct {
	Opened  []finding.Finding // or changed
	Cleared []Past
	Pace    map[string]pace.Memory
}

type buckets struct{ cluster, open, past, pace *bbolt.Bucket }

func (f *File) withCluster(name string, change func(buckets) error) error {
	return f.within("cluster/"+name, func(cluster *bbolt.Bucket) error {
		open, err1 := cluster.CreateBucketIfNotExists([]byte("open"))
		past, err2 := cluster.CreateBucketIfNotExists([]byte("past"))
		pace, err3 := cluster.CreateBucketIfNotExists([]byte("pace"))
		if err := errors.Join(err1, err2, err3); err != nil {
			return err
		}
		return change(buckets{cluster, open, past, pace})
	})
}

// each decodes a bucket's values. One that does not decode is passed over, and left as it is.
func each[T any](b *bbolt.Bucket, take func(T)) error {
	return b.ForEach(func(_, value []byte) error {
		var v T
		if json.Unmarshal(value, &v) == nil {
			take(v)
		}
		return nil
	})
}

// Load returns what is saved of a cluster.
func (f *File) Load(cluster string) (Saved, error) {
	s := Saved{Pace: make(map[string]pace.Memory)}
	err := f.withCluster(cluster, func(b buckets) error {
		_ = json.Unmarshal(b.cluster.Get([]byte("alive")), &s.Alive) // absent on the first run
		return errors.Join(
			each(b.open, func(f finding.Finding) { s.Open = append(s.Open, f) }),
			each(b.past, func(p Past) { s.Past = append(s.Past, p) }),
			each(b.pace, func(p storedPace) { s.Pace[p.Group] = p.memory() }),
		)
	})
	return s, err
}

// Save stores a change, whole or not at all.
func (f *File) Save(cluster string, c Change, now time.Time) error {
	return f.withCluster(cluster, func(b buckets) error {
		errs := []error{put(b.cluster, []byte("alive"), now)}
		for i, p := range c.Cleared {
			errs = append(errs, b.open.Delete(findingKey(p.Key())))
			if len(c.Cleared)-i > MaxPast {
				continue
			}
			number, err := b.past.NextSequence()
			errs = append(errs, err, put(b.past, binary.BigEndian.AppendUint64(nil, number), p))
			if number > MaxPast {
				errs = append(errs, b.past.Delete(binary.BigEndian.AppendUint64(nil, number-MaxPast)))
			}
		}
		for _, opened := range c.Opened {
			errs = append(errs, put(b.open, findingKey(opened.Key()), opened))
		}
		for group, memory := range c.Pace {
			errs = append(errs, put(b.pace, keyOf(group), storePace(group, memory, now)))
		}
		return errors.Join(errs...)
	})
}

// Prune forgets the pace of groups that no longer exist, a month after it was last saved.
func (f *File) Prune(cluster string, exists func(group string) bool, now time.Time) error {
	return f.withCluster(cluster, func(b buckets) error {
		var gone []string
		errs := []error{each(b.pace, func(p storedPace) {
			if !exists(p.Group) && now.Sub(p.Saved) > keepPace {
				gone = append(gone, p.Group)
			}
		})}
		for _, group := range gone {
			errs = append(errs, b.pace.Delete(keyOf(group)))
		}
		return errors.Join(errs...)
	})
}
