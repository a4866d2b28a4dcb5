// Package graph serves GraphQL. schema.graphql comes first: gqlgen generates
// packages exec and model from it, and the resolvers here fill them from views.
package graph

//go:generate go run generate.go

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/extension"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/budget"
	"github.com/foghorn/foghorn/internal/output/graph/exec"
	"github.com/foghorn/foghorn/internal/output/graph/model"
	"github.com/foghorn/foghorn/internal/store/board"
)

// Handler returns the handler for /api/graphql.
func Handler(b board.Board, shared *budget.Budget, log *slog.Logger) http.Handler {
	s := handler.New(exec.NewExecutableSchema(exec.Config{Resolvers: &root{board: b, streams: make(chan struct{}, maxSubscriptions)}}))
	checked := lru.New[*ast.QueryDocument](32)
	for _, t := range []graphql.Transport{transport.SSE{KeepAlivePingInterval: 15 * time.Second}, transport.GET{}, transport.POST{}} {
		s.AddTransport(budgeted{t, shared, checked})
	}
	s.SetQueryCache(checked)
	s.SetValidationRulesFn(validationRules)
	s.SetParserTokenLimit(maxTokens)
	s.Use(extension.Introspection{})
	s.Use(limits{clusters: len(b)})
	s.AroundFields(countField)
	s.SetErrorPresenter(fewErrors)
	s.SetRecoverFunc(func(_ context.Context, p any) error {
		log.Error("a GraphQL resolver failed", "panic", p)
		return errors.New("this field failed because of a fault in Foghorn; its log has the details")
	})
	return guard(s)
}

type root struct {
	board   board.Board
	streams chan struct{} // a place for each subscription
}

type (
	query           struct{ *root }
	mutation        struct{ *root }
	subscription    struct{ *root }
	clusterResolver struct{}
	findingResolver struct{}
	groupResolver   struct{}
	topicResolver   struct{}
)

func (r *root) Query() exec.QueryResolver               { return query{r} }
func (r *root) Mutation() exec.MutationResolver         { return mutation{r} }
func (r *root) Subscription() exec.SubscriptionResolver { return subscription{r} }
func (r *root) Cluster() exec.ClusterResolver           { return clusterResolver{} }
func (r *root) Finding() exec.FindingResolver           { return findingResolver{} }
func (r *root) Group() exec.GroupResolver               { return groupResolver{} }
func (r *root) Topic() exec.TopicResolver               { return topicResolver{} }

func (r *root) named(name *string) (*board.Cluster, error) {
	if c := r.board.Cluster(value(name)); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("there is no cluster named %q; ask for { clusters { name } }", value(name))
}

func clusterOf(c *board.Cluster, v *view.View) *model.Cluster {
	out := &model.Cluster{Name: c.Name, AsOf: unlessZero(v.DataTime()), Problem: unlessZero(v.Problem), Board: c, View: v}
	if v.Snapshot != nil {
		out.ID = unlessZero(v.Snapshot.ID)
	}
	return out
}

func (q query) Clusters(ctx context.Context, team *string) (clusters []model.Cluster, _ error) {
	for _, c := range q.board {
		one, err := q.Cluster(ctx, &c.Name, team)
		if err != nil {
			return nil, err
		}
		clusters = append(clusters, *one)
	}
	return clusters, nil
}

func (q query) Cluster(_ context.Context, name, team *string) (*model.Cluster, error) {
	c, err := q.named(name)
	if err != nil {
		return nil, err
	}
	v, _ := c.View()
	if team != nil && !v.Teams.Has(*team) {
		return nil, fmt.Errorf("there is no team named %q; ask for { teams { name } }", *team)
	}
	return clusterOf(c, v.OfTeam(value(team))), nil
}
