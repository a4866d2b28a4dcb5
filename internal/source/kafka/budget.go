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
// Most clusters leave room for them all. One whose groups of every type must be
// asked about leaves room for one, and they take turns.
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

// need takes the most requests that any broker was sent about the members and commits of its groups.
func (b *budget) need(aboutGroups int) {
	const always = 3 // metadata, the list of groups, and end offsets
	b.needed = min(always+aboutGroups, mostRequests-1)
}

// requestsFor counts those that it takes to ask about some groups.
func requestsFor(groups groupSet) int {
	described, fetched := make(map[cluster.GroupType]bool), make(map[bool]bool)
	for _, g := range groups {
		if g.State != "Empty" {
			described[g.Type] = true
		}
		fetched[g.Type == cluster.Share] = true // their offsets have a request of their own
	}
	return len(described) + len(fetched)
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
