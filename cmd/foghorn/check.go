package main

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/output/report"
)

type checkCommand struct {
	clusterFlags `embed:""`
	Group        []string      `placeholder:"NAME" sep:"none" help:"Check only this group, and read only its part of the history. May be repeated."`
	Watch        time.Duration `placeholder:"DURATION" help:"Go on sampling for this long. Predictions and trends need some minutes."`
	Deadline     time.Duration `default:"15s" help:"The longest to spend reading history."`
	reportFlags  `embed:""`
}

func (cmd *checkCommand) Run(ctx context.Context, c console) error {
	views, err := cmd.check(ctx, c)
	if err != nil {
		return cmd.write(c, &report.Report{Problems: []string{sentence(err)}})
	}
	cmd.All = cmd.All || len(cmd.Group) > 0
	return cmd.write(c, report.OfViews(views, cmd.Group))
}

func (cmd *checkCommand) check(ctx context.Context, c console) ([]*view.View, error) {
	if cmd.Watch < 0 || cmd.Deadline <= 0 {
		return nil, errors.New("--watch and --deadline take a length of time above zero, such as 5m")
	}
	o := cmd.overrides()
	o.NoAlerts = true
	cfg, err := config.Load(o)
	if err != nil {
		return nil, err
	}
	if cmd.Replay != "" {
		return cmd.replay(ctx, cfg)
	}
	all, err := targets(cfg)
	if err != nil {
		return nil, err
	}
	monitors := make([]*monitor.Monitor, len(all))
	for i, t := range all {
		t.Only = cmd.Group
		if monitors[i], err = monitor.New(t.Cluster, slog.New(slog.DiscardHandler)); err != nil {
			return nil, err
		}
	}

	var bar *report.Progress
	if _, ok := terminalWidth(c.err); ok {
		bar = report.NewProgress(c.err)
	}
	defer bar.Clear()
	views := make([]*view.View, len(all))
	var work sync.WaitGroup
	for i, m := range monitors {
		opts := monitor.CheckOptions{Deadline: cmd.Deadline, Watch: cmd.Watch}
		if i == 0 {
			opts.Progress = bar.Show
		}
		work.Go(func() { views[i] = m.Check(ctx, opts) })
	}
	work.Wait()
	return views, nil
}

func (cmd *checkCommand) replay(ctx context.Context, cfg *config.Config) ([]*view.View, error) {
	if cmd.Watch > 0 {
		return nil, errors.New("--watch has no meaning with --replay, which judges the whole capture. Leave it out")
	}
	f, err := openCapture(cmd.Replay)
	if err != nil {
		return nil, err
	}
	defer f.close()
	replay, err := f.replay(ctx, cfg, cmd.Group, func(*view.View) {})
	if err != nil {
		return nil, err
	}
	last, _ := replay.View()
	return []*view.View{last}, nil
}
