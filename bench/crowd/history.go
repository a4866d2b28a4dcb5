package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"golang.org/x/sync/errgroup"
)

// fill writes as many commits as the crowd would in that time, as fast as the
// brokers take them. Groups without members make them, and are then deleted.
func (c *crowd) fill(ctx context.Context, history time.Duration) error {
	const fillers = 200 // enough to reach every partition of __consumer_offsets
	var records int
	for _, g := range c.groups {
		records += len(g.topic.ends) * int(history/commitEvery)
	}
	wide := c.topics[len(c.topics)-1]
	all := &member{clientID: "filler", generation: -1}
	for p := range wide.ends {
		all.partitions = append(all.partitions, int32(p))
	}
	turns := records / fillers / len(all.partitions)
	if turns == 0 {
		return nil
	}
	log.Printf("writing %d commits", records)

	var work errgroup.Group
	work.SetLimit(8)
	var names []string
	for i := range fillers {
		g := &group{crowd: c, name: fmt.Sprint("filler-", i), topic: wide}
		names = append(names, g.name)
		work.Go(func() error {
			for range turns {
				// A coordinator that is still loading refuses.
				for g.findCoordinator(ctx) != nil || g.commit(all) != nil {
					if !sleep(ctx, time.Second) {
						return ctx.Err()
					}
				}
			}
			return nil
		})
	}
	if err := work.Wait(); err != nil {
		return err
	}
	_, err := kadm.NewClient(c.client).DeleteGroups(ctx, names...)
	return err
}
