package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/source/capture"
	"github.com/foghorn/foghorn/internal/store/board"
	"github.com/foghorn/foghorn/internal/store/charts"
	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A captureFile is an open capture, whose errors name it.
type captureFile struct {
	*capture.Reader
	file *os.File
}

func openCapture(path string) (*captureFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the capture: %w. Check the path; `foghorn record FILE` makes one", err)
	}
	f := &captureFile{file: file}
	if f.Reader, err = capture.NewReader(file); err != nil {
		file.Close()
		return nil, f.cannotRead(err)
	}
	return f, nil
}

func (f *captureFile) close() {
	f.Close()
	f.file.Close()
}

func (f *captureFile) cannotRead(err error) error {
	return fmt.Errorf("cannot replay %s: %w", words.Plain(f.file.Name()), err)
}

// copy hands each observation to write.
func (f *captureFile) copy(ctx context.Context, write func(cluster.Observation) error) error {
	for ctx.Err() == nil {
		o, err := f.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, capture.ErrCut):
			return err
		case err != nil:
			return f.cannotRead(err)
		}
		if err := write(o); err != nil {
			return err
		}
	}
	return errors.New("it was stopped before the end")
}

// replay judges the capture, with what the configuration says of the cluster's groups.
func (f *captureFile) replay(ctx context.Context, cfg *config.Config, only []string, each func(*view.View)) (*monitor.Replay, error) {
	c := monitor.Cluster{Only: only}
	marks := view.Marks{Teams: cfg.Owners()}
	for i := range cfg.Clusters {
		if stated := &cfg.Clusters[i]; len(cfg.Clusters) == 1 || stated.Name == f.Setup.Name {
			c.Groups, c.GroupRules, c.TopicRules = stated.Settings(), stated.Rules(), stated.Silences()
			marks.Muted = stated.Muted
		}
	}
	replay, err := c.Replay(ctx, f.Reader, marks, each)
	if err != nil {
		return nil, f.cannotRead(err)
	}
	return replay, nil
}

// replayedCluster judges a whole capture. It keeps the charts in a directory of their own, until remove is called.
func replayedCluster(ctx context.Context, cfg *config.Config, path string) (_ *board.Cluster, remove func(), _ error) {
	f, err := openCapture(path)
	if err != nil {
		return nil, nil, err
	}
	defer f.close()
	dir, err := os.MkdirTemp("", "foghorn-replay-")
	if err != nil {
		return nil, nil, err
	}
	store, err := history.Open(filepath.Join(dir, "history"), history.StoreOptions{})
	if err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(dir))
	}
	remove = func() {
		store.Close()
		os.RemoveAll(dir)
	}
	c := &board.Cluster{Name: f.Setup.Name, Charts: &charts.Charts{Name: f.Setup.Name, Store: store}}
	last := &view.View{}
	c.Source, err = f.replay(ctx, cfg, nil, func(v *view.View) {
		if v.Time.Sub(last.Time) >= time.Millisecond { // a snapshot may be judged twice
			_ = c.Charts.Record(v, v.Time) // the store's status holds the error
		}
		c.Compare(last, v, v.Time)
		last = v
	})
	if err != nil {
		remove()
		return nil, nil, err
	}
	return c, remove, nil
}
