// Package eviction says why a member left its group.
//
// Kafka records that a member left, and never why. A deploy, a kill and an
// eviction all leave the same record. What tells them apart is timing: a client
// gives up its place exactly max.poll.interval.ms after its last poll. A broker
// sees no polls, but three things that it does see are each followed by one: a
// commit, an assignment, and the arrival of records at an idle member. So the
// question is whether the member left one limit after one of those, with records
// in hand, and whether a kill or a restart would have looked the same.
//
// Take a Java member with a limit of 300 s and a session timeout of 45 s:
//
//	12:00:00  it commits offset 900, and polls         a sign of a poll
//	12:00:00  the log already ends at offset 2,900     it has work
//	12:05:00  an empty generation is written           it has left, 300 s after that sign
//	12:05:53  a member joins from the same host        it is back
//	12:10:53  an empty generation, with the commit     the same, from the same offset
//	          still at 900
//
// A kill would have shown 45 s after the last heartbeat, so the first departure
// is an eviction, with the reason "after-commit". An empty group holds a join
// for 3 s, so the batch took 350 s. Had the limit been 45 s, the first would be
// "like-kill" and count for nothing, until the second made both "repeated".
// Even at 300 s it is only likely until 12:05:53, since the member may have been
// killed late in its batch (certainty.go).
//
// A client with no poll limit meets some other limit first. Those departures are
// removals, and removal.go tells them in the same way, by their timing.
//
// Two rules keep a verdict true for as long as it is shown.
//
// It rests on [Facts] of the moment of departure, and on nothing of the present.
// Whether records were waiting comes from the end offsets sampled then or, for
// history, from the records' own timestamps, which [Ledger.Questions] asks for.
// A backlog that has since drained changes nothing.
//
// Facts are only added to, and an eviction is never withdrawn. Later evidence,
// such as the member's return, can only settle a doubt. The [Ledger] keeps each
// departure for a day, and its [Memory] outlives a restart.
//
// [Classify] is pure, with a function for each hypothesis. There are no scores:
// there is too little ground truth to calibrate them.
package eviction
