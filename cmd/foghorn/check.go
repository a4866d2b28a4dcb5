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
	CanStop      *int32        `placeholder:"BROKER_ID" help:"Say only whether this broker can be stopped now, with no partition offline or refusing writes, and the quorum whole."`
	reportFlags  `embed:""`
}

func (cmd *checkCommand) Run(ctx context.Context, c console) error {
	r, err := cmd.report(ctx, c)
	if err != nil {
		r = &report.Report{Problems: []string{sentence(err)}}
	}
	return cmd.write(c, r)
}

func (cmd *checkCommand) report(ctx context.Context, c console) (*report.Report, error) {
	if cmd.CanStop != nil {
		return cmd.canStop(ctx, *cmd.CanStop)
	}
	views, err := cmd.check(ctx, c)
	cmd.All = cmd.All || len(cmd.Group) > 0
	return report.OfViews(views, cmd.Group), err
}

func (cmd *checkCommand) config() (*config.Config, error) {
	o := cmd.overrides()
	o.NoAlerts = true
	return config.Load(o)
}

func (cmd *checkCommand) check(ctx context.Context, c console) ([]*view.View, error) {
	if cmd.Watch < 0 || cmd.Deadline <= 0 {
		return nil, errors.New("--watch and --deadline take a length of time above zero, such as 5m")
	}
	cfg, err := cmd.config()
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
		marks := view.Marks{Muted: all[i].stated.Muted, Teams: cfg.Owners()}
		work.Go(func() { views[i] = m.Check(ctx, opts).Marked(marks) })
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
