package capture

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// validate holds an observation to what the live sources guarantee, since the
// judge relies on it and a file may have been edited.
func validate(o *cluster.Observation) error {
	switch {
	case o.Snapshot != nil:
		return validateSnapshot(o.Snapshot)
	case o.Event != nil, o.Older != nil:
		return validateEvent(cmp.Or(o.Event, o.Older))
	case o.Share != nil && slices.ContainsFunc(o.Share.Ranges, func(r cluster.ShareRange) bool { return !r.Valid() }):
		return errors.New("a share group's range of offsets is impossible")
	case o.Connect != nil && !slices.IsSortedFunc(o.Connect.Connectors, func(a, b cluster.Connector) int { return cmp.Compare(a.Name, b.Name) }):
		return errors.New("connectors are not in order")
	case *o == cluster.Observation{}:
		return errors.New("it holds no observation")
	}
	return nil
}

func validateSnapshot(s *cluster.Snapshot) error {
	if s.Time.IsZero() {
		return errors.New("a snapshot has no time")
	}
	if !slices.IsSortedFunc(s.Topics, func(a, b cluster.Topic) int { return cmp.Compare(a.Name, b.Name) }) {
		return errors.New("topics are not in order")
	}
	if !slices.IsSortedFunc(s.Groups, func(a, b cluster.Group) int { return cmp.Compare(a.Name, b.Name) }) {
		return errors.New("groups are not in order")
	}
	if slices.ContainsFunc(s.Groups, func(g cluster.Group) bool { return g.LogPartition < 0 }) {
		return errors.New("a group's log_partition is negative")
	}
	return nil
}

func validateEvent(e *cluster.Event) error {
	switch e.Kind {
	case cluster.Committed, cluster.OffsetsDeleted, cluster.Generation, cluster.GroupDeleted, cluster.Undecoded:
		return nil
	case cluster.MemberJoined, cluster.MemberAssigned, cluster.MemberLeft:
		if len(e.Members) != 1 {
			return fmt.Errorf("a %s event must have one member", e.Kind)
		}
		return nil
	}
	return fmt.Errorf("%q is no kind of event", e.Kind)
}
