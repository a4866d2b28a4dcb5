// Package flow draws the map from producers through topics to groups. Width is
// rate and colour is health. Of a large cluster it shows the sick and the busiest.
package flow

import (
	"cmp"
	"slices"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// mostNodes is how many named nodes a column holds.
const mostNodes = 9

// Links give the address of each thing's page.
type Links struct {
	Topic, Group   func(name string) string
	Topics, Groups string
}

// A Map is three columns, and the edges between them.
type Map struct {
	Producers, Topics, Groups []*Node
	Writes, Reads             []*Edge
}

// A Node is a producer, topic or group, or all those that are not shown.
type Node struct {
	Name, Detail, Link string
	Health             ui.Health // zero for a producer or a remainder
	Rate               cluster.Maybe[float64]
	Bytes              string // a second, if known
	Rest               bool

	y float64 // its middle, as a share of the height
}

// An Edge is records on their way.
type Edge struct {
	From, To *Node
	Rate     cluster.Maybe[float64]
	Tone     ui.Tone

	width, fromY, toY float64
}

// Build chooses what to show of a view, and lays it out.
func Build(v *view.View, links Links) *Map {
	m := &Map{}
	groups := rankGroups(v)
	topics := rankTopics(v, groups)
	shown := make(map[string]*Node)
	for _, t := range topics[:min(len(topics), mostNodes)] {
		shown[t.Name] = &Node{Name: ui.Name(t.Name), Link: links.Topic(t.Name), Health: t.health, Rate: t.In, Bytes: bytesIn(t.Topic)}
		if t.health.Tone.Troubled() {
			shown[t.Name].Detail = t.health.Label
		}
		m.Topics = append(m.Topics, shown[t.Name])
	}
	// A place that depends on rate would change from one moment to the next.
	slices.SortFunc(m.Topics, func(a, b *Node) int { return cmp.Compare(a.Name, b.Name) })
	restOfTopics := &Node{Name: words.Count(len(topics)-len(shown), "more topic"), Link: links.Topics, Rest: true}
	nodeOf := make(map[string]*Node, len(topics))
	for _, t := range topics {
		nodeOf[t.Name] = shown[t.Name]
		if shown[t.Name] == nil {
			nodeOf[t.Name] = restOfTopics
			add(&restOfTopics.Rate, t.In)
		}
	}
	if len(topics) > len(shown) {
		m.Topics = append(m.Topics, restOfTopics)
	}
	m.addProducers(topics, nodeOf)
	m.addGroups(groups, nodeOf, links)
	m.layOut()
	return m
}

func bytesIn(t *view.Topic) string {
	switch bytes := ui.Value(t.BytesIn.Value, measure.BytesPerSecond); {
	case !t.BytesIn.Known || t.BytesIn.Value == 0:
		return ""
	case t.Estimated:
		return "≈ " + bytes
	default:
		return bytes
	}
}

type group struct {
	*view.Group
	health ui.Health
	worry  int
}

type topic struct {
	*view.Topic
	health ui.Health
	worry  int // its own or its readers'
}

// worry orders findings, and leaves the rest to be ordered by rate.
func worry(h ui.Health) int { return max(h.Tone.Rank()-ui.Unknown.Rank(), 0) }

func rankGroups(v *view.View) (groups []group) {
	for i := range v.Groups {
		if g := &v.Groups[i]; len(g.Lag.Topics) > 0 {
			health := ui.GroupHealth(v, g)
			groups = append(groups, group{g, health, worry(health)})
		}
	}
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(b.worry-a.worry, cmp.Compare(b.Lag.Out.Value, a.Lag.Out.Value),
			cmp.Compare(b.Lag.Records.Value, a.Lag.Records.Value), cmp.Compare(a.Name, b.Name))
	})
	return groups
}

func rankTopics(v *view.View, groups []group) (topics []topic) {
	// A sick group brings the topic on which it is furthest behind.
	readers, read := make(map[string]int), make(map[string]int)
	for _, g := range groups[:min(len(groups), mostNodes)] {
		furthest := &g.Lag.Topics[0]
		for i := range g.Lag.Topics {
			if t := &g.Lag.Topics[i]; !t.Left && (furthest.Left || t.Records.Value > furthest.Records.Value) {
				furthest = t
			}
		}
		readers[furthest.Name] = max(readers[furthest.Name], g.worry)
		read[furthest.Name] = 1
	}
	healthOf := ui.TopicHealths(v)
	for i := range v.Topics {
		t := &v.Topics[i]
		health := healthOf(t)
		if w := max(worry(health), readers[t.Name]); w > 0 || !t.Internal {
			topics = append(topics, topic{t, health, w})
		}
	}
	slices.SortFunc(topics, func(a, b topic) int {
		return cmp.Or(b.worry-a.worry, cmp.Compare(b.In.Value, a.In.Value), read[b.Name]-read[a.Name], cmp.Compare(a.Name, b.Name))
	})
	return topics
}

func (m *Map) addProducers(topics []topic, nodeOf map[string]*Node) {
	rates := make(map[string]float64)
	var names []string
	for _, t := range topics {
		for _, w := range t.Writers {
			if _, seen := rates[w.ClientID]; !seen {
				names = append(names, w.ClientID)
			}
			rates[w.ClientID] += w.Rate
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(rates[b], rates[a]), cmp.Compare(a, b)) })
	shown := make(map[string]*Node)
	for _, name := range names[:min(len(names), mostNodes)] {
		shown[name] = &Node{Name: ui.Name(name), Rate: cluster.Some(rates[name])}
		m.Producers = append(m.Producers, shown[name])
	}
	rest := &Node{Name: "Other producers", Rest: true}
	if len(names) == 0 {
		rest.Name = "All producers"
	}
	needed := false
	for _, t := range topics {
		unnamed, named := t.In, false
		for _, w := range t.Writers {
			if from := shown[w.ClientID]; from != nil {
				connect(&m.Writes, from, nodeOf[t.Name], cluster.Some(w.Rate))
				unnamed.Value, named = unnamed.Value-w.Rate, true
			}
		}
		// Clients and brokers measure over different times, so a small difference is nobody.
		if !named || unnamed.Known && unnamed.Value > t.In.Value/5 {
			connect(&m.Writes, rest, nodeOf[t.Name], unnamed)
			add(&rest.Rate, unnamed)
			needed = true
		}
	}
	if needed {
		m.Producers = append(m.Producers, rest)
	}
}

func (m *Map) addGroups(groups []group, nodeOf map[string]*Node, links Links) {
	rest := &Node{Name: words.Count(len(groups)-mostNodes, "more group"), Link: links.Groups, Rest: true}
	troubled := 0
	for i, g := range groups {
		to := rest
		if i < mostNodes {
			to = &Node{Name: ui.Name(g.Name), Link: links.Group(g.Name), Health: g.health}
			if g.health.Tone.Troubled() {
				to.Detail = g.health.Label
			}
			m.Groups = append(m.Groups, to)
		} else if g.health.Tone.Troubled() {
			troubled++
		}
		add(&to.Rate, g.Lag.Out)
		for j := range g.Lag.Topics {
			if t := &g.Lag.Topics[j]; !t.Left && nodeOf[t.Name] != nil {
				connect(&m.Reads, nodeOf[t.Name], to, t.Out)
			}
		}
	}
	if troubled > 0 {
		rest.Detail = words.Number(troubled) + " with findings"
	}
	if len(groups) > mostNodes {
		m.Groups = append(m.Groups, rest)
	}
}

// connect adds to an edge. There are at most a hundred of them to search.
func connect(edges *[]*Edge, from, to *Node, rate cluster.Maybe[float64]) {
	i := slices.IndexFunc(*edges, func(e *Edge) bool { return e.From == from && e.To == to })
	if i < 0 {
		i, *edges = len(*edges), append(*edges, &Edge{From: from, To: to, Tone: to.Health.Tone})
	}
	add(&(*edges)[i].Rate, rate)
}

func add(sum *cluster.Maybe[float64], part cluster.Maybe[float64]) {
	if part.Known {
		*sum = cluster.Some(sum.Value + part.Value)
	}
}
