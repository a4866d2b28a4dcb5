package dialect

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// needs says what would provide a measure, split by the given dimensions.
func needs(info measure.Info, by []measure.Dimension) string {
	subject := strings.ToLower(info.Title[:1]) + info.Title[1:]
	joint := " by "
	for _, d := range by {
		subject, joint = subject+joint+string(d), " and "
	}
	var example *row
	var exampleIsUsual bool
	var providers []string
	for _, t := range tables {
		for i := range t.rows {
			r := &t.rows[i]
			if r.measure == info.Measure && r.supports(by) {
				providers = append(providers, t.provider(r))
				// Most readers run Apache Kafka, so a vendor's name is the last resort.
				isUsual := !r.fallback && t != redpanda && t != confluentCloud
				if example == nil || isUsual && !exampleIsUsual {
					example, exampleIsUsual = r, isUsual
				}
			}
		}
	}
	if example == nil {
		return fmt.Sprintf("No exporter gives %s.", subject)
	}
	providers = distinct(providers)
	list := providers[len(providers)-1]
	if len(providers) > 1 {
		list = strings.Join(providers[:len(providers)-1], ", ") + " or " + list
	}
	return fmt.Sprintf("For %s, Prometheus must scrape a series such as %s, from %s.", subject, example.example(), list)
}

// provider names what a user would set up to get a row.
func (t *table) provider(r *row) string {
	metric := strings.ToLower(r.metric)
	switch {
	case t == pushed:
		return "a broker's plug-in for client telemetry"
	case t.scope == ownClients:
		return "Java clients (with Micrometer, jmx_exporter or the Strimzi reporter)"
	case strings.HasPrefix(metric, "kafka_controller_"):
		return "the controller nodes (with jmx_exporter or the Strimzi reporter)"
	case t == kafkaExporter:
		return "kafka_exporter"
	case t == redpanda:
		return "Redpanda"
	case t.scope == wholeCluster:
		return t.Title
	case r.measure == measure.Lag:
		return "the brokers of Amazon MSK or Confluent Server"
	}
	return "the brokers (with jmx_exporter or the Strimzi reporter)"
}

// whyEmpty tells a selector that matches nothing, a server that scrapes other
// things, and one that holds nothing apart.
func (r *Reader) whyEmpty(ctx context.Context, now time.Time) (string, error) {
	if len(r.selector) > 0 {
		all, err := r.querier.Query(ctx, inventoryQuery(nil), now)
		if err != nil {
			return "", err
		}
		if len(all.Series) > 0 {
			return fmt.Sprintf("Prometheus has Kafka's series, but none matches the selector %s. Check its labels against those series; a server's external labels do not count.", braces(r.selector)), nil
		}
	}
	targets, err := r.querier.Query(ctx, "count(up)", now)
	if err != nil {
		return "", err
	}
	if len(targets.Series) == 0 {
		return "Prometheus answers, but has no Kafka series and no targets. Check that this is the right server and tenant, and that it scrapes a Kafka exporter.", nil
	}
	return "Prometheus answers, but has no recent Kafka series under a name that Foghorn knows. Check on its Targets page that a Kafka exporter is listed and up.", nil
}

// noSamples explains an empty answer from a source that was detected.
func (q *request) noSamples(when string) string {
	s := q.sources[0]
	text := fmt.Sprintf("Prometheus has no value of %s %s.", s.example(), when)
	if q.Only != (measure.Key{}) {
		text = fmt.Sprintf("Prometheus has no value of %s for this name %s. Exporters leave out what is idle.", s.example(), when)
	}
	if s.kind != gauge {
		text += " A rate needs two scrapes."
	}
	return text
}
