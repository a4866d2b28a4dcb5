package dialect

import (
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/measure"
)

// tables are in order of preference: the brokers' own counts, then those
// derived from offsets, then Confluent Cloud's, which are minutes late.
var tables = []*table{
	jmxRules, strimziReporter, confluentRules, noRules, noRulesLowercase, redpanda,
	kafkaExporter, kminion, confluentCloud,
	micrometer, clientRules, clientReporter, pushed,
}

// table is a dialect's rows. Dialects share names, so the series of the first
// row, which is a table's own, tells which of them is there.
type table struct {
	measure.Dialect
	scope scope
	late  bool // its samples are dated minutes in the past
	rows  []row
}

// scope is what one scrape target reports on. It decides how copies are found.
type scope int

const (
	ownNode      scope = iota // targets add up
	wholeCluster              // targets repeat each other
	ownClients                // targets add up, and each may use another dialect
)

// kind is how a series becomes a value.
type kind int

const (
	gauge   kind = iota
	counter      // only grows, until a restart
	offset       // grows, but may be moved back, and is -1 when unset
)

// row says how to read one measure from one family of series.
type row struct {
	measure measure.Measure
	// metric is a metric's name, or a regular expression for several.
	metric string
	// pin has label values that the series must have to be detected or read.
	// It can use the labels that detection groups by; see detect.go.
	pin labels
	// where has further PromQL matchers.
	where string
	// by gives the label of each dimension.
	by dims

	kind kind
	// expr converts the values, $x, to the measure's unit. It may refer to a
	// second metric, named by with, as $with.
	expr, with string
	// unique, if set, lists the labels that make a value distinct. Otherwise
	// all do, but for those that the scope says tell copies apart.
	unique []string
	// worst combines values by their maximum, not their sum.
	worst bool
	// fallback rows are used only where no other row will do.
	fallback bool

	// times names a label that holds a number to multiply the value by.
	times string
	// twins: a topic with dots is repeated with underscores.
	twins bool
}

type (
	labels map[string]string
	dims   map[measure.Dimension]string
)

// present stands, in a pin, for any value but the empty one.
const present = "*"

// Matchers that rows share.
const (
	userTopics = `topic!~"__consumer_offsets|__transaction_state|__share_group_state|__cluster_metadata"`
	realTopics = `topic!="__cluster_metadata"`
)

func (r *row) supports(want []measure.Dimension) bool {
	return !slices.ContainsFunc(want, func(d measure.Dimension) bool { return r.by[d] == "" })
}

// example is the row's metric as a person would look for it.
func (r *row) example() string {
	name := strings.NewReplacer("(_total)?", "", foldedProcessor, "", anyPrefix, "", pushedUnit, "").Replace(r.metric)
	if bean := r.pin["name"]; bean != "" {
		name += `{name="` + bean + `"}`
	}
	return name
}
