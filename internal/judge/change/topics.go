package change

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/text/words"
)

type topic struct {
	id         cluster.TopicID
	partitions int
	config     *cluster.TopicConfig
	surge      time.Time // when the last one began
}

func (t *Tracker) observeTopics(v *view.View) {
	if t.topics == nil {
		t.topics = make(map[string]*topic)
	}
	maps.DeleteFunc(t.topics, func(name string, _ *topic) bool { return v.Topic(name) == nil })
	for i := range v.Topics {
		shown := &v.Topics[i]
		if shown.Internal || len(shown.Partitions) == 0 {
			continue
		}
		was := t.topics[shown.Name]
		if was == nil || was.id != shown.ID {
			was = &topic{id: shown.ID, partitions: len(shown.Partitions)}
			t.topics[shown.Name] = was
		}
		change := view.Change{At: v.Time, Topic: shown.Name}
		if n := len(shown.Partitions); n != was.partitions {
			change.Kind = view.PartitionCount
			t.add(change, "Topic %s went from %s to %d.", words.Code(shown.Name), words.Count(was.partitions, "partition"), n)
			was.partitions = n
		}
		if was.config != nil && shown.Config != nil && *was.config != *shown.Config {
			change.Kind = view.TopicSettings
			for _, difference := range differences(was.config, shown.Config) {
				t.add(change, "On topic %s, %s. Settings are read every five minutes.", words.Code(shown.Name), difference)
			}
		}
		was.config = cmp.Or(shown.Config, was.config)
		if surge := shown.Traffic.Surge; surge.Since.After(was.surge) {
			change.Kind, was.surge = view.Surge, surge.Since
			t.add(change, "Traffic on %s surged to %s, from a usual %s.", words.Code(shown.Name), words.Rate(shown.In.Value), words.Rate(surge.Usual))
		}
	}
}

func differences(was, now *cluster.TopicConfig) (all []string) {
	note := func(setting string, write func(*cluster.TopicConfig) string) {
		if before, after := write(was), write(now); before != after {
			all = append(all, fmt.Sprintf("`%s` went from %s to %s", setting, before, after))
		}
	}
	note("retention.ms", func(c *cluster.TopicConfig) string {
		return limit(int64(c.Retention), c.Retention.Milliseconds(), words.Duration(c.Retention))
	})
	note("retention.bytes", func(c *cluster.TopicConfig) string {
		return limit(c.RetentionBytes, c.RetentionBytes, words.Bytes(c.RetentionBytes))
	})
	note("min.insync.replicas", func(c *cluster.TopicConfig) string { return strconv.Itoa(c.MinISR) })
	note("cleanup.policy", func(c *cluster.TopicConfig) string {
		return map[[2]bool]string{{true, false}: "delete", {false, true}: "compact", {true, true}: "compact and delete", {}: "none"}[[2]bool{c.Deletes, c.Compacted}]
	})
	return all
}

// limit writes a retention as it was set, since rounding would hide a small change.
func limit(stored, set int64, rounded string) string {
	switch stored {
	case 0:
		return "unlimited"
	case cluster.NoRetention:
		return "0"
	}
	return words.Number(set) + " (" + rounded + ")"
}
