package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

// A Replay is the outcome of judging a capture. It is a source of one view: the last.
type Replay struct{ last *view.View }

// View returns the last view, and a channel that never closes.
func (r *Replay) View() (*view.View, <-chan struct{}) { return r.last, nil }

// Replay judges a capture as the cluster that it was made of, and gives each view,
// with its marks, to each. Of c, it uses the groups to watch, and settings to put
// over the capture's own. Its errors go on from the name of the file.
func (c *Cluster) Replay(ctx context.Context, r *capture.Reader, marks view.Marks, each func(*view.View)) (*Replay, error) {
	setup := r.Setup
	setup.Groups = make(map[string]cluster.GroupSettings)
	maps.Copy(setup.Groups, c.watchedSettings(r.Setup.Groups))
	maps.Copy(setup.Groups, c.watchedSettings(c.Groups))
	setup.GroupRules = slices.Concat(c.GroupRules, r.Setup.GroupRules)
	setup.TopicRules = slices.Concat(c.TopicRules, r.Setup.TopicRules)

	j, witnesses := judge.New(setup), judge.New(r.Setup)
	var last *view.View
	for ctx.Err() == nil {
		o, err := r.Next()
		if err != nil {
			return endReplay(last, err)
		}
		if len(c.Only) > 0 {
			if all := witnesses.Take(o); all != nil {
				j.HearWitnesses(all)
			}
		}
		if !c.narrow(&o) {
			continue
		}
		if v := j.Take(o); v != nil {
			last = v.Marked(marks)
			last.Replayed = true
			each(last)
		}
	}
	return nil, errors.New("it was stopped before its end")
}

func endReplay(last *view.View, err error) (*Replay, error) {
	cut := errors.Is(err, capture.ErrCut)
	switch {
	case !cut && !errors.Is(err, io.EOF):
		return nil, err
	case last == nil && cut:
		return nil, fmt.Errorf("%w, before its first refresh. Copy or record it again", err)
	case last == nil:
		return nil, errors.New("it holds no refresh. Record it again")
	}
	end := "where the capture ends."
	if cut {
		end = "where the capture is cut short. Its recorder was killed, or its copy broke off or is damaged."
	}
	text := "Anything after " + last.Time.UTC().Format("2006-01-02 15:04:05 MST") + ", " + end
	last.Checks = append(slices.Clone(last.Checks), finding.Check{Status: finding.Unchecked, Text: text})
	last.Cut = cut
	return &Replay{last}, nil
}
