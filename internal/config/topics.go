package config

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A TopicRule states how long the topics whose names match may go without a write.
type TopicRule struct {
	Match      StrictPattern `yaml:"match"`
	MaxSilence Duration      `yaml:"max_silence"`
}

// Silences returns what is stated about topics.
func (c *Cluster) Silences() (rules cluster.TopicRules) {
	for _, r := range c.TopicRules {
		rules = append(rules, cluster.TopicRule{Match: r.Match.re, MaxSilence: time.Duration(r.MaxSilence)})
	}
	return rules
}
