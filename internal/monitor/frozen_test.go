package monitor

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Brokers take turns to give the metadata, so each is frozen at each point of that round.
func TestOneFrozenBrokerIsNeverAnOutage(t *testing.T) {
	for frozen := range int32(3) {
		for refreshes := range 6 {
			inScene(t, func(s *scene) {
				s.options.Brokers = s.options.Brokers[:1]
				s.spread("g")
				s.after(time.Duration(refreshes+1)*refresh + time.Second)
				thaw := make(chan struct{})
				defer close(thaw)
				s.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
					if s.KeepControl(); s.CurrentNode() == frozen {
						s.SleepControl(func() { <-thaw })
					}
					return nil, nil, false
				})
				for range 40 {
					if v := s.after(time.Second); v.Problem != "" {
						t.Errorf("with broker %d frozen after %d refreshes: %s", frozen, refreshes, v.Problem)
						return
					}
				}
			})
		}
	}
}
