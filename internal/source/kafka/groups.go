package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// groupSet is the groups that one broker coordinates.
type groupSet map[string]*cluster.Group

func (s groupSet) names(wanted func(*cluster.Group) bool) (names []string) {
	for name, g := range s {
		if wanted(g) {
			names = append(names, name)
		}
	}
	return names
}

// readGroups asks each broker about the groups that it lists. Those are the
// ones that it coordinates, so no coordinator has to be looked up. It returns
// those that the next sample may carry over.
func (r *round) readGroups(ctx context.Context) carried {
	sets := r.listAllGroups(ctx)
	r.shedGroups(sets)
	for _, groups := range sets {
		r.listed += len(groups)
	}
	briefing := r.takeNews(ctx)
	done := r.carryOverGroups(briefing, sets)
	unlisted := r.askAfterUnlisted(sets)
	unsure, requests := make(map[int32]groupSet), 0
	for broker, groups := range sets {
		unsure[broker] = make(groupSet)
		for name, g := range groups {
			if !done[g] {
				unsure[broker][name] = g
			}
		}
		requests = max(requests, requestsFor(unsure[broker]))
	}
	r.budget.need(requests + min(len(r.logEnds), 1))
	r.each(ctx, func(ctx context.Context, broker int32) error {
		if err := r.describe(ctx, broker, unsure[broker]); err != nil {
			return err
		}
		return r.readOffsets(ctx, broker, unsure[broker])
	})
	for broker, groups := range sets {
		for _, g := range groups {
			if r.failures[broker] != nil {
				g.Problem = noAnswer
			}
		}
	}
	settled := r.settleUnlisted(unlisted, sets)
	r.shedGroups(sets)
	r.Groups = inOrder(settled, sets)
	return r.settleCarried(briefing)
}

// inOrder returns all of these groups by name, and each once.
func inOrder(unlisted []cluster.Group, sets map[int32]groupSet) []cluster.Group {
	var all []*cluster.Group // they are too large to sort in place
	for i := range unlisted {
		all = append(all, &unlisted[i])
	}
	for _, groups := range sets {
		for _, g := range groups {
			if g.State == "Dead" { // since it was listed; the next sample shows whether it is gone
				g.Problem = cmp.Or(g.Problem, justDeleted)
			}
			all = append(all, g)
		}
	}
	// While a group moves, two brokers may list it, and only one knows it.
	slices.SortFunc(all, func(a, b *cluster.Group) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Problem, b.Problem))
	})
	all = slices.CompactFunc(all, func(a, b *cluster.Group) bool { return a.Name == b.Name })
	ordered := slices.Grow([]cluster.Group(nil), len(all))
	for _, g := range all {
		ordered = append(ordered, *g)
	}
	return ordered
}

// Why a group's members or commits are unknown.
const (
	noAnswer    = "its coordinator did not answer"
	changing    = "its coordinator is changing"
	justDeleted = "it has just been deleted, or changed its protocol"
	groupDenied = "this login may not describe it"
)

// fail marks a group that its coordinator refused to tell about.
func (r *round) fail(g *cluster.Group, code int16) bool {
	if g == nil {
		return true
	}
	switch err := kerr.TypedErrorForCode(code); {
	case code == 0:
		return false
	case g.Problem != "":
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		g.Problem = groupDenied
		r.denyGroups(g.Name)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		g.Problem = "this login may not describe a topic that it reads"
		r.denyTopics()
	case errors.Is(err, kerr.GroupIDNotFound):
		g.Problem = justDeleted
	case err.Retriable:
		g.Problem = changing
	default:
		g.Problem = "its coordinator answered " + err.Message
	}
	return true
}
