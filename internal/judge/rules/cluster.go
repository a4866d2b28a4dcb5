package rules

import (
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
)

// A Cluster is one cluster, and the instant at which it is judged.
type Cluster struct {
	*view.View
	Now time.Time

	// Scraped says that only Prometheus shows it.
	Scraped bool
	// Outage is set if the refresh reached no broker. The view is then the last one.
	Outage *cluster.Outage
	// Silent holds the brokers that have failed to answer for long enough to count, and since when.
	Silent map[int32]time.Time

	open     []entry   // the rule's own findings at the last refresh
	replicas *replicas // once a rule has asked
}

// openAbout returns the rule's own finding about a subject at the last refresh, or nil.
func (c *Cluster) openAbout(subject string) *finding.Finding {
	if i := slices.IndexFunc(c.open, func(e entry) bool { return e.Subject == subject }); i >= 0 {
		return &c.open[i].Finding
	}
	return nil
}
