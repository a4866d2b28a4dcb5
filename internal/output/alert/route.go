package alert

import (
	"slices"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Route says which findings a receiver takes. An empty list lets all through.
type Route struct {
	MinSeverity     finding.Severity
	Teams, Clusters []string
	Codes           []finding.Code
}

func allows[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// fits reports whether it would take a finding, whoever's that is.
func (r *Route) fits(f *finding.Finding) bool {
	return f.Severity != finding.Notice && f.Severity.Rank() >= r.MinSeverity.Rank() && allows(r.Clusters, f.Cluster) && allows(r.Codes, f.Code)
}

// Receivers are all that there are.
type Receivers []*Receiver

// Takes reports whether a finding goes to one of them. If it would reach nobody, and no
// receiver that covers its cluster is its team's, it goes to the teams' receivers instead.
func (all Receivers) Takes(r *Receiver, f *finding.Finding) bool {
	if !r.fits(f) || allows(r.Teams, f.Team) {
		return r.fits(f)
	}
	return !slices.ContainsFunc(all, func(other *Receiver) bool {
		return slices.Contains(other.Teams, f.Team) && allows(other.Clusters, f.Cluster) || len(other.Teams) == 0 && other.fits(f)
	})
}
