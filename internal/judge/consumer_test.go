package judge_test

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// An app is one release of a consumer.
type app struct {
	clientID string
	commits  string // "poll", "record", "auto" (inside poll), "flush" (as Connect does) or "background"
	limit    time.Duration
	batch    int
	record   time.Duration
	members  int
	latest   bool // auto.offset.reset

	// handler says what becomes of a slow one. It is "" (evicted), "detached", "unlimited"
	// (dropped only by a rebalance), "starving" (of heartbeats) or "transactional".
	handler string
	cost    time.Duration // of each batch
	every   time.Duration // the period of its timer, if not the usual one
}

const (
	session     = 45 * time.Second
	transaction = 10 * time.Second
)

// A process is one running consumer.
type process struct {
	app
	w    *world
	host string
	id   string

	assigned  []int
	positions map[int]int64
	handled   map[int]bool
	polls     int
	busy      bool // with a batch
	paused    bool
	dead      bool
	stopped   bool
	polledAt  time.Time
	commitAt  time.Time // when its timer is next due
}

// deploy starts a release's members, each on a new host.
func (w *world) deploy() {
	for range w.app.members {
		w.launch(fmt.Sprint("10.0.0.", w.ids+1))
	}
}

func (w *world) launch(host string) {
	p := &process{app: w.app, w: w, host: host, handled: make(map[int]bool)}
	w.processes = append(w.processes, p)
	w.join(p)
	if period := p.timer(); period > 0 {
		p.commitAt = w.now.Add(period)
		w.after(period, p.tick)
	}
}

// stop shuts every process down cleanly. A batch in hand is dropped.
func (w *world) stop() {
	for _, p := range slices.Clone(w.processes) {
		p.stop()
	}
}

func (p *process) stop() {
	if !p.busy && !p.dead {
		p.commitIfTimed()
	}
	p.stopped = true
	p.w.processes = slices.DeleteFunc(p.w.processes, func(other *process) bool { return other == p })
	p.w.leave(p)
}

// kill ends a process without a word, so that it stays in the group for its session.
func (p *process) kill() {
	p.dead = true
	p.w.processes = slices.DeleteFunc(p.w.processes, func(other *process) bool { return other == p })
	p.w.after(session-p.w.about(1500*time.Millisecond, 0.99), p.stop)
}

func (p *process) gone() bool { return p.dead || p.stopped }

func (p *process) describe() cluster.Member {
	m := cluster.Member{ID: p.id, ClientID: p.clientID, Host: p.host, Topics: []string{"orders"}, RebalanceTimeout: p.limit}
	if !p.w.newProtocol {
		m.SessionTimeout = session
	}
	for _, n := range p.assigned {
		m.Assigned = append(m.Assigned, orders(n))
	}
	return m
}

// take gives it every nth partition, to read from the commit.
func (p *process) take(index, of int) {
	p.assigned, p.positions = nil, make(map[int]int64)
	for n := index; n < len(p.w.logs); n += of {
		p.assigned, p.positions[n] = append(p.assigned, n), max(p.w.commits[n], p.w.starts[n])
		if p.w.commits[n] < 0 && p.latest {
			p.positions[n] = int64(len(p.w.logs[n]))
		}
	}
}

func (p *process) timer() time.Duration {
	if p.every > 0 {
		return p.every
	}
	return map[string]time.Duration{"auto": 5 * time.Second, "background": 5 * time.Second, "flush": time.Minute}[p.commits]
}

func (p *process) tick() {
	if p.gone() {
		return
	}
	if !p.busy || p.commits == "background" {
		p.commitIfDue()
	}
	p.w.after(max(p.commitAt.Sub(p.w.now), time.Second), p.tick)
}

func (p *process) commitIfDue() {
	if p.timer() > 0 && !p.w.now.Before(p.commitAt) {
		p.commitIfTimed()
		p.commitAt = p.w.now.Add(p.timer())
	}
}

func (p *process) commitIfTimed() {
	if p.timer() > 0 {
		p.commit()
	}
}

// commit sends its positions. Java sends them all, and the others only what they have handled.
func (p *process) commit() {
	var offsets []cluster.Offset
	for _, n := range p.assigned {
		at := p.positions[n]
		unread := p.w.commits[n] < 0 && (at == 0 || p.latest && !p.handled[n])
		if p.commits == "poll" || p.commits == "auto" || at != p.w.commits[n] && !unread {
			offsets, p.w.commits[n] = append(offsets, cluster.Offset{TopicPartition: orders(n), At: at}), at
		}
	}
	if len(offsets) > 0 {
		p.w.tell(cluster.Event{Kind: cluster.Committed, Offsets: offsets, Transactional: p.handler == "transactional"})
	}
}

// poll takes a batch, if it is free to and any records wait.
func (p *process) poll() {
	w := p.w
	if p.busy || p.paused || p.gone() || w.rebalancing && !w.now.Before(w.settleAt) {
		return
	}
	var batch []int // the partition of each record
	for _, n := range p.assigned {
		waiting := int(int64(len(w.logs[n])) - p.positions[n])
		batch = append(batch, slices.Repeat([]int{n}, min(waiting, p.batch-len(batch)))...)
	}
	if len(batch) == 0 {
		return
	}
	p.busy, p.polledAt = true, w.now
	p.polls++
	poll := p.polls
	overrunAt := p.limit + w.about(20*time.Millisecond, 0.9)
	if w.newProtocol { // it looks at each heartbeat
		overrunAt += w.about(2500*time.Millisecond, 0.99)
	}
	if p.handler == "starving" {
		overrunAt = session - w.about(time.Second, 0.99)
	}
	slow := p.cost > 0 || time.Duration(len(batch))*p.record*2 > min(p.limit, overrunAt) || p.meetsSlowRecord()
	if slow && (p.handler == "" || p.handler == "starving") {
		w.after(overrunAt, func() {
			if p.busy && p.polls == poll && !p.gone() {
				w.evictions[p.id]++
				at := [2]int64{int64(batch[len(batch)/2]), w.commits[batch[len(batch)/2]]}
				w.evictedAt[at]++
				w.evictedInARow = max(w.evictedInARow, w.evictedAt[at])
				w.leave(p)
			}
		})
	}
	if p.cost > 0 {
		next := maps.Clone(p.positions)
		w.after(p.cost, func() { p.handle(batch, next) })
		return
	}
	p.handle(batch, maps.Clone(p.positions))
}

func (p *process) meetsSlowRecord() bool {
	at, held := p.positions[0]
	return held && slices.ContainsFunc(p.w.logs[0][at:min(int(at)+p.batch, len(p.w.logs[0]))], func(r record) bool { return r.extra > 0 })
}

// handle works through a batch. next is where each partition's records come from.
func (p *process) handle(batch []int, next map[int]int64) {
	w, n := p.w, batch[0]
	if w.logs[n][next[n]].poison {
		w.after(time.Second, p.stop)
		return
	}
	w.after(w.about(p.record, 0.1)+w.logs[n][next[n]].extra, func() {
		if p.gone() {
			return
		}
		next[n]++
		if p.handler == "transactional" && len(batch) == 1 && w.now.Sub(p.polledAt) > transaction {
			w.leave(p)
		}
		evicted := p.assigned == nil
		if !evicted && (len(batch) == 1 || p.commits == "record") {
			p.finish(next)
		}
		switch {
		case len(batch) > 1 && (!evicted || p.commits != "record"):
			p.handle(batch[1:], next)
		case evicted:
			p.busy = false
			w.join(p)
		default:
			p.busy = false
			w.trySettle()
			w.after(w.about(2*time.Millisecond, 0.5), p.poll)
		}
	})
}

func (p *process) finish(next map[int]int64) {
	for n, at := range next {
		p.handled[n] = p.handled[n] || at > p.positions[n]
		p.positions[n] = at
	}
	if p.timer() == 0 {
		p.commit()
	}
	p.commitIfDue()
}
