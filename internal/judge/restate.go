package judge

import "github.com/foghorn/foghorn/internal/model/cluster"

// Restate replaces what the user has stated about groups and topics. All that has been learned stays.
func (j *Judge) Restate(setup cluster.Setup) {
	j.setup.Groups, j.setup.GroupRules, j.setup.TopicRules = setup.Groups, setup.GroupRules, setup.TopicRules
	for name, g := range j.groups {
		g.ruled = j.ruled(name)
	}
	for name, t := range j.topics {
		t.pulse.MaxSilence = setup.TopicRules.MaxSilence(name)
	}
}
