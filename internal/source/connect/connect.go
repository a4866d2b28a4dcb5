// Package connect asks Kafka Connect how its connectors are. It never asks for their settings, which hold passwords.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// Interval is how often to poll.
	Interval = 15 * time.Second

	path      = "/connectors"
	timeout   = 10 * time.Second
	mostBytes = 64 << 20 // a failed task brings some kilobytes of stack trace
)

var client = &http.Client{Timeout: timeout}

// Poll asks each REST address. A login may be part of one.
func Poll(ctx context.Context, addresses []*url.URL) *cluster.Connect {
	c := &cluster.Connect{Workers: make([]cluster.Worker, len(addresses))}
	lists := make([][]cluster.Connector, len(addresses))
	var work sync.WaitGroup
	for i, address := range addresses {
		work.Go(func() {
			c.Workers[i].Address = address.Scheme + "://" + address.Host
			var err error
			if lists[i], err = list(ctx, address); err != nil {
				c.Workers[i].Problem = err.Error()
			}
		})
	}
	work.Wait()
	c.Time, c.Connectors = time.Now(), merge(slices.Concat(lists...))
	return c
}

// merge keeps one connector of each name. Where two Connect clusters share a name, that is one that has failed.
func merge(all []cluster.Connector) []cluster.Connector {
	health := func(c cluster.Connector) int {
		if slices.ContainsFunc(c.Tasks, cluster.Task.Failed) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b cluster.Connector) int { return cmp.Or(cmp.Compare(a.Name, b.Name), health(a)-health(b)) })
	return slices.CompactFunc(all, func(a, b cluster.Connector) bool { return a.Name == b.Name })
}

// list's errors hold no secret, and nothing of the reply.
func list(ctx context.Context, address *url.URL) ([]cluster.Connector, error) {
	asked := *address
	asked.Path = strings.TrimSuffix(strings.TrimSuffix(asked.Path, "/"), path) + path
	asked.RawQuery = "expand=status"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, asked.String(), nil)
	if err != nil {
		return nil, errors.New("its address is not a URL")
	}
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("it cannot be reached: %w", errors.Unwrap(err))
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
		return decode(http.MaxBytesReader(nil, resp.Body, mostBytes))
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("it answered %d. Give its login in the address, as https://user:password@host:8083", resp.StatusCode)
	}
	return nil, fmt.Errorf("it answered %d %s. Check that this is a worker's REST address, and that it has started", resp.StatusCode, http.StatusText(resp.StatusCode))
}
