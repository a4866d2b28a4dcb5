package logs

// A meaning is what a line says has happened.
type meaning uint8

const (
	evicted        meaning = iota + 1 // proof of a poll timeout
	overran                           // the member is back, and says by how much it was late
	returned                          // the member is back from its handler
	joining                           // likewise, or it is starting
	joined                            // it has its partitions
	revoked                           // it has given partitions up, as the first step of a rebalance or a shutdown
	raised                            // a Python traceback begins
	resumed                           // it starts a partition at an offset, or at none
	started                           // a new process
	closed                            // a clean shutdown
	left                              // it left, and the line does not say why
	removed                           // the group has dropped it, and the line does not say why
	commitFailed                      // likewise, though its text blames the poll interval
	unheard                           // its heartbeats are not getting through
	expired                           // the group has dropped it for that
	disturbed                         // someone else's rebalance
	present                           // it is at work in its group
	stabilised                        // a rebalance of its group has ended
	noted                             // it exists, and no more
	reached                           // it has found its coordinator
	lagging                           // its handler does not keep up with its fetches
	aborted                           // its transaction has been fenced
	retried                           // it goes back to a record
	gaveUp                            // it has set a record aside
	unacknowledged                    // a record has waited past its framework's limit
	lockLost                          // a share group has refused an acknowledgement
	stopped                           // an error has ended the consumer for good
	died                              // its process has ended badly
	unreachable                       // it cannot connect to a broker
	missing                           // the broker does not know a topic
	denied                            // it has no rights to a topic
	outOfRange                        // its position is outside the log
	disconnected                      // a request was cut off, which the line before may account for
	passing                           // an error that is over once it has joined
	harmless                          // a warning that has no bearing on a consumer's health
	unexplained                       // an error or a warning that is none of these
	uncaught                          // likewise, and no part of the stack trace before it
	failed                            // its handler has failed on a record
	rootCause                         // a line of a stack trace that names a cause
	ticked                            // the application's clock, just after librdkafka's
	mention                           // no message: only a sign that the line is about Kafka
	undecodable
	workerTimeout
	sourceKilled  // an error has ended a source task
	workerStopped // or a standalone worker
	workerErred   // any other error of those two
	workerReached // a Connect worker has found its coordinator
	dumpBegins    // a consumer's settings follow
	dumpEnds
	setting
)

// isTrouble reports whether a line is worth quoting, whatever its level.
func (m meaning) isTrouble() bool {
	switch m {
	case expired, removed, commitFailed, aborted, lockLost, stopped, died, unreachable, passing, unexplained, uncaught, gaveUp, missing, denied, outOfRange, sourceKilled, workerStopped:
		return true
	}
	return false
}

// showsLife reports whether only a member of a working group logs such a line.
func (m meaning) showsLife() bool { return m == joined || m == resumed || m == present || m == gaveUp }
