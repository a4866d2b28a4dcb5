// Package config reads Foghorn's settings: the YAML file, and the flags and
// variables that override it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/adrg/xdg"

	"github.com/foghorn/foghorn/internal/text/words"
)

// Defaults.
const (
	DefaultCluster  = "default"
	DefaultListen   = "127.0.0.1:3000"
	DefaultInterval = 5 * time.Second

	minInterval, maxInterval = time.Second, 5 * time.Minute
)

// ErrNoCluster says that nothing names a cluster.
var ErrNoCluster = errors.New(`no cluster is named. Name one in any of these ways:

  --brokers host:9092
  KAFKA_BROKERS=host:9092            in the environment, or in a file called .env
  PROMETHEUS_API=http://host:9090    likewise, alone or beside the brokers
  --config foghorn.yaml              for several clusters, or settings for each group

To see Foghorn at work without a cluster, run: foghorn demo`)

// Config is all of Foghorn's settings.
type Config struct {
	Listen      string     `yaml:"listen"`
	Interval    Duration   `yaml:"interval"`
	DataDir     string     `yaml:"data_dir"`
	History     History    `yaml:"history"`
	WebConfig   string     `yaml:"web_config"`
	ExternalURL URL        `yaml:"external_url"`
	Access      Access     `yaml:"access"`
	Teams       []Team     `yaml:"teams"`
	Alerts      []Receiver `yaml:"alerts"`
	Clusters    []Cluster  `yaml:"clusters"`
}

// History bounds each cluster's embedded history.
type History struct {
	MaxAge  Duration `yaml:"max_age"`
	MaxSize Bytes    `yaml:"max_size"`
}

// Prometheus says how to reach the user's Prometheus, and which series are a cluster's.
type Prometheus struct {
	URL           Secret   `yaml:"url"`
	Username      Secret   `yaml:"username"`
	Password      Secret   `yaml:"password"`
	BearerToken   Secret   `yaml:"bearer_token"`
	Headers       Headers  `yaml:"headers"`
	CAFile        string   `yaml:"ca_file"`
	Selector      string   `yaml:"selector"`
	ReplicaLabels []string `yaml:"replica_labels"`
	// HoldsHistory says that it scrapes Foghorn, and takes the place of the embedded store.
	HoldsHistory bool `yaml:"holds_history"`
}

// A Cluster is one cluster's settings.
type Cluster struct {
	Name          string           `yaml:"name"`
	Brokers       Addresses        `yaml:"brokers"`
	CommandConfig string           `yaml:"command_config"`
	Prometheus    Prometheus       `yaml:"prometheus"`
	Connect       URLs             `yaml:"connect"`
	Filters       Filters          `yaml:"filters"`
	Groups        map[string]Group `yaml:"groups"`
	GroupRules    []GroupRule      `yaml:"group_rules"`
	TopicRules    []TopicRule      `yaml:"topic_rules"`
	Mute          []Mute           `yaml:"mute"`
	OldReadRate   Bytes            `yaml:"old_offsets_per_second"`
}

// Filters say which topics and groups to watch.
type Filters struct {
	Topics        Pattern `yaml:"topics"`
	ExcludeTopics Pattern `yaml:"exclude_topics"`
	Groups        Pattern `yaml:"groups"`
	ExcludeGroups Pattern `yaml:"exclude_groups"`
}

// Overrides come from flags and variables. Zero values override nothing.
type Overrides struct {
	File      string
	Cluster   string // use only the file's cluster of this name
	Replay    bool   // a capture stands in for the cluster, so none need be named
	NoCluster bool   // flags may name it later
	NoAlerts  bool   // pass over the receivers and logins, whose secrets may not be at hand
	Logins    bool   // but keep the logins

	Brokers       string
	CommandConfig string
	Prometheus    string
	Connect       []string
	DataDir       string
	WebConfig     string
	ExternalURL   string
	Listen        string
	Interval      time.Duration
}

// DefaultFile is read from the working directory, unless another file is named.
const DefaultFile = "foghorn.yaml"

// Path returns the file that Load reads, or "" if there is none.
func (o *Overrides) Path() string {
	if _, err := os.Stat(DefaultFile); o.File == "" && err == nil {
		return DefaultFile
	}
	return o.File
}

// unneeded returns the keys of the file to pass over.
func (o *Overrides) unneeded() []string {
	switch {
	case !o.NoAlerts:
		return nil
	case o.Logins:
		return []string{"alerts"}
	}
	return []string{"alerts", "access"}
}

// Load returns the settings in force.
func Load(o Overrides) (*Config, error) {
	o.File = o.Path()
	c := &Config{}
	if o.File != "" {
		if err := c.read(o.File, o.unneeded()...); err != nil {
			return nil, err
		}
	}
	c.Listen = cmp.Or(o.Listen, c.Listen, DefaultListen)
	c.DataDir = cmp.Or(o.DataDir, c.DataDir, filepath.Join(xdg.StateHome, "foghorn"))
	c.WebConfig = cmp.Or(o.WebConfig, c.WebConfig)
	if o.ExternalURL != "" {
		if err := c.ExternalURL.parse(o.ExternalURL); err != nil {
			return nil, fmt.Errorf("--external-url: %w", err)
		}
	}
	c.Interval = cmp.Or(Duration(o.Interval), c.Interval, Duration(DefaultInterval))
	if d := time.Duration(c.Interval); d < minInterval || d > maxInterval {
		return nil, fmt.Errorf("the interval is %s, and must be between %s and %s", d, minInterval, maxInterval)
	}

	if len(c.Clusters) == 0 {
		c.Clusters = []Cluster{{Name: cmp.Or(o.Cluster, DefaultCluster)}}
	}
	if o.Cluster != "" {
		i := slices.IndexFunc(c.Clusters, func(c Cluster) bool { return c.Name == o.Cluster })
		if i < 0 {
			return nil, fmt.Errorf("%s has no cluster named %s. It has %s", o.File, words.Code(o.Cluster), c.names())
		}
		c.Clusters = c.Clusters[i : i+1]
	}
	if err := c.override(o); err != nil {
		return nil, err
	}
	for _, cluster := range c.Clusters {
		switch {
		case o.Replay || len(cluster.Brokers) > 0 || cluster.CommandConfig != "" || cluster.Prometheus.URL != "":
		case len(c.Clusters) == 1 && o.NoCluster:
		case len(c.Clusters) == 1:
			return nil, ErrNoCluster
		default:
			return nil, fmt.Errorf("%s: cluster %s has no brokers. Add them as `brokers: host:9092`", o.File, words.Code(cluster.Name))
		}
	}
	return c, nil
}

// override applies the flags and variables that describe one cluster.
func (c *Config) override(o Overrides) error {
	if o.Brokers == "" && o.CommandConfig == "" && o.Prometheus == "" && len(o.Connect) == 0 {
		return nil
	}
	i := 0
	if len(c.Clusters) > 1 {
		i = slices.IndexFunc(c.Clusters, func(c Cluster) bool { return c.Name == DefaultCluster })
		if i < 0 {
			return fmt.Errorf("a flag or variable such as KAFKA_BROKERS describes one cluster, but %s has %s. Unset it, or pick one with --cluster", o.File, c.names())
		}
	}
	target := &c.Clusters[i]
	target.CommandConfig = cmp.Or(o.CommandConfig, target.CommandConfig)
	target.Prometheus.URL = cmp.Or(Secret(o.Prometheus), target.Prometheus.URL)
	if len(o.Connect) > 0 {
		if err := target.Connect.parse(o.Connect); err != nil {
			return fmt.Errorf("--connect: %w", err)
		}
	}
	if o.Brokers != "" {
		brokers, err := ParseAddresses(o.Brokers)
		if err != nil {
			return err
		}
		target.Brokers = brokers
	}
	return nil
}

func (c *Config) names() string {
	var names []string
	for _, cluster := range c.Clusters {
		names = append(names, cluster.Name)
	}
	return words.Names(names, 10)
}

// KeepFixed puts back the settings that only a restart can change, and names those that differed.
func (c *Config) KeepFixed(running *Config) (differed []string) {
	for name, differs := range map[string]bool{
		"listen":       c.Listen != running.Listen,
		"data_dir":     c.DataDir != running.DataDir,
		"history":      c.History != running.History,
		"web_config":   c.WebConfig != running.WebConfig,
		"external_url": !reflect.DeepEqual(c.ExternalURL, running.ExternalURL),
	} {
		if differs {
			differed = append(differed, name)
		}
	}
	slices.Sort(differed)
	c.Listen, c.DataDir, c.History, c.WebConfig, c.ExternalURL = running.Listen, running.DataDir, running.History, running.WebConfig, running.ExternalURL
	return differed
}
