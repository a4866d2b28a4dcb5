package graph

import (
	"context"
	"errors"
	"net/http"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/foghorn/foghorn/internal/output/budget"
)

// shortQuery is the longest query that is checked in a small turn. The check compares each pair of fields.
const shortQuery = 1 << 10

// budgeted is a transport whose requests are worked on within the budget.
type budgeted struct {
	graphql.Transport
	budget  *budget.Budget
	checked graphql.Cache[*ast.QueryDocument]
}

func (b budgeted) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	e := &execution{GraphExecutor: executor, budgeted: b, w: w, free: func() {}}
	defer func() { e.free() }()
	b.Transport.Do(w, r, e)
}

// An execution is the work of one request.
type execution struct {
	graphql.GraphExecutor
	budgeted
	w http.ResponseWriter

	// room is for its largest reply, as a subscription keeps that buffer.
	room int
	free func()
}

func (e *execution) CreateOperationContext(ctx context.Context, params *graphql.RawParams) (*graphql.OperationContext, gqlerror.List) {
	kind := budget.SmallQuery
	if _, known := e.checked.Get(ctx, params.Query); !known && len(params.Query) > shortQuery {
		kind = budget.LargeQuery
	}
	end, err := e.budget.Turn(ctx, kind)
	if err != nil {
		return &graphql.OperationContext{}, e.refusal(err).Errors
	}
	defer end()
	op, faults := e.GraphExecutor.CreateOperationContext(ctx, params)
	return op, fewFaults(faults)
}

// fewFaults keeps the first faults of a query, while they make a small reply.
func fewFaults(faults gqlerror.List) (kept gqlerror.List) {
	room := maxBody
	for _, fault := range faults[:min(len(faults), maxErrors)] {
		if len(fault.Message) > room {
			fault.Message = fault.Message[:room] + "…"
			return append(kept, fault)
		}
		room -= len(fault.Message)
		kept = append(kept, fault)
	}
	return kept
}

func (e *execution) DispatchOperation(ctx context.Context, op *graphql.OperationContext) (graphql.ResponseHandler, context.Context) {
	next, opCtx := e.GraphExecutor.DispatchOperation(ctx, op)
	isQuery := op.Operation.Operation != ast.Subscription
	kind, over := budget.SmallQuery, false
	// A query that outgrows a small turn is run again, which a mutation must not be.
	if !isQuery && costOf(op) > smallValues || op.Operation.Operation == ast.Mutation {
		kind = budget.LargeQuery
	}
	return func(replyCtx context.Context) *graphql.Response {
		if over {
			return nil
		}
		t := &tally{budget: e.budget, kind: kind, repeatable: isQuery}
		reply, err := e.answer(replyCtx, t, next)
		kind = t.kind
		if errors.Is(err, errOutgrown) {
			next, _ = e.GraphExecutor.DispatchOperation(ctx, op)
			reply, err = e.answer(replyCtx, &tally{budget: e.budget, kind: kind}, next)
		}
		// A subscription that went on after a refusal would have lost an event.
		over = isQuery || err != nil
		if err != nil {
			return e.refusal(err)
		}
		return reply
	}, opCtx
}

// answer works out the next reply, and finds room for it.
func (e *execution) answer(request context.Context, t *tally, next graphql.ResponseHandler) (*graphql.Response, error) {
	ctx, stop := context.WithCancelCause(context.WithValue(request, tallyKey{}, t))
	defer stop(nil)
	t.stop = stop
	defer t.end()
	reply := next(ctx)
	switch {
	case request.Err() != nil:
		return nil, budget.Ended(request)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case reply == nil || len(reply.Data) <= e.room:
		return reply, nil
	}
	e.free()
	findRoom := e.budget.Room
	if graphql.GetOperationContext(ctx).Operation.Operation == ast.Subscription {
		findRoom = e.budget.LastingRoom
	}
	free, err := findRoom(ctx, len(reply.Data))
	if err != nil {
		return nil, err
	}
	e.room, e.free = len(reply.Data), free
	return reply, nil
}

// refusal tells of an error that leaves no data. If asking again may help, the status says so.
func (e *execution) refusal(err error) *graphql.Response {
	_, isStream := e.Transport.(transport.SSE)
	if _, busy := errors.AsType[*budget.Refusal](err); busy && !isStream {
		e.w.Header().Set("Retry-After", budget.RetryAfter)
		e.w.WriteHeader(http.StatusServiceUnavailable)
	}
	return &graphql.Response{Errors: gqlerror.List{{Message: err.Error()}}}
}
