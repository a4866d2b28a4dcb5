package dialect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Relay reads the findings of the Foghorns that watch brokers. It returns nil if Prometheus scrapes none.
// One that has only a Prometheus is left out, or this one would hear its own findings back, and never clear them.
func (r *Reader) Relay(ctx context.Context, now time.Time) (*measure.Relay, error) {
	promQL := fmt.Sprintf(`(foghorn_finding%[1]s or label_replace(foghorn_up%[1]s, "code", "-", "", "")) unless on (job, instance, cluster_name) (foghorn_watches_brokers%[1]s == 0)`, braces(r.selector))
	result, err := r.querier.Query(ctx, promQL, now)
	if err != nil || len(result.Series) == 0 {
		return nil, err
	}
	name, err := r.relayedCluster(result.Series)
	if err != nil {
		return nil, err
	}
	relay := &measure.Relay{}
	for _, s := range result.Series {
		if l := s.Labels; l["code"] != "-" && l["cluster_name"] == name {
			relay.Findings = append(relay.Findings, measure.Relayed{Code: l["code"], Severity: l["severity"], Group: l["group"], Topic: l["topic"], Subject: l["subject"], Instance: l["instance"]})
		}
	}
	slices.SortFunc(relay.Findings, func(a, b measure.Relayed) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Instance, b.Instance))
	})
	return relay, nil
}

// relayedCluster returns what the other Foghorn calls this cluster.
func (r *Reader) relayedCluster(all []promql.Series) (string, error) {
	seen := make(map[string]bool)
	for _, s := range all {
		seen[s.Labels["cluster_name"]] = true
	}
	names := slices.Sorted(maps.Keys(seen))
	switch {
	case seen[r.cluster]:
		return r.cluster, nil
	case len(names) == 1:
		return names[0], nil
	}
	return "", invalid("another Foghorn's findings are left out, since they are of the clusters %s; give this cluster one of those as its `name`", words.Names(names, 10))
}
