package main

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/mcp"
	"github.com/foghorn/foghorn/internal/store/board"
)

type mcpCommand struct {
	clusterFlags `embed:""`
	URL          string `env:"FOGHORN_URL" placeholder:"URL" help:"Ask a Foghorn that is running, which knows the past, in place of a cluster. A token goes in FOGHORN_TOKEN."`
}

// historyPatience is how long after the start a tool waits for history to be read, as check does.
const historyPatience = 15 * time.Second

func (cmd *mcpCommand) Run(ctx context.Context, c console) error {
	if cmd.URL != "" {
		r, err := remoteAt(cmd.URL)
		if err != nil {
			return err
		}
		return unlessStopped(ctx, mcp.Relay(ctx, r.address.JoinPath("mcp").String(), r.client(), buildVersion(), c.in, c.out))
	}
	o := cmd.overrides()
	o.NoAlerts = true
	cfg, err := config.Load(o)
	if err != nil {
		return err
	}
	options := mcp.Options{Budget: budget.New(), Version: buildVersion()}
	if cmd.Replay != "" {
		replayed, remove, err := replayedCluster(ctx, cfg, cmd.Replay)
		if err != nil {
			return err
		}
		defer remove()
		options.Board = board.Board{replayed}
	} else {
		all, err := targets(cfg)
		if err != nil {
			return err
		}
		w := &watch{marks: board.NewMarks(nil), log: slog.New(slog.NewTextHandler(c.err, nil))}
		defer w.close()
		if options.Board, err = w.set(cfg, all); err != nil {
			return err
		}
		options.Await = awaitHistory(options.Board, time.Now().Add(historyPatience))
	}
	return unlessStopped(ctx, mcp.Serve(ctx, options, c.in, c.out))
}

// unlessStopped drops the error of a command that was told to end.
func unlessStopped(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

func awaitHistory(clusters board.Board, deadline time.Time) func(context.Context) {
	reading := func(g view.Group) bool { return g.AwaitsHistory() || g.Evictions.Undated }
	return func(ctx context.Context) {
		ctx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		for _, c := range clusters {
			for v, newer := c.View(); !v.Ready() || v.Fresh() && slices.ContainsFunc(v.Groups, reading); v, newer = c.View() {
				select {
				case <-newer:
				case <-ctx.Done():
					return
				}
			}
		}
	}
}
