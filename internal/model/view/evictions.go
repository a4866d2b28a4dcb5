package view

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Evictions are a group's departures, each with its verdict.
type Evictions struct {
	Departures []Departure // oldest first
	Episode    Episode     // the latest
	Total      int         // ever; it never falls
	// Undated says that some verdict waits for the brokers to date the records that its member held.
	Undated bool
}

// A Departure is a member's leaving, for whatever reason.
type Departure struct {
	Tenure
	Verdict

	At         time.Time     // when the broker showed it
	Back       time.Time     // when it, or another in its place, joined; zero while away
	Away       time.Duration // until that one asked to
	SamePlace  bool          // that one has the same id, or client id and host
	Overlapped bool          // another joined before it had gone
	Silence    time.Duration // from its last commit or assignment
	Progressed bool          // it advanced some commit while it was a member
	LateCommit bool          // it committed after it had left

	Partitions int           // how many it held
	Limit      time.Duration // its poll limit, or 0
	Batch      Batch         // the batch size that an evicted member was believed to have
	Waiting    int64         // the most records that it can have had in hand
	InHand     int64         // likewise, by when an evicted member took its batch
	Retry      Retry

	// Held is all the partitions on which it left records waiting.
	Held []Held
	// Stuck lists the partitions on which it left records waiting, and where they still wait.
	Stuck []Stuck
}

// Held is the records that a member left uncommitted on one partition, at most.
type Held struct {
	cluster.TopicPartition
	From    int64
	Records int64
}

// Stuck is a partition whose commit stands where a member left it.
type Stuck struct {
	cluster.TopicPartition
	// OnlyOld says that the group has never committed there, and that its records are
	// from before the member. With auto.offset.reset=latest, nobody is to read them.
	OnlyOld bool
}

// A Retry is the first commit past the records that a member left waiting, by
// whoever took them over. It is stored, so its JSON names never change.
type Retry struct {
	At      time.Time     `json:"at"`
	Records int           `json:"records"`
	Took    time.Duration `json:"took"`   // at most
	Joined  time.Time     `json:"joined"` // when the member that made it had joined
}

// A Verdict says why a member left. No record does: it is judged from the
// timing. It is stored, so its JSON names never change.
type Verdict struct {
	Reason  Reason  `json:"reason"`
	Evicted bool    `json:"evicted,omitzero"`
	Removal Removal `json:"removal,omitzero"` // set if it overran another limit
	Certain bool    `json:"certain,omitzero"` // nothing else would look the same

	Poll time.Time     `json:"poll,omitzero"` // the start of the batch that overran
	Took time.Duration `json:"took,omitzero"` // from that poll to the member's return, or 0

	CommitLanded bool `json:"commit_landed,omitzero"` // so it left no batch to repeat
	Committing   bool `json:"committing,omitzero"`    // it was still committing each record
	TwoBatches   bool `json:"two_batches,omitzero"`   // the limit ran through two, and each would have fitted
}

// Forced reports whether the member lost its place while its process lived on.
func (v *Verdict) Forced() bool { return v.Evicted || v.Removal != "" }

// Outcome names it in a word or two.
func (v *Verdict) Outcome() string {
	switch {
	case v.Removal == AtTransaction:
		return "likely fenced"
	case v.Removal != "" && v.Certain:
		return "dropped"
	case v.Removal != "":
		return "likely dropped"
	case v.Certain:
		return "evicted"
	case v.Evicted:
		return "likely evicted"
	}
	return "left"
}

// A Removal names the limit, other than the poll limit, that cost a member its
// place. Removals are stored, so their values never change.
type Removal string

// The removals.
const (
	AtSession     Removal = "session"     // its handler held up its heartbeats
	AtRebalance   Removal = "rebalance"   // it did not rejoin in time
	AtTransaction Removal = "transaction" // its transaction was aborted, and it left
)

// A Reason is the evidence that settled a verdict. Reasons are stored, so their values never change.
type Reason string

// Reasons to take a departure for an ordinary one.
const (
	NoPollLimit  Reason = "no-poll-limit"
	NoPartitions Reason = "no-partitions"
	Overlapped   Reason = "overlapped"
	NoWork       Reason = "no-work"
	OtherTiming  Reason = "other-timing"
)

// Reasons why it may have been an eviction, which do not prove one.
const (
	Overdue       Reason = "overdue"
	CoarseSamples Reason = "coarse-samples"
	LikeRestart   Reason = "like-restart"
	LikeKill      Reason = "like-kill"
	OutOfStep     Reason = "out-of-step"
	OftenSilent   Reason = "often-silent"
	UnknownClient Reason = "unknown-client"
)

// Reasons to take it for an eviction.
const (
	AfterAssignment Reason = "after-assignment"
	AfterCommit     Reason = "after-commit"
	AfterArrival    Reason = "after-arrival"
	AfterEarlier    Reason = "after-earlier-poll"
	MidBatch        Reason = "mid-batch"
	LivedOn         Reason = "lived-on"
	Repeated        Reason = "repeated"
	WithPeer        Reason = "with-peer"
)

// Reasons why it may have been a removal, which do not prove one.
const (
	Unheard   Reason = "unheard"
	Unwatched Reason = "unwatched"
)

// Reasons to take it for a removal.
const (
	Starved         Reason = "starved"
	MissedRebalance Reason = "missed-rebalance"
	RejoinedAtOnce  Reason = "rejoined-at-once"
)

var reasonTexts = map[Reason]string{
	NoPollLimit:  "no poll limit applies to it",
	NoPartitions: "it had no partitions",
	Overlapped:   "another member joined before it had gone, as after a kill",
	NoWork:       "it had no records in hand one poll limit before it left",
	OtherTiming:  "it did not leave one poll limit after a poll",

	Overdue:       "it was silent for longer than its limit, but nothing shows when it last polled",
	CoarseSamples: "the timing fits an eviction, but the samples are too far apart to be sure",
	LikeRestart:   "the timing fits an eviction, but also a restart",
	LikeKill:      "the timing fits an eviction, but also a kill and its session timeout",
	OutOfStep:     "it left later than the same batch would have evicted it, and has not come back, as after a kill",
	OftenSilent:   "the timing fits an eviction, but it may go as long without a commit when all is well",
	UnknownClient: "the timing fits an eviction, but its client is not known to have a poll limit",

	Unheard:   "it was silent for a session timeout with records in hand, as after a kill or in a slow handler",
	Unwatched: "it was at work until a rebalance ended without it, and Foghorn did not see how long that took",

	Starved:         "it was silent for a session timeout with records in hand, and came back later",
	MissedRebalance: "a rebalance ran for its whole timeout, and ended without it",
	RejoinedAtOnce:  "it left with its work uncommitted and rejoined at once, as when a transaction has timed out",

	AfterAssignment: "it left one poll limit after it was given its partitions",
	AfterCommit:     "it left one poll limit after its last commit",
	AfterArrival:    "it left one poll limit after records arrived for it",
	AfterEarlier:    "it left one poll limit after the poll before its last commit",
	MidBatch:        "it left in the middle of a batch, while it committed each record",
	LivedOn:         "it left one poll limit after a poll, and its process lived on",
	Repeated:        "another member left at its poll limit in the same way",
	WithPeer:        "it left records waiting, in the same rebalance as an evicted peer",
}

// Text returns the reason as a clause about the member.
func (r Reason) Text() string { return reasonTexts[r] }

// An Episode is a run of evictions with no long pause between them. It is
// stored, so its JSON names never change.
type Episode struct {
	Evictions int       `json:"evictions"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
}

// Recent is how long an eviction, or a batch near the limit, stays news. After
// so long a quiet, the next eviction begins a new episode. A loop's own period
// is seldom over three limits.
func Recent(limit time.Duration) time.Duration { return max(15*time.Minute, 3*limit) }
