package cluster

import "time"

// EventKind says what happened to a group.
type EventKind uint8

// The kinds of event, and the fields of Event that each one sets.
const (
	Committed      EventKind = iota + 1 // Offsets, Transactional: one commit request
	OffsetsDeleted                      // Offsets, without positions
	Generation                          // Number, Members: a classic group's whole roster
	MemberJoined                        // Members[0], without its assignment
	MemberAssigned                      // Members[0]: ID, Assigned, Away
	MemberLeft                          // Members[0]: ID
	GroupDeleted
)

// An Event is one thing that OffsetsTopic says about a group. The receiver may
// keep Members, but not the event or its Offsets: those are used again.
type Event struct {
	Kind          EventKind
	Group         string
	Time          time.Time // by the broker's clock
	Offsets       []Offset
	Transactional bool
	Number        int32
	Members       []Member
}
