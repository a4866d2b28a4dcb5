package alert

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/store/state"
)

const (
	tick         = 2 * time.Second
	longestPause = time.Minute      // between tries
	longestBusy  = 15 * time.Minute // likewise, if the receiver asks for longer
)

// A Sender keeps receivers informed.
type Sender struct {
	Views func() []*view.View
	Link  func(*finding.Finding) string
	State *state.File // may be nil
	Log   *slog.Logger

	failures *prometheus.CounterVec
	waiting  *prometheus.GaugeVec

	receivers atomic.Pointer[Receivers]
	couriers  map[string]courier // by name
}

// A courier serves the receiver of one name. Each has its own, so that none waits for another.
type courier struct {
	to   *Receiver
	stop func()
}

// Register adds the sender's metrics. Call it before Serve.
func (s *Sender) Register(r prometheus.Registerer) {
	s.failures = prometheus.NewCounterVec(prometheus.CounterOpts{Name: "foghorn_alert_failures_total", Help: "Deliveries that failed."}, []string{"receiver"})
	s.waiting = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "foghorn_alerts_waiting", Help: "Alerts that a receiver has yet to take."}, []string{"receiver"})
	r.MustRegister(s.failures, s.waiting)
}

// Serve replaces the receivers, and serves them until the next call. One that keeps its name or
// its address keeps what it has been told. It is not safe for concurrent use.
func (s *Sender) Serve(all Receivers) { s.serve(all, (*Receiver).Send) }

func (s *Sender) serve(all Receivers, send func(*Receiver, context.Context, []Alert) error) {
	couriers := make(map[string]courier)
	var gone, come Receivers
	for _, r := range all {
		if c, found := s.couriers[r.Name]; found && r.continues(c.to) {
			couriers[r.Name] = courier{r, c.stop}
		} else {
			come = append(come, r)
		}
	}
	for name, c := range s.couriers {
		if _, stays := couriers[name]; !stays {
			c.stop()
			gone = append(gone, c.to)
			s.failures.DeleteLabelValues(name)
			s.waiting.DeleteLabelValues(name)
		}
	}
	s.handOver(gone, come, all)
	s.receivers.Store(&all)
	for _, r := range come {
		ctx, cancel := context.WithCancel(context.Background())
		var work sync.WaitGroup
		work.Go(func() { s.run(ctx, r.Name, send) })
		couriers[r.Name] = courier{r, func() { cancel(); work.Wait() }}
	}
	s.couriers = couriers
}

func (s *Sender) run(ctx context.Context, name string, send func(*Receiver, context.Context, []Alert) error) {
	log, failures, waiting := s.Log.With("receiver", name), s.failures.WithLabelValues(name), s.waiting.WithLabelValues(name)
	told, _ := s.State.Told(name) // the board reports a bad file; the cost here is a repeat
	l := restore(told, s.Link, time.Now())

	var pause time.Duration
	var retryAt time.Time
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, all := time.Now(), *s.receivers.Load()
		r := all[slices.IndexFunc(all, func(r *Receiver) bool { return r.Name == name })]
		quiet := l.quiet()
		if l.observe(s.open(all, r, l), r.Kind, now); l.quiet() > quiet {
			_ = s.State.Tell(r.Name, l.known())
		}
		due := l.due(now, r.Kind)
		if r.Kind.forPeople() {
			due = l.gather(due, now)
		}
		if waiting.Set(float64(len(due))); len(due) == 0 || now.Before(retryAt) {
			continue
		}
		batch := r.Kind.batch(due)
		switch err := send(r, ctx, alertsOf(batch, r.Kind)); {
		case err == nil:
			if delivered(batch, r.Kind, now) {
				_ = s.State.Tell(r.Name, l.known())
			}
			if waiting.Set(float64(len(due) - len(batch))); pause > 0 {
				log.Info("alerts are being delivered again")
			}
			pause = 0
		case ctx.Err() == nil:
			if failures.Inc(); pause == 0 {
				log.Error("cannot deliver alerts; they are kept, and tried again", "problem", err)
			}
			pause = min(max(2*pause, tick), longestPause)
			busy, _ := errors.AsType[busyError](err)
			retryAt = time.Now().Add(max(pause, min(busy.wait, longestBusy)))
		}
	}
}

// open returns the findings that a receiver takes, and as quiet the others that it knows of.
func (s *Sender) open(all Receivers, r *Receiver, l ledger) (open []Alert) {
	for _, v := range s.Views() {
		for i := range v.Findings {
			f := &v.Findings[i]
			if !f.Silenced && all.Takes(r, f) {
				open = append(open, Alert{Finding: *f, Link: s.Link(f)})
			} else if l[entryKey{f.Key(), f.Severity}] != nil {
				open = append(open, Alert{Finding: *f, quiet: true})
			}
			// With no word of the critical one, the warning's end would pass for the end of the trouble.
			if f.Silenced && f.Severity == finding.Critical {
				if e := l[entryKey{f.Key(), finding.Warning}]; e != nil && e.firing() {
					open = append(open, Alert{Finding: e.Finding, quiet: true})
				}
			}
		}
	}
	return open
}
