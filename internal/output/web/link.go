package web

import (
	"net/url"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// FindingLink returns the address of the page that explains a finding, for use outside the dashboard.
func FindingLink(dashboard *url.URL, f *finding.Finding) string {
	link, query := dashboard.JoinPath("findings"), url.Values{"cluster": {f.Cluster}}
	if f.Group != "" {
		link = dashboard.JoinPath("group")
		query.Set("name", f.Group)
	}
	link.User, link.RawQuery = nil, query.Encode()
	return link.String()
}
