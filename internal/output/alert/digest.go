package alert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/text/words"
)

// inFull is how many items of one message have their evidence and advice.
const inFull = 3

// A style is how one kind of message for people marks its text up.
type style struct {
	bold  string // on each side
	paste func(lines string) string
}

var unstyled = style{paste: func(lines string) string { return lines }}

// An item is one alert, or those of one incident, in words.
type item struct {
	*Alert // the one that stands for them
	title  string
	body   string
}

func digest(alerts []Alert, s style) (all []item) {
	for i, together := range items(alerts, func(a Alert) *gathering { return a.gathering }) {
		a := &together[len(together)-1] // one that was missed is there as open, and then as cleared
		if a.firing() {
			a = &together[0]
		}
		status := strings.ToUpper(string(a.Severity))
		if !a.firing() {
			status = "CLEARED " + string(a.Severity) // it may be open at another severity
		}
		it := item{a, fmt.Sprintf("%s %s in %s", s.bold+status+s.bold, a.Code, words.Code(a.Cluster)), headline(a, len(together))}
		if slices.ContainsFunc(together, func(other Alert) bool { return other.Team != a.Team }) {
			it.title += ", for several teams"
		} else if a.Team != "" {
			it.title += ", for team " + words.Code(a.Team)
		}
		if a.firing() {
			it.body += otherKinds(together, s)
		}
		if a.firing() && i < inFull {
			for _, line := range grounds(a) {
				it.body += "\n• " + line
			}
			it.body += "\n" + advice(a, s.paste)
		}
		all = append(all, it)
	}
	return all
}

// links gives the title and address of each page that an alert leads to.
func (a *Alert) links() (links [][2]string) {
	if a.Link != "" {
		links = append(links, [2]string{"Open in Foghorn", a.Link})
	}
	if a.Runbook != "" && a.firing() {
		links = append(links, [2]string{"Runbook", a.Runbook})
	}
	return links
}

// headline gives an incident's total, of which so many are news, and then the one finding that stands for them.
func headline(a *Alert, news int) string {
	g := a.gathering
	if g == nil {
		return a.Summary
	}
	text := g.incident.Summary()
	switch {
	case !a.firing() && g.open > 0:
		return fmt.Sprintf("No longer so: %s %s of the same incident %s still open.", text, words.Number(g.open), words.Verb(g.open, "is", "are"))
	case !a.firing():
		return "No longer so: " + text + " None of the same incident is still open."
	case news < len(g.incident.Findings):
		text += fmt.Sprintf(" That is %s more since the last message.", words.Number(news))
	}
	if !strings.Contains(text, a.Summary) {
		text += "\nThe first: " + a.Summary
	}
	return text
}

// otherKinds gives a line to the first of each further kind in an item, so that a total hides no other trouble.
func otherKinds(item []Alert, s style) (lines string) {
	seen := map[kind]bool{kindOf(&item[0].Finding): true}
	for i := range item {
		if f := &item[i].Finding; !seen[kindOf(f)] {
			seen[kindOf(f)] = true
			lines += fmt.Sprintf("\nAlso %s %s: %s", s.bold+strings.ToUpper(string(f.Severity))+s.bold, f.Code, f.Summary)
		}
	}
	return lines
}
