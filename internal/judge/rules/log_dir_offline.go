package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/measure"
	"github.com/foghorn/foghorn/internal/text/words"
)

// LogDirOffline is a failed disk on a broker that goes on without it.
var LogDirOffline = &Rule{
	Code:        "log-dir-offline",
	Severity:    finding.Warning,
	Consequence: "Its replicas stay out of sync, and Kafka does not move them by itself.",
	Steps:       []finding.Step{{Text: "Read the broker's log for the error, mend or replace the disk, and restart the broker. It does not try the directory again until then."}},
	Manual: Manual{
		Section: TheCluster,
		Text:    "A broker says that one of its log directories has failed. It is asked once a minute. A broker with only one directory stops instead. Where brokers do not show their directories, Prometheus's count stands in.",
		Remedy:  "mend the disk, and restart the broker.",
	},
	Cluster:        logDirOffline,
	ScrapedCluster: scrapedLogDirs,
}

func logDirOffline(c *Cluster) (answer Answer) {
	if len(c.Disks) == 0 && !slices.ContainsFunc(c.open, func(e entry) bool { return e.Subject != "" }) {
		return scrapedLogDirs(c)
	}
	for i := range c.Disks {
		if d := &c.Disks[i]; d.Offline {
			answer.findings = append(answer.findings, finding.Finding{
				Subject: diskSubject(d),
				Summary: fmt.Sprintf("Broker %d's log directory %s has failed.", d.Broker, words.Code(d.Dir)),
			})
		}
	}
	for _, e := range c.open {
		i := slices.IndexFunc(c.Snapshot.Brokers, func(b cluster.Broker) bool { return strings.HasPrefix(e.Subject, brokerSubject(b.ID)+" ") })
		if i >= 0 && len(c.Snapshot.Brokers[i].Disks) == 0 || i < 0 && len(c.replication().down) > 0 {
			answer.status = isUnknown // disk-filling says why
		}
	}
	return answer
}

func scrapedLogDirs(c *Cluster) Answer {
	n, origin, known := c.scraped(measure.OfflineLogDirs)
	switch {
	case !known:
		return unknown("")
	case n < 1:
		return fineBecause("No log directory has failed.")
	}
	return found(&finding.Finding{
		Summary:  words.Number(int(n)) + words.Verb(int(n), " log directory has", " log directories have") + " failed.",
		Evidence: []string{fromPrometheus(origin, c.Now)},
	})
}
