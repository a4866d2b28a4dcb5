// Package queries shares charts' queries between viewers, and keeps a slow
// history from holding up a page.
package queries

import (
	"context"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/store/charts"
)

const (
	mostQueries = 1024
	// patience is how long after its start a query may hold up a page. After
	// that, pages show the answer before it.
	patience   = time.Second
	timeout    = 30 * time.Second
	keepAnswer = time.Minute
	keepEmpty  = 2 * time.Second
)

// A Cache holds the latest answer to each query. It is safe for concurrent use.
type Cache struct {
	slots *lru.Cache[key, *slot]
}

type key struct {
	charts *charts.Charts
	query  string
}

// A slot has one query under way at most.
type slot struct {
	mu     sync.Mutex
	span   promql.Range // of the latest query
	asked  time.Time
	done   chan struct{} // nil unless it is under way
	answer Answer
}

// An Answer is a chart, or in its Missing the reason why there is none. It must not be changed.
type Answer struct {
	measure.Chart
	Step time.Duration
}

// New returns an empty cache.
func New() *Cache {
	slots, _ := lru.New[key, *slot](mostQueries) // it refuses only a size below 1
	return &Cache{slots}
}

// Ask starts a query unless its answer is at hand, and returns a function that
// waits for it. The window names a span that moves with time, such as "1h".
func (c *Cache) Ask(from *charts.Charts, q dialect.Query, window string, span promql.Range) func() Answer {
	k := key{from, fmt.Sprintf("%q %q", q, window)}
	s, found := c.slots.Get(k)
	if !found {
		s = &slot{answer: Answer{Chart: missing("The history is slow to answer. The chart will appear when it has.")}}
		if earlier, raced, _ := c.slots.PeekOrAdd(k, s); raced {
			s = earlier
		}
	}
	span.Start, span.End = span.Start.Truncate(span.Step).UTC(), span.End.Truncate(span.Step).UTC()

	s.mu.Lock()
	defer s.mu.Unlock()
	keep := keepAnswer
	if len(s.answer.Lines) == 0 {
		keep = keepEmpty
	}
	if s.done == nil && (span != s.span || time.Since(s.asked) >= keep) {
		s.span, s.asked, s.done = span, time.Now(), make(chan struct{})
		go s.run(from, q, span)
	}
	done, deadline := s.done, s.asked.Add(patience)
	return func() Answer {
		if done != nil {
			select {
			case <-done:
			case <-time.After(time.Until(deadline)):
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.answer
	}
}

// run belongs to no viewer, so that one who leaves cancels nothing for the others.
func (s *slot) run(from *charts.Charts, q dialect.Query, span promql.Range) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	chart, err := from.Range(ctx, q, span)
	if err != nil {
		chart = missing("The history could not be read: " + err.Error())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.done)
	s.answer, s.done = Answer{chart, span.Step}, nil
}

func missing(why string) measure.Chart { return measure.Chart{Origin: measure.Origin{Missing: why}} }
