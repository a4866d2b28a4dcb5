package config

import (
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// Group is what a user states about one group.
type Group struct {
	Client            Client   `yaml:"client"`
	Handler           Handler  `yaml:"handler"`
	MaxPollRecords    Count    `yaml:"max_poll_records"`
	MaxPollIntervalMs Count    `yaml:"max_poll_interval_ms"`
	CommitsEvery      Duration `yaml:"commits_every"`
	MaxLag            Duration `yaml:"max_lag"`
	MaxLagRecords     Count    `yaml:"max_lag_records"`
}

// A GroupRule states the same of all groups whose names match.
type GroupRule struct {
	Match Pattern `yaml:"match"`
	Group `yaml:",inline"`
}

func (g Group) settings() cluster.GroupSettings {
	return cluster.GroupSettings{
		Client:         client.Kind(g.Client),
		Handler:        client.Handler(g.Handler),
		MaxPollRecords: int(g.MaxPollRecords),
		PollLimit:      time.Duration(g.MaxPollIntervalMs) * time.Millisecond,
		CommitsEvery:   time.Duration(g.CommitsEvery),
		MaxLag:         time.Duration(g.MaxLag),
		MaxLagRecords:  int64(g.MaxLagRecords),
	}
}

// Settings returns what is stated about each group by name.
func (c *Cluster) Settings() map[string]cluster.GroupSettings {
	settings := make(map[string]cluster.GroupSettings, len(c.Groups))
	for name, g := range c.Groups {
		settings[name] = g.settings()
	}
	return settings
}

// Rules returns what is stated about groups by pattern.
func (c *Cluster) Rules() (rules []cluster.GroupRule) {
	for _, r := range c.GroupRules {
		rules = append(rules, cluster.GroupRule{Match: r.Match.re, GroupSettings: r.settings()})
	}
	return rules
}
