package dialect

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
)

// Brokers' series add up, so a second copy of them doubles every total. Labels
// cannot show a copy: two jobs may hold the same brokers or different ones, and
// two ports on a host may be one broker or two. But some roles belong to one
// node of a cluster. Each series that claims such a role is a witness of one
// whole copy.

// witnessRoles has selectors, short of their closing brace, that are positive
// on the node with each role.
var witnessRoles = map[string][]string{
	"controller": {
		`kafka_controller_kafkacontroller_activecontrollercount{`,
		`kafka_controller_KafkaController_Value{name="ActiveControllerCount",`,
		`kafka_controller_kafkacontroller_value{name="ActiveControllerCount",`,
		`redpanda_cluster_partitions{`,
	},
	// Only a partition's leader counts its replicas.
	"leader": {
		`kafka_cluster_partition_replicascount{topic="__consumer_offsets",partition="0",`,
		`kafka_cluster_Partition_Value{name="ReplicasCount",topic="__consumer_offsets",partition="0",`,
		`kafka_cluster_partition_value{name="ReplicasCount",topic="__consumer_offsets",partition="0",`,
	},
}

const witnessLabel = "foghorn_witness"

func witnessQuery(selector []string) string {
	var parts []string
	for _, role := range slices.Sorted(maps.Keys(witnessRoles)) {
		for i, start := range witnessRoles[role] {
			x := start + strings.Join(selector, ",") + "}"
			// While a role changes hands, the old and new holders may both be seen
			// with it, so only one that has had it for a while counts.
			held := fmt.Sprintf("min_over_time(%s[5m]) > 0 and %s", x, x)
			parts = append(parts, tagged(held, witnessLabel, fmt.Sprint(role, " ", i)))
		}
	}
	return strings.Join(parts, " or ")
}

// copies is what the witnesses show.
type copies struct {
	// wholeJobs has, for each role, the jobs that hold a witness of it.
	wholeJobs map[string][]string
	// wholePorts likewise has the ports on which one host of one job claims it.
	wholePorts map[string][]string
	// replicaLabels are those given, and any found to tell copies of a target apart.
	replicaLabels []string
	warnings      []string
}

func findCopies(witnesses []promql.Series, replicaLabels []string) copies {
	c := copies{wholeJobs: map[string][]string{}, wholePorts: map[string][]string{}}
	var found, mixed []string
	seen := map[[2]string][]map[string]string{} // by role and job
	for _, w := range witnesses {
		a := w.Labels
		role := roleOf(a)
		host, port, _ := net.SplitHostPort(a["instance"])
		c.wholeJobs[role] = distinct(append(c.wholeJobs[role], a["job"]))
		peers := seen[[2]string{role, a["job"]}]
		seen[[2]string{role, a["job"]}] = append(peers, a)
		// A fleet may have hundreds, and a few are enough to compare with.
		for _, b := range peers[max(0, len(peers)-8):] {
			if h, p, _ := net.SplitHostPort(b["instance"]); host != "" && h == host && p != port {
				c.wholePorts[role] = distinct(append(c.wholePorts[role], port, p))
				continue
			}
			if a[witnessLabel] != b[witnessLabel] {
				continue // their metrics' own labels differ
			}
			differ := slices.DeleteFunc(differingLabels(a, b), func(l string) bool { return slices.Contains(replicaLabels, l) })
			if slices.Contains(differ, "instance") {
				mixed = append(mixed, differ...)
			} else {
				found = append(found, differ...)
			}
		}
	}
	c.replicaLabels = distinct(slices.Concat(replicaLabels, found))
	if len(found) > 0 {
		c.warnings = append(c.warnings, fmt.Sprintf("Brokers' series are repeated with different values of %s, and are counted once. If these are replicas of Prometheus, list the label in replica_labels; if they are clusters, set a selector.", list(found)))
	}
	if len(mixed) > 0 {
		c.warnings = append(c.warnings, fmt.Sprintf("One job holds several clusters, or one under several addresses, which differ in %s. Their figures are mixed; set a selector that picks one.", list(mixed)))
	}
	for _, jobs := range c.wholeJobs {
		if len(jobs) > 1 {
			c.warnings = append(c.warnings, fmt.Sprintf("The jobs %s each hold a whole cluster, so each measure is read from one of them. If they are different clusters, set a selector.", list(jobs)))
		}
	}
	for _, ports := range c.wholePorts {
		c.warnings = append(c.warnings, fmt.Sprintf("The ports %s each serve a whole cluster, so each measure is read from one of them. If they are different clusters, set a selector.", list(ports)))
	}
	return c
}

func roleOf(witness map[string]string) string {
	role, _, _ := strings.Cut(witness[witnessLabel], " ")
	return role
}

func differingLabels(a, b map[string]string) []string {
	either := maps.Clone(a)
	maps.Copy(either, b)
	maps.DeleteFunc(either, func(name, _ string) bool { return a[name] == b[name] || !promql.IsLabelName(name) })
	return slices.Collect(maps.Keys(either))
}

// repeated picks, among the jobs or ports that have some number of a row's
// series, those to leave out: of those that share a role, all but the fullest.
func repeated(whole map[string][]string, seriesOf map[string]float64) []string {
	var skip []string
	for _, role := range slices.Sorted(maps.Keys(whole)) {
		rivals := slices.DeleteFunc(slices.Clone(whole[role]), func(name string) bool { return seriesOf[name] == 0 || slices.Contains(skip, name) })
		slices.SortStableFunc(rivals, func(a, b string) int { return cmp.Compare(seriesOf[b], seriesOf[a]) })
		skip = append(skip, rivals[min(1, len(rivals)):]...)
	}
	return skip
}

// clusterWarnings reports labels that name more than one cluster.
func clusterWarnings(inventory []promql.Series) []string {
	var warnings []string
	for _, label := range clusterLabels {
		var values []string
		for _, line := range inventory {
			if v := line.Labels[label]; v != "" {
				values = append(values, v)
			}
		}
		values = distinct(values)
		if len(values) > 1 {
			warnings = append(warnings, fmt.Sprintf("The label %s names several clusters (%s), and their figures are mixed. Set a selector such as %s=%s.", label, list(values), label, promql.Quote(values[0])))
		}
	}
	return warnings
}

// list quotes the first few of some names.
func list(names []string) string {
	const most = 5
	var quoted []string
	for i, name := range distinct(names) {
		if i == most {
			quoted = append(quoted, "…")
			break
		}
		quoted = append(quoted, promql.Quote(name))
	}
	return strings.Join(quoted, ", ")
}
