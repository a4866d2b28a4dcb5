package alert

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// continues reports whether r is an earlier receiver with other settings. A new address may be only
// a renewed secret. A new routing key may be another service, and to the same one a repeat pages nobody.
func (r *Receiver) continues(old *Receiver) bool {
	return r.Name == old.Name && r.Kind == old.Kind && r.RoutingKey == old.RoutingKey
}

func (r *Receiver) sameAddress(other *Receiver) bool {
	return r.Kind == other.Kind && r.URL == other.URL && r.RoutingKey == other.RoutingKey && slices.Equal(r.Mail.To, other.Mail.To)
}

// handOver passes what the receivers that have gone were told to those that have come in their
// place, since a change of `teams` alone gives one a new name. None of them may be running.
func (s *Sender) handOver(gone, come, all Receivers) {
	told := make(map[string][]finding.Finding)
	for _, old := range gone {
		heirs := slices.DeleteFunc(slices.Clone(come), func(r *Receiver) bool { return !r.sameAddress(old) })
		nameTaken := slices.ContainsFunc(come, func(r *Receiver) bool { return r.Name == old.Name })
		if _, listed := told[old.Name]; !listed && (nameTaken || len(heirs) > 0) {
			told[old.Name] = nil
		}
		if len(heirs) == 0 {
			continue
		}
		open, _ := s.State.Told(old.Name) // the board reports a bad file; the cost here is a repeat
		for _, f := range open {
			// One that no heir takes must still be called clear.
			heir := heirs[max(0, slices.IndexFunc(heirs, func(r *Receiver) bool { return all.Takes(r, &f) }))]
			told[heir.Name] = append(told[heir.Name], f)
		}
	}
	for name, open := range told {
		_ = s.State.Tell(name, open)
	}
}
