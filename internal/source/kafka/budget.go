package kafka

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// mostRequests is what each refresh after the first may send to one broker.
const mostRequests = 10

// An extra is a request that a refresh can do without, since its last answer will serve.
type extra uint8

const (
	starts extra = iota
	stables
	disks
	configs
	shareConfigs
	localStarts
	brokerConfigs
	topicRights
	groupRights
	producers
	transactions
	fenced
	quorum
	moves
	newest
	stamps
)

// A budget shares out among extras the requests that are not needed for lag.
// Most clusters leave room for them all. One with every type of group leaves
// room for one, and they take turns.
type budget struct {
	first         bool // there is no last answer yet, and a check has no next refresh
	needed, spent int
	waiting       []extra // refused, with the longest wait first
	asked         []extra // in this refresh
}

// begin starts a refresh, which is taken to need as many requests as the last.
func (b *budget) begin() {
	b.waiting = slices.DeleteFunc(b.waiting, func(c extra) bool { return !slices.Contains(b.asked, c) })
	b.spent, b.asked = 0, nil
}

// need counts the requests that a snapshot cannot do without.
func (b *budget) need(s *cluster.Snapshot) {
	const always = 4 // metadata, the list of groups, their commits, and end offsets
	described, extra := make(map[cluster.GroupType]bool), 0
	for i := range s.Groups {
		g := &s.Groups[i]
		if g.State != "Empty" {
			described[g.Type] = true
		}
		if g.Type == cluster.Share {
			extra = 1 // their offsets have a request of their own
		}
	}
	b.needed = min(always+len(described)+extra, mostRequests-1)
}

// allows reports whether an extra may send a request to each broker now.
func (b *budget) allows(c extra) bool {
	if b.first {
		return true
	}
	b.asked = append(b.asked, c)
	if !slices.Contains(b.waiting, c) {
		b.waiting = append(b.waiting, c)
	}
	place := slices.Index(b.waiting, c)
	if b.needed+b.spent+place >= mostRequests {
		return false
	}
	b.spent, b.waiting = b.spent+1, slices.Delete(b.waiting, place, place+1)
	return true
}

// MayAskForStamps reports whether the refresh that Sample began has room for a call of Stamps.
func (c *Client) MayAskForStamps() bool { return c.budget.allows(stamps) }
