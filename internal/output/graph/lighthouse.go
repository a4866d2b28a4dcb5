package graph

import (
	"context"
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/output/graph/model"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
)

// lighthouse answers one of Lighthouse's fields: from Prometheus, as Lighthouse
// does, or else from what the brokers show.
func (q query) lighthouse(ctx context.Context, name string, cluster *string) (*model.JSONResult, error) {
	c, err := q.named(cluster)
	if err != nil {
		return nil, err
	}
	var reply dialect.LighthouseReply
	if reader := c.Charts.Others; reader != nil {
		reply, err = reader.Lighthouse(ctx, name, time.Now())
	}
	if v, _ := c.View(); len(reply.Series) == 0 && v.Fresh() {
		for _, field := range dialect.LighthouseFields() {
			if field.Name != name {
				continue
			}
			if f := v.Figure(field.Measure); f.Known {
				reply.AsOf, reply.Series = f.AsOf, []dialect.LighthouseSeries{field.Total(f.Value)}
			}
		}
	}
	if len(reply.Series) == 0 {
		return nil, err
	}
	data := &model.Data{ResultType: new("vector")}
	for _, s := range reply.Series {
		data.Result = append(data.Result, &model.Result{
			Value:  []*int64{new(reply.AsOf.Unix()), new(int64(min(s.Value, math.MaxInt64/2)))},
			Metric: &model.Metric{Name: &s.Name, Instance: unlessZero(s.Instance), Job: unlessZero(s.Job), KafkaID: unlessZero(s.KafkaID), Topic: unlessZero(s.Topic)},
		})
	}
	return &model.JSONResult{Status: new("success"), Data: data}, nil
}

func (q query) Prometheus(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "prometheus", cluster)
}

func (q query) ReceivedBytes(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "receivedBytes", cluster)
}

func (q query) SentBytes(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "sentBytes", cluster)
}

func (q query) ReceivedRecords(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "receivedRecords", cluster)
}

func (q query) SentRecords(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "sentRecords", cluster)
}

func (q query) SuccessfulAuthenticationCount(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "successfulAuthenticationCount", cluster)
}

func (q query) ActiveConnectionCount(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "activeConnectionCount", cluster)
}

func (q query) RetainedBytes(ctx context.Context, cluster *string) (*model.JSONResult, error) {
	return q.lighthouse(ctx, "retainedBytes", cluster)
}
