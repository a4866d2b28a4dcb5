package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/source/capture"
	"github.com/foghorn/foghorn/internal/text/words"
)

type recordCommand struct {
	clusterFlags `embed:""`
	For          time.Duration `placeholder:"DURATION" help:"Stop after this long, once history has been read. Without it, stop with Ctrl-C."`
	Anonymise    bool          `aliases:"anonymize" help:"Replace the names of groups, topics, clients and hosts."`
	File         string        `arg:"" predictor:"file" help:"The capture to write. It must not exist yet."`
}

func (cmd *recordCommand) Run(ctx context.Context, c console) error {
	if cmd.For < 0 {
		return errors.New("--for takes a length of time above zero, such as 10m")
	}
	o := cmd.overrides()
	o.NoAlerts = true
	cfg, err := config.Load(o)
	if err != nil {
		return err
	}
	source, err := cmd.source(cfg, c)
	if err != nil {
		return err
	}
	defer source.close()

	file, err := os.OpenFile(cmd.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already. Name another file, or remove that one", words.Plain(cmd.File))
	} else if err != nil {
		return fmt.Errorf("cannot create the capture: %w. Name a file in a directory that you may write to", err)
	}
	refreshes, err := cmd.write(ctx, source, file)
	switch {
	case refreshes == 0:
		return errors.Join(err, os.Remove(cmd.File))
	case errors.Is(err, capture.ErrCut):
		fmt.Fprintf(c.err, "%s is cut short, so its copy is too.\n", words.Plain(cmd.Replay))
	case err != nil:
		return fmt.Errorf("%w. %s has what came before", err, words.Plain(cmd.File))
	}
	fmt.Fprintf(c.out, "Wrote %s to %s. Judge it with: foghorn check --replay %[2]s\n", words.Count(refreshes, "refresh"), words.Plain(cmd.File))
	return nil
}

// A recordSource gives observations: from a cluster, or from another capture.
type recordSource struct {
	setup cluster.Setup
	run   func(ctx context.Context, write func(cluster.Observation) error) error
	close func()
}

func (cmd *recordCommand) source(cfg *config.Config, c console) (recordSource, error) {
	if cmd.Replay != "" {
		if cmd.For > 0 {
			return recordSource{}, errors.New("--for has no meaning with --replay, which copies the whole capture. Leave it out")
		}
		r, err := openCapture(cmd.Replay)
		if err != nil {
			return recordSource{}, err
		}
		return recordSource{r.Setup, r.copy, r.close}, nil
	}
	if len(cfg.Clusters) > 1 {
		return recordSource{}, errors.New("a capture holds one cluster, and the configuration has several. Pick one with --cluster")
	}
	all, err := targets(cfg)
	if err != nil {
		return recordSource{}, err
	}
	m, err := monitor.New(all[0].Cluster, slog.New(slog.NewTextHandler(c.err, nil)))
	run := func(ctx context.Context, write func(cluster.Observation) error) error {
		if cmd.For == 0 {
			fmt.Fprintln(c.err, "Recording. Stop with Ctrl-C.")
		}
		return m.Record(ctx, cmd.For, write)
	}
	return recordSource{all[0].Setup(), run, func() {}}, err
}

// write fills and closes the file. It returns how many refreshes saw the cluster.
func (cmd *recordCommand) write(ctx context.Context, source recordSource, file *os.File) (refreshes int, err error) {
	defer func() { err = cmp.Or(err, file.Close()) }()
	w, err := capture.NewWriter(file, source.setup, cmd.Anonymise)
	if err != nil {
		return 0, err
	}
	err = source.run(ctx, func(o cluster.Observation) error {
		if o.Snapshot != nil || o.Metrics != nil && o.Metrics.Problem == "" && !source.setup.Brokers {
			refreshes++
		}
		return w.Write(o)
	})
	if errors.Is(err, capture.ErrCut) { // the writer has flushed each whole refresh
		return refreshes, err
	}
	return refreshes, cmp.Or(err, w.Close())
}
