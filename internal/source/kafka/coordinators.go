package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

const (
	// transactionsEvery is how often open transactions are listed, unless one holds a group back.
	transactionsEvery = time.Minute
	heldEvery         = 15 * time.Second
	// mostTransactions is how many of each coordinator's are described.
	mostTransactions = 1000
)

// readOpenTransactions asks each coordinator which transactions it has open.
func (r *round) readOpenTransactions(ctx context.Context, holding bool) {
	if !r.named[transactionsTopic] && !holding {
		return
	}
	every, was := transactionsEvery, &cluster.Transactions{}
	if r.last != nil && r.last.Transactions != nil {
		r.Transactions, was = r.last.Transactions, r.last.Transactions
	}
	if holding {
		every = heldEvery
	} else if was.Refusal == cluster.Denied {
		every = deniedFor
	}
	if time.Since(was.At) < every || !r.budget.allows(transactions) {
		return
	}
	all := &cluster.Transactions{At: time.Now()}
	if len(r.failures) > 0 || r.leaderless(transactionsTopic) {
		all.Refusal = cluster.Unanswered
	}
	r.each(ctx, func(ctx context.Context, broker int32) error {
		open, refusal := r.openTransactions(ctx, broker)
		r.mu.Lock()
		defer r.mu.Unlock()
		all.Open, all.Refusal = append(all.Open, open...), cmp.Or(refusal, all.Refusal)
		return nil // a broker that fails this has failed at nothing else
	})
	slices.SortFunc(all.Open, func(a, b cluster.Transaction) int { return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.ID, b.ID)) })
	r.Transactions = all
}

func (r *round) leaderless(topic string) bool {
	t := r.Topic(topic)
	return t != nil && slices.ContainsFunc(t.Partitions, func(p cluster.Partition) bool { return p.Offline() })
}

func (r *round) openTransactions(ctx context.Context, broker int32) (open []cluster.Transaction, refusal cluster.Refusal) {
	if known, _ := r.supports(ctx, broker, kmsg.ListTransactions, 0); !known {
		return nil, cluster.Unsupported
	}
	list := kmsg.NewPtrListTransactionsRequest()
	list.StateFilters = []string{"Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence"}
	listed, err := ask[*kmsg.ListTransactionsResponse](ctx, r.Client, broker, list)
	if err != nil || listed.ErrorCode != 0 {
		return nil, cluster.Unanswered
	}
	// Only a login that may describe every id may describe a made-up one.
	describe := kmsg.NewPtrDescribeTransactionsRequest()
	describe.TransactionalIDs = []string{probeName}
	for i, t := range listed.TransactionStates {
		if i == mostTransactions {
			refusal = cluster.Unanswered
			break
		}
		describe.TransactionalIDs = append(describe.TransactionalIDs, t.TransactionalID)
	}
	described, err := ask[*kmsg.DescribeTransactionsResponse](ctx, r.Client, broker, describe)
	if err != nil {
		return nil, cluster.Unanswered
	}
	for _, t := range described.TransactionStates {
		switch {
		case t.ErrorCode == kerr.TransactionalIDAuthorizationFailed.Code:
			refusal = cluster.Denied
		case t.TransactionalID == probeName:
		case t.ErrorCode != 0:
			refusal = cmp.Or(refusal, cluster.Unanswered)
		default:
			if seen := r.transactionOf(&t); len(seen.Partitions) > 0 {
				open = append(open, seen)
			}
		}
	}
	return open, refusal
}

func (r *round) transactionOf(seen *kmsg.DescribeTransactionsResponseTransactionState) cluster.Transaction {
	t := cluster.Transaction{ID: seen.TransactionalID, Began: time.UnixMilli(seen.StartTimestamp), Timeout: time.Duration(seen.TimeoutMillis) * time.Millisecond}
	for _, topic := range seen.Topics {
		if r.Topic(topic.Topic) != nil {
			t.Partitions = cluster.AppendPartitions(t.Partitions, topic.Topic, topic.Partitions)
		}
	}
	return t
}
