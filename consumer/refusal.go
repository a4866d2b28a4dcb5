package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const duplicateInstance = "another member has this InstanceID: give each its own"

// refusals are the group's answers that trying again will not change.
var refusals = map[*kerr.Error]string{
	kerr.FencedInstanceID:          duplicateInstance,
	kerr.UnreleasedInstanceID:      duplicateInstance,
	kerr.GroupAuthorizationFailed:  "the broker denies access to the group: grant Read on it",
	kerr.InconsistentGroupProtocol: "the group's other members share no assignor with this one: add theirs with kgo.Balancers",
	kerr.UnsupportedAssignor:       "the broker does not have this assignor: change kgo.Balancers, or the broker's group.consumer.assignors",
	kerr.InvalidSessionTimeout:     "the broker does not allow this session timeout: change kgo.SessionTimeout",
	kerr.InvalidGroupID:            "the broker does not accept the group's name: change Group",
}

const (
	// longestSession is the default of the broker's group.consumer.max.session.timeout.ms.
	longestSession = time.Minute
	// releaseSlack is the coordinator's time to act on an expired session.
	releaseSlack = 5 * time.Second
)

// A refusalWatch ends the session when the group refuses the member for good. It is a
// hook, as nothing is polled while memory is full.
type refusalWatch struct {
	session   *session
	heldSince atomic.Pointer[time.Time] // since when another member has had the InstanceID
}

func (w *refusalWatch) OnGroupManageError(err error) {
	code, _ := errors.AsType[*kerr.Error](err)
	if !errors.Is(err, kerr.UnreleasedInstanceID) {
		w.heldSince.Store(nil)
	} else if w.mayBeReleased() {
		return
	}
	if advice := refusals[code]; advice != "" {
		w.session.end(refusal{fmt.Errorf("%s: %w", advice, code)})
	}
}

func (w *refusalWatch) onAssigned(context.Context, *kgo.Client, map[string][]int32) {
	w.heldSince.Store(nil)
}

// mayBeReleased reports whether the id's holder could be a predecessor that crashed.
// Kafka 4's protocol keeps the id for it until its session expires.
func (w *refusalWatch) mayBeReleased() bool {
	<-w.session.ready
	now := time.Now()
	w.heldSince.CompareAndSwap(nil, &now)
	timeout, _ := w.session.client.OptValue(kgo.SessionTimeout).(time.Duration)
	return now.Sub(*cmp.Or(w.heldSince.Load(), &now)) < max(timeout, longestSession)+releaseSlack
}
