package delivery

import (
	"cmp"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Kafka's defaults, for a group whose settings cannot be read.
const (
	defaultLock  = 30 * time.Second // group.share.record.lock.duration.ms
	shortestLock = 15 * time.Second // group.share.min.record.lock.duration.ms
	defaultLimit = 5                // group.share.delivery.count.limit
)

// writeJitter is how much later than its cause a change may be written. The lab shows tens of milliseconds.
const writeJitter = time.Second

// terms are what a group's deliveries are judged by.
type terms struct {
	lock  time.Duration // the least that it can be
	limit int
	// limitGuessed says that the limit may be lower.
	limitGuessed bool
}

func (l *Ledger) terms(s cluster.ShareSettings) terms {
	// A record that came back had a delivery left.
	learned := max(defaultLimit, l.state.MostReturns+1)
	return terms{lock: cmp.Or(s.Lock, shortestLock), limit: cmp.Or(s.DeliveryLimit, learned), limitGuessed: s.DeliveryLimit == 0}
}

// lockFits reports whether a lock can have run out within that time.
func (t terms) lockFits(gap time.Duration) bool { return gap >= t.lock-min(writeJitter, t.lock/10) }

// lastChance reports whether a record that has failed that often has at most one delivery left.
func (t terms) lastChance(deliveries int) bool {
	const retries = 2 // that a handler may make on purpose, whatever the limit
	return deliveries > retries && deliveries >= t.limit-1
}
