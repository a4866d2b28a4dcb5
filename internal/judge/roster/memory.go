package roster

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
)

// Memory is what the offsets topic may not tell a roster again, once it has
// been compacted. It is stored, so its JSON names never change.
type Memory struct {
	Through    time.Time        `json:"through,omitzero"` // it covers the events up to this
	Progressed time.Time        `json:"progressed,omitzero"`
	Members    map[string]Signs `json:"members,omitempty"` // by id
	Unmoved    []Unmoved        `json:"unmoved,omitempty"`
	Attendance attendance       `json:"attendance,omitzero"`
	HabitsSeen time.Time        `json:"habits_seen,omitzero"`
	Habits     []Habit          `json:"habits,omitempty"`
	Rebalances rebalances       `json:"rebalances,omitzero"`
	Rewind     view.Rewind      `json:"rewind,omitzero"`
}

// Signs are when a member joined, and last showed that it polled.
type Signs struct {
	Joined    time.Time `json:"joined,omitzero"`
	Assigned  time.Time `json:"assigned,omitzero"`
	Committed time.Time `json:"committed,omitzero"`
}

// Unmoved is a commit that has records waiting behind it.
type Unmoved struct {
	cluster.TopicPartition
	Commit int64     `json:"commit"`
	Since  time.Time `json:"since"`
}

// ScheduleMemory returns the memory of a job that has been away for so long, and come back.
func ScheduleMemory(away time.Duration, back time.Time) Memory {
	return Memory{Attendance: attendance{Cycles: []Cycle{{Worked: true, Away: away, Back: back}}}}
}

// remembered is a Memory, ready for lookups.
type remembered struct {
	through time.Time
	members map[string]Signs
	unmoved map[cluster.TopicPartition]Unmoved
}

// Memory returns a copy of what is worth keeping, as of a sample.
func (r *Roster) Memory(s *Sample) Memory {
	memory := Memory{
		Through:    s.Time,
		Progressed: r.progressed,
		Members:    make(map[string]Signs, len(r.members)),
		Attendance: r.attendance,
		HabitsSeen: r.habits.seen.Time(),
		Rebalances: r.rebalances,
		Rewind:     r.rewind,
	}
	memory.Attendance.Cycles = slices.Clone(r.attendance.Cycles)
	memory.Rebalances.Spans = slices.Clone(r.rebalances.Spans)
	for _, h := range r.habits.rare {
		memory.Habits = append(memory.Habits, *h)
	}
	slices.SortFunc(memory.Habits, func(a, b Habit) int { return a.Compare(b.TopicPartition) })
	if len(r.members) > 0 {
		memory.Attendance.stay(s.Time)
	}
	if r.rewind.At.After(memory.Through) {
		memory.Through = r.rewind.At
	}
	for _, m := range r.members {
		memory.Members[m.ID] = Signs{m.Joined, m.LastAssigned(), m.commits.last.Time()}
		for _, tp := range m.Assigned {
			p := r.positions.get(tp)
			if p == nil || s.Backlog(tp).Records <= 1 {
				continue
			}
			// One that has just moved is left to the offsets topic.
			if since := r.unmovedSince(p, s); s.Time.Sub(since) > AutoCommit {
				memory.Unmoved = append(memory.Unmoved, Unmoved{tp, p.offset, since})
			}
		}
	}
	return memory
}

// Restore gives a new roster an earlier one's memory, and its departures, oldest
// first. Those up to forgotten were let go. After a long stop, the group may
// have come and gone unseen, so resumed is false.
func (r *Roster) Restore(memory Memory, list []*Departure, forgotten time.Time, resumed bool) {
	r.departures = departures{list: list, forgotten: forgotten}
	r.rewind, r.progressed = memory.Rewind, memory.Progressed
	r.attendance = attendance{Cycles: memory.Attendance.Cycles}
	r.habits.seen = cluster.InstantOf(memory.HabitsSeen)
	for _, h := range memory.Habits {
		r.habits.keep(&h)
	}
	if resumed {
		r.attendance, r.rebalances = memory.Attendance, memory.Rebalances
		r.rebalances.Open = r.rebalances.Open && len(r.rebalances.Spans) > 0
	}
	r.remembered = remembered{memory.Through, memory.Members, make(map[cluster.TopicPartition]Unmoved, len(memory.Unmoved))}
	for _, u := range memory.Unmoved {
		r.remembered.unmoved[u.TopicPartition] = u
	}
}

// joinTime returns when a member joined, given when it is first seen. Compaction
// leaves only a group's last generation, in which all would seem to be new.
func (r *Roster) joinTime(id string, seen time.Time) time.Time {
	signs, known := r.remembered.members[id]
	joined := signs.Joined
	leftSince := func(d *Departure) bool { return d.Member.ID == id && d.At.After(joined) }
	earlierTenure := !seen.IsZero() && seen.Before(joined)
	if !known || earlierTenure || seen.After(r.remembered.through) && slices.ContainsFunc(r.departures.list, leftSince) {
		return seen
	}
	return joined
}

// recallSigns gives a sampled member its last signs of a poll, if it is still stuck where it was.
func (r *Roster) recallSigns(m *Member) {
	stuck := func(tp cluster.TopicPartition) bool {
		was, known := r.remembered.unmoved[tp]
		return known && was.Commit == r.position(tp).offset
	}
	signs, known := r.remembered.members[m.ID]
	if !known || !slices.ContainsFunc(m.Assigned, stuck) {
		return
	}
	m.commits.note(cluster.InstantOf(signs.Committed))
	if len(m.assignments) == 0 && !signs.Assigned.IsZero() {
		m.assignments = []time.Time{signs.Assigned}
	}
}
