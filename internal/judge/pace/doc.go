// Package pace learns how a group's members work: when they commit, how long a
// record takes, and how many records a poll returns. A broker shows none of
// these. It shows commits, and how long each log is.
//
// A [Gap] runs from one commit of a member to its next. It holds work and
// waiting, and in calm traffic it is nearly all waiting. Sampled end offsets
// part the two. A sample that finds the gap's record in the log shows that the
// member was at work from then on; one that does not find it shows that the work
// had not begun:
//
//	12:00:00.0  commit 40                       the gap begins
//	12:00:03.0  a sample: the log ends at 40    nothing to do yet
//	12:00:08.0  a sample: the log ends at 41    the record is in hand
//	12:00:08.5  commit 41                       it took from 0.5 s to 5.5 s
//
// One gap says little. But samples fall at random within the work, so a few
// dozen such bounds close in on the mean, which fit.go finds by maximum
// likelihood. How the group commits has to be known first (style.go): on a timer,
// a quick handler's records wait as long as a slow one's. Under a backlog there
// is no waiting. Gaps are then exact, and their size stops at max.poll.records
// (batch.go).
//
// None of it matters if the handler runs apart from the poll loop, which shows
// only when a batch outlasts the limit (handler.go).
//
// All that is learned belongs to a release (release.go): the time until the
// members are all replaced, or behave as the last ones could not have. In the
// next release, the time per record and the batch size are only a first guess,
// and a proof that batches fit is void. Everything also lapses with age.
//
// All times are by the broker's clock, and memory is bounded whatever the history.
package pace
