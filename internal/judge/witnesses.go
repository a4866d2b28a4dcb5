package judge

import "github.com/foghorn/foghorn/internal/model/view"

// WantsWitnesses reports whether some member lost its session, and soon asked for its place back.
// A broker's outage leaves that mark, and only other groups can show that there was one.
func (j *Judge) WantsWitnesses() bool {
	for _, g := range j.groups {
		for range g.roster.Lapses() {
			return true
		}
	}
	return false
}

// HearWitnesses gives each group the interruptions that it has in a view of more groups. The next view heeds them.
func (j *Judge) HearWitnesses(all *view.View) {
	for name, g := range j.groups {
		if seen := all.Group(name); seen != nil {
			g.sight.add(seen.Interruptions)
		}
	}
}
