package finding

import (
	"fmt"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/cluster"
)

// A Spelling is how one client's settings are written.
type Spelling struct {
	BatchName, LimitName string
	batch, limit         string // formats
}

var javaSpelling = Spelling{"max.poll.records", "max.poll.interval.ms", "max.poll.records=%d", "max.poll.interval.ms=%d"}

const (
	springBatch = "spring.kafka.consumer.max-poll-records=%[1]d"
	springLimit = "spring.kafka.consumer.properties[max.poll.interval.ms]=%[1]d"
)

// SpellingOf returns a client's spelling. Spring looks like Java to a broker,
// so Java's has Spring Boot's beneath it as a comment.
func SpellingOf(c cluster.Client) Spelling {
	s := javaSpelling
	switch c {
	case cluster.Java:
		s.batch += "\n# Spring Boot: " + springBatch
		s.limit += "\n# Spring Boot: " + springLimit
	case cluster.Spring:
		s.batch, s.limit = springBatch, springLimit
	case cluster.Connect:
		s.batch, s.limit = `"consumer.override.max.poll.records": "%d"`, `"consumer.override.max.poll.interval.ms": "%d"`
	case cluster.KafkaStreams:
		s.batch, s.limit = "main.consumer."+s.batch, "main.consumer."+s.limit
	case cluster.KafkaPython, cluster.Aiokafka:
		s = Spelling{"max_poll_records", "max_poll_interval_ms", "max_poll_records=%d", "max_poll_interval_ms=%d"}
	}
	return s
}

// Written returns the spelling of a file, given its two lines with %d for the value.
func Written(batch, limit string) *Spelling {
	return &Spelling{javaSpelling.BatchName, javaSpelling.LimitName, batch, limit}
}

// Batch returns the line that sets the batch size.
func (s Spelling) Batch(records int) string { return fmt.Sprintf(s.batch, records) }

// Limit returns the line that sets the poll limit.
func (s Spelling) Limit(d time.Duration) string { return fmt.Sprintf(s.limit, d.Milliseconds()) }

// Statement returns the lines of Foghorn's configuration file that state one
// of a group's settings.
func Statement(clusterName, group, key string, value int64) string {
	return fmt.Sprintf("clusters:\n  - name: %s\n    groups:\n      %s: {%s: %d}", strconv.Quote(clusterName), strconv.Quote(group), key, value)
}
