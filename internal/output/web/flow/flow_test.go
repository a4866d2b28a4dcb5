package flow

import (
	"fmt"
	"slices"
	"testing"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
)

func TestThousandsOfTopicsShowTheSickAndTheBusiest(t *testing.T) {
	v := &view.View{Brokers: true}
	for n := range 3000 {
		name, rate := fmt.Sprintf("%04d", n), cluster.Some(float64(n))
		figures := view.LagFigures{Out: rate}
		v.Topics = append(v.Topics, view.Topic{Topic: &cluster.Topic{Name: name, Partitions: make([]cluster.Partition, 1)}, In: rate})
		v.Groups = append(v.Groups, view.Group{
			Group: &cluster.Group{Name: name}, Lag: view.Lag{LagFigures: figures, Topics: []view.TopicLag{{Name: name, LagFigures: figures}}},
		})
	}
	v.Groups[5].Findings = []finding.Finding{{Code: rules.EvictionLoop.Code, Severity: finding.Critical}}
	v.Topics[7].Partitions[0].Leader = cluster.Unknown
	v.Topics[2999].Writers = []view.Writer{{ClientID: "checkout", Rate: 1000}}
	same := func(name string) string { return name }
	m := Build(v, Links{Topic: same, Group: same})

	var names []string
	var rate, written float64
	for _, n := range m.Topics {
		names, rate = append(names, n.Name), rate+n.Rate.Value
	}
	if slices.Sort(names); !slices.Equal(names, []string{"0005", "0007", "2,991 more topics", "2993", "2994", "2995", "2996", "2997", "2998", "2999"}) {
		t.Errorf("topics are %q", names)
	}
	for _, n := range m.Producers {
		written += n.Rate.Value
	}
	if want := 2999.0 * 3000 / 2; rate != want || written != want || len(m.Producers) != 2 {
		t.Errorf("topics take %v, and %d producers write %v, want %v", rate, len(m.Producers), written, want)
	}
	edge := func(group string) *Edge {
		return m.Reads[slices.IndexFunc(m.Reads, func(e *Edge) bool { return e.To.Name == group })]
	}
	if sick, busy := edge("0005"), edge("2999"); sick.Tone != ui.Critical || sick.width != thinnest || busy.width != widest {
		t.Errorf("the sick edge is %+v, and the busiest %+v", sick, busy)
	}
}
