package state

import (
	"encoding/json"
	"errors"

	"go.etcd.io/bbolt"

	"github.com/foghorn/foghorn/internal/model/silence"
)

// Silences returns those that are stored.
func (f *File) Silences() (all []silence.Silence, err error) {
	err = f.within("silences", func(b *bbolt.Bucket) error {
		return b.ForEach(func(_, stored []byte) error {
			all = append(all, silence.Silence{})
			return json.Unmarshal(stored, &all[len(all)-1])
		})
	})
	return all, err
}

// PutSilence stores one, and deletes some others by their ids.
func (f *File) PutSilence(s silence.Silence, dropped []string) error {
	return f.within("silences", func(b *bbolt.Bucket) error {
		errs := []error{put(b, []byte(s.ID), s)}
		for _, id := range dropped {
			errs = append(errs, b.Delete([]byte(id)))
		}
		return errors.Join(errs...)
	})
}
