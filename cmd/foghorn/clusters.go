package main

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/monitor"
	"github.com/foghorn/foghorn/internal/source/kafka"
	"github.com/foghorn/foghorn/internal/source/kafka/login"
	"github.com/foghorn/foghorn/internal/source/prometheus"
	"github.com/foghorn/foghorn/internal/source/prometheus/dialect"
	"github.com/foghorn/foghorn/internal/source/prometheus/promql"
	"github.com/foghorn/foghorn/internal/text/secret"
)

// clusterFlags name the clusters to watch.
type clusterFlags struct {
	Brokers       string        `env:"KAFKA_BROKERS" placeholder:"LIST" aliases:"bootstrap-server" help:"Brokers, as host:port,host:port."`
	Prometheus    string        `env:"PROMETHEUS_API" placeholder:"URL" help:"A Prometheus that has Kafka's metrics."`
	Connect       []string      `env:"FOGHORN_CONNECT" placeholder:"URL" help:"Kafka Connect's REST address. May be repeated."`
	CommandConfig string        `env:"FOGHORN_COMMAND_CONFIG" placeholder:"FILE" predictor:"file" help:"Client properties for TLS and logins, as Kafka's own tools take them."`
	Config        string        `env:"FOGHORN_CONFIG" placeholder:"FILE" predictor:"file" help:"Foghorn's YAML file: several clusters, filters, and settings for each group. The default is foghorn.yaml, if it is here."`
	Cluster       string        `placeholder:"NAME" help:"Use only this cluster of that file."`
	Replay        string        `placeholder:"FILE" predictor:"file" help:"Read a capture from foghorn record, in place of a cluster."`
	Interval      time.Duration `placeholder:"5s" help:"How often to sample the brokers."`
}

func (f *clusterFlags) overrides() config.Overrides {
	if f.Replay != "" { // variables such as KAFKA_BROKERS may well be set, and have no bearing
		return config.Overrides{File: f.Config, Cluster: f.Cluster, Replay: true, NoAlerts: true}
	}
	return config.Overrides{
		File: f.Config, Cluster: f.Cluster, Brokers: f.Brokers, Prometheus: f.Prometheus, Connect: f.Connect,
		CommandConfig: f.CommandConfig, Interval: f.Interval,
	}
}

// A target is a cluster whose settings have been turned into ways to reach it.
type target struct {
	monitor.Cluster
	scraper promql.Querier // its Prometheus, if that holds the history

	stated     *config.Cluster
	connection connection
}

// A connection is all that decides how a cluster is reached and what is read of it. Two are compared deeply.
type connection struct {
	config.Cluster
	properties string // of its command_config, with their secrets
	interval   config.Duration
}

func connectionOf(c config.Cluster, interval config.Duration) connection {
	c.Groups, c.GroupRules, c.TopicRules, c.Mute = nil, nil, nil, nil
	properties, _ := secret.Expand(string(peek(c.CommandConfig)), filepath.Dir(c.CommandConfig))
	return connection{c, properties, interval}
}

func targets(cfg *config.Config) ([]target, error) {
	var all []target
	for i := range cfg.Clusters {
		c := &cfg.Clusters[i]
		t, err := targetOf(c)
		if err != nil && len(cfg.Clusters) > 1 {
			return nil, fmt.Errorf("cluster %q: %w", c.Name, err)
		} else if err != nil {
			return nil, err
		}
		t.Interval, t.stated, t.connection = time.Duration(cfg.Interval), c, connectionOf(*c, cfg.Interval)
		all = append(all, t)
	}
	return all, nil
}

func targetOf(c *config.Cluster) (target, error) {
	t := target{Cluster: monitor.Cluster{
		Name: c.Name, Connect: c.Connect, Groups: c.Settings(), GroupRules: c.Rules(), TopicRules: c.Silences(), OldBytesPerSecond: int(c.OldReadRate),
		Kafka: kafka.Options{
			Brokers: c.Brokers,
			Topics:  config.Filter(c.Filters.Topics, c.Filters.ExcludeTopics),
			Groups:  config.Filter(c.Filters.Groups, c.Filters.ExcludeGroups),
		},
	}}
	if c.CommandConfig != "" {
		settings, err := login.Load(c.CommandConfig)
		if err != nil {
			return t, err
		}
		t.Kafka.Login = settings.Login
		if len(c.Brokers) == 0 {
			if settings.Brokers == "" {
				return t, fmt.Errorf("%s has no bootstrap.servers. Add it, or name the brokers with --brokers", c.CommandConfig)
			}
			if t.Kafka.Brokers, err = config.ParseAddresses(settings.Brokers); err != nil {
				return t, fmt.Errorf("%s: %w", c.CommandConfig, err)
			}
		}
	}
	p := &c.Prometheus
	if p.URL == "" {
		return t, nil
	}
	remote, err := promql.NewRemote(promql.RemoteConfig{
		URL: string(p.URL), Username: string(p.Username), Password: string(p.Password), BearerToken: string(p.BearerToken),
		Headers: p.Headers, CAFile: p.CAFile,
	})
	if err != nil {
		return t, err
	}
	reader, err := dialect.NewReader(remote, dialect.Options{Selector: p.Selector, ReplicaLabels: p.ReplicaLabels, Cluster: c.Name})
	t.Prometheus = &prometheus.Poller{Address: remote.String(), Reader: reader}
	if p.HoldsHistory {
		t.scraper = remote
	}
	return t, err
}
