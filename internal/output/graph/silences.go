package graph

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/output/access"
	"github.com/foghorn/foghorn/internal/output/graph/model"
)

func (q query) Teams(context.Context) (teams []model.Team, _ error) {
	v, _ := q.board[0].View()
	for _, t := range v.Teams {
		teams = append(teams, model.Team{Name: t.Name, Runbook: unlessZero(t.Runbook)})
	}
	return teams, nil
}

func (q query) Silences(_ context.Context, withEnded bool, first, offset int) (silences []model.Silence, _ error) {
	all, ended := q.board.Marks().Silences(time.Now())
	if withEnded {
		all = slices.Concat(all, ended)
	}
	shown, err := window(all, first, offset)
	for _, s := range shown {
		silences = append(silences, *q.silenceOf(s))
	}
	return silences, err
}

func (r *root) silenceOf(s silence.Silence) *model.Silence {
	return &model.Silence{
		ID: s.ID, Scope: s.Scope(), Comment: s.Comment, Author: s.Author, Since: s.Since, Until: s.Until, Covers: r.board.Covered(&s, ""),
		Group: unlessZero(s.Group), Topic: unlessZero(s.Topic), Code: unlessZero(string(s.Code)), Cluster: unlessZero(s.Cluster),
	}
}

func (m mutation) AddSilence(ctx context.Context, length, comment string, group, topic, code, cluster, claimed *string) (*model.Silence, error) {
	author, err := access.Author(ctx, value(claimed))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]*string{group, topic, code, cluster}, func(given *string) bool { return given != nil && strings.TrimSpace(*given) == "" }) {
		return nil, errors.New("a group, topic, code or cluster is given, and is empty. To cover them all, leave it out")
	}
	s, err := m.board.Silence(silence.Silence{
		Group: value(group), Topic: value(topic), Code: finding.Code(value(code)), Cluster: value(cluster), Comment: comment, Author: author,
	}, length)
	if err != nil {
		return nil, err
	}
	return m.silenceOf(s), nil
}

func (m mutation) ExpireSilence(ctx context.Context, id string, claimed *string) (*model.Silence, error) {
	author, err := access.Author(ctx, value(claimed))
	if err != nil {
		return nil, err
	}
	s, err := m.board.Marks().Expire(id, author)
	if err != nil {
		return nil, err
	}
	return m.silenceOf(s), nil
}
