package finding

import (
	"fmt"

	"github.com/foghorn/foghorn/internal/text/words"
)

// A Check is one question that was asked, so that calm is evidence too.
type Check struct {
	Status Status `json:"status"`
	Text   string `json:"text"`
	// Of is nil unless it is about groups. It lets the check be said again of fewer.
	Of *OfGroups `json:"-"`
}

// OfGroups is a sentence with %s for its groups.
type OfGroups struct {
	Format string
	Groups []string
}

// GroupCheck returns the check that says one thing of some groups.
func GroupCheck(status Status, format string, groups []string) Check {
	names := words.Count(len(groups), "group") + " (" + words.Names(groups, 3) + ")"
	return Check{Status: status, Text: fmt.Sprintf(format, names), Of: &OfGroups{format, groups}}
}
