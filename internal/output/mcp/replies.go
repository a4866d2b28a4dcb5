package mcp

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

const pageSize = 20

// A page is part of a list.
type page[T any] struct {
	Items      []T `json:"items"`
	Total      int `json:"total"`
	NextOffset int `json:"next_offset,omitempty"`
}

func pageOf[S, T any](all []S, offset int, item func(S) T) page[T] {
	from := min(max(offset, 0), len(all))
	to := min(from+pageSize, len(all))
	p := page[T]{Items: []T{}, Total: len(all)}
	for _, one := range all[from:to] {
		p.Items = append(p.Items, item(one))
	}
	if to < len(all) {
		p.NextOffset = to
	}
	return p
}

func known[T any](m cluster.Maybe[T]) *T {
	if !m.Known {
		return nil
	}
	return &m.Value
}

func rate(m cluster.Maybe[float64]) *float64 {
	m.Value = math.Round(m.Value*100) / 100
	return known(m)
}

// A headline is a finding in brief.
type headline struct {
	ID       string           `json:"id"`
	Code     finding.Code     `json:"code"`
	Severity finding.Severity `json:"severity"`
	Cluster  string           `json:"cluster"`
	Group    string           `json:"group,omitempty"`
	Topic    string           `json:"topic,omitempty"`
	Team     string           `json:"team,omitempty"`
	Silenced bool             `json:"silenced,omitempty"`
	Summary  string           `json:"summary"`
	Since    time.Time        `json:"since"`
}

func headlineOf(f finding.Finding) headline {
	return headline{f.ID, f.Code, f.Severity, f.Cluster, words.Handle(f.Group), f.Topic, f.Team, f.Silenced, f.Summary, f.Since.UTC().Truncate(time.Second)}
}

// A standing says how far a cluster's figures can be believed.
type standing struct {
	Cluster string    `json:"cluster"`
	AsOf    time.Time `json:"as_of,omitzero"`
	Problem string    `json:"problem,omitempty"`
}

func standingOf(v *view.View) standing {
	s := standing{v.Name, v.DataTime().UTC().Truncate(time.Second), v.Problem}
	if !v.Ready() {
		s.Problem = "it has not been read yet"
	}
	return s
}

// views returns one cluster's, or with the empty name all.
func (o *Options) views(name string) ([]*view.View, error) {
	all := o.Board.Views()
	if name == "" {
		return all, nil
	}
	if i := slices.IndexFunc(all, func(v *view.View) bool { return v.Name == name }); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, fmt.Errorf("there is no cluster named %s. whats_wrong lists them", words.Code(name))
}

func notSeen(noun, name string) error {
	return fmt.Errorf("no %s named %s is seen. Names are case-sensitive, and whats_wrong says what cannot be seen", noun, words.Code(name))
}

// lookUp finds a group or topic in the one cluster that has it.
func lookUp[T any](o *Options, cluster, noun, name string, find func(*view.View, string) *T) (*view.View, *T, error) {
	views, err := o.views(cluster)
	if err != nil {
		return nil, nil, err
	}
	var having []string
	for _, v := range views {
		if find(v, name) != nil {
			having = append(having, v.Name)
		}
	}
	switch len(having) {
	case 0:
		return nil, nil, notSeen(noun, name)
	case 1:
		v := views[slices.IndexFunc(views, func(v *view.View) bool { return v.Name == having[0] })]
		return v, find(v, name), nil
	}
	return nil, nil, fmt.Errorf("clusters %s each have that %s. Name one as `cluster`", words.Names(having, 10), noun)
}
