package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// awaitQuota waits out the pause that a broker set after the last fetch. kgo
// would wait too, but in the one queue that it has for the broker, so that
// samples would time out and the broker seem unreachable.
func (c *Client) awaitQuota(ctx context.Context, broker int32) error {
	c.mu.Lock()
	wait := time.Until(c.fetchAfter[broker])
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
		return nil
	}
}

func (c *Client) noteQuota(broker int32, reply *kmsg.FetchResponse) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fetchAfter[broker] = time.Now().Add(time.Duration(reply.ThrottleMillis) * time.Millisecond)
}
