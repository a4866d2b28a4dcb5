package page

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// shareSources has one source, or none where there are no share groups.
func (r *Request) shareSources() []source {
	if r.View.Snapshot == nil || !r.View.Snapshot.HasShareGroups() {
		return nil
	}
	log := r.View.Log.Shares
	s := source{title: cluster.ShareTopic, gives: "Redeliveries in share groups, and records that Kafka gave up on.", health: reading}
	switch {
	case log.Denied:
		s.health = ui.Health{Tone: ui.Notice, Label: "Not allowed"}
		s.facts = []fact{{"Problem", "This login may not read it, and lag counts records that were given up on as done."}, {"To add it", "Grant Foghorn's login Read on the topic."}}
		return []source{s}
	case log.Partitions == 0:
		s.health, s.facts = ui.Health{Tone: ui.Unknown, Label: "Not read"}, []fact{{"Why", "The brokers have not shown it yet."}}
		return []source{s}
	case r.View.Problem != "":
		s.health = ui.Health{Tone: ui.Unknown, Label: "Out of date"}
	case log.Replaying:
		s.health = ui.Health{Tone: ui.Unknown, Label: "Catching up"}
	case !log.Followed():
		s.health = ui.Health{Tone: ui.Warning, Label: "Behind"}
	}
	s.facts = []fact{
		{"Read", words.Count(log.Records, "record")},
		{"Up to date", fmt.Sprintf("%d of %s", log.Current, words.Count(log.Partitions, "partition"))},
	}
	if log.Skipped > 0 {
		s.facts = append(s.facts, fact{"Passed over", words.Count(log.Skipped, "record")})
	}
	if log.Damaged > 0 {
		s.facts = append(s.facts, fact{"Not decoded", words.Count(log.Damaged, "record")})
	}
	return []source{s}
}
