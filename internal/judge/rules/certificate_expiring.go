package rules

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// CertificateExpiring is brokers whose certificate should have been renewed by now.
var CertificateExpiring = &Rule{
	Code:        "certificate-expiring",
	Severity:    finding.Warning,
	Consequence: "Once it has expired, no client can open a new connection.",
	Steps:       []finding.Step{{Text: "Renew it, and have each broker load it: restart it, or set its keystore again with `kafka-configs.sh`."}},
	Manual: Manual{
		Section: TheCluster,
		Text: "A certificate that a broker shows Foghorn, or one that it rests on, has under 14 days left, and under a sixth of its life. " +
			"So one that lasts a day is no fault until its last four hours. It is critical in the last seventh of that time. Other listeners are not seen.",
		Remedy: "renew it.",
		Clears: "within a minute of each broker's showing a newer one.",
	},
	Cluster: certificateExpiring,
}

func certificateExpiring(c *Cluster) Answer {
	var first cluster.Certificate
	var due []string
	for _, b := range c.Snapshot.Brokers {
		if b.Certificate.Due(c.Now) {
			due = append(due, strconv.Itoa(int(b.ID)))
		}
	}
	for _, b := range c.Snapshot.Brokers {
		// A short-lived one may end sooner than one that is due, and be no fault.
		counts := b.Certificate.Due(c.Now) || len(due) == 0 && !b.Certificate.Until.IsZero()
		if counts && (first.Until.IsZero() || b.Certificate.Until.Before(first.Until)) {
			first = b.Certificate
		}
	}
	unseen := len(c.replication().down) > 0 || slices.ContainsFunc(c.Snapshot.Brokers, func(b cluster.Broker) bool { return b.Certificate.Until.IsZero() })
	left := first.Until.Sub(c.Now)
	switch {
	case first.Until.IsZero():
		return moot
	case len(due) == 0 && unseen:
		return unknown("")
	case len(due) == 0:
		return fineBecause("The brokers' certificates are good for %s.", words.Duration(left))
	}
	when := "expires in " + words.Duration(left)
	if left <= 0 {
		when = "has expired"
	}
	f := &finding.Finding{
		Summary:  fmt.Sprintf("A certificate of %s%s %s.", words.Verb(len(due), "broker ", "brokers "), words.List(due, 5), when),
		Evidence: []string{"The first to go is valid until " + first.Until.UTC().Format(time.DateTime) + " UTC."},
		Facts:    finding.Facts{TimeLeftMs: max(left, 0).Milliseconds()},
	}
	if first.Issuer {
		f.Evidence = append(f.Evidence, "It is that of an authority in the chain, so clients' truststores may need the new one too.")
	}
	if left < first.Notice()/7 {
		f.Severity = finding.Critical
	}
	return found(f)
}
