package state

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/judge/eviction"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Bounds on the memory of groups that no longer exist. One may come back, as after a deletion.
const (
	keepGone = 30 * 24 * time.Hour
	maxGone  = 1000
)

// Memory returns what is saved of one group.
func (f *File) Memory(cluster, group string) (memory judge.Memory, found bool) {
	// A failure shows at the next save.
	_ = f.read(clusterBucket(cluster), func(b *bbolt.Bucket) {
		var stored storedGroup
		var first firstFormatGroup
		var evictions eviction.Memory
		switch key := keyOf(group); {
		case get(b, groupsBucket, key, &stored):
			memory, found = stored.memory(), true
			if get(b, evictionsBucket, key, &evictions) {
				memory.Evictions = &evictions
			}
		case get(b, firstFormatBucket, key, &first):
			memory, found = first.memory(), true
		}
	})
	return memory, found
}

func get(parent *bbolt.Bucket, bucket string, key []byte, value any) bool {
	b := parent.Bucket([]byte(bucket))
	return b != nil && json.Unmarshal(b.Get(key), value) == nil
}

func (b buckets) putMemory(group string, m judge.Memory, now time.Time) error {
	key := keyOf(group)
	errs := []error{put(b.groups, key, storeGroup(group, m, now)), b.firstFormat.Delete(key)}
	if m.Evictions != nil {
		errs = append(errs, put(b.evictions, key, m.Evictions))
	}
	return errors.Join(errs...)
}

// Prune forgets groups that no longer exist: all but the latest, and those after a month.
func (f *File) Prune(name string, existing []cluster.Group, now time.Time) error {
	exists := make(map[string]bool, len(existing))
	for i := range existing {
		exists[string(keyOf(existing[i].Name))] = true
	}
	return f.withCluster(name, func(b buckets) error {
		gone := slices.Concat(goneFrom(b.groups, exists), goneFrom(b.firstFormat, exists))
		slices.SortFunc(gone, func(x, y goneGroup) int { return y.Saved.Compare(x.Saved) })
		var errs []error
		for i, g := range gone {
			if i >= maxGone || now.Sub(g.Saved) > keepGone {
				errs = append(errs, b.groups.Delete(g.key), b.evictions.Delete(g.key), b.firstFormat.Delete(g.key))
			}
		}
		return errors.Join(errs...)
	})
}

type goneGroup struct {
	Saved time.Time `json:"saved"`
	key   []byte
}

func goneFrom(b *bbolt.Bucket, exists map[string]bool) (gone []goneGroup) {
	cursor := b.Cursor()
	for key, value := cursor.First(); key != nil; key, value = cursor.Next() {
		var g goneGroup
		if !exists[string(key)] && json.Unmarshal(value, &g) == nil {
			g.key = slices.Clone(key)
			gone = append(gone, g)
		}
	}
	return gone
}
