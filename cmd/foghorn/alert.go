package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/alert"
	"github.com/foghorn/foghorn/internal/output/report"
	"github.com/foghorn/foghorn/internal/text/words"
)

type testAlertCommand struct {
	Config string `env:"FOGHORN_CONFIG" default:"${file}" placeholder:"FILE" predictor:"file" help:"Foghorn's YAML file, which lists the receivers. The default is ${file}."`

	Code     string `group:"Where" help:"The finding's code. The default is eviction-loop for a group, topic-silent for a topic, and else broker-unreachable."`
	Group    string `group:"Where" placeholder:"NAME" help:"Its group."`
	Topic    string `group:"Where" placeholder:"NAME" help:"Its topic."`
	Cluster  string `group:"Where" placeholder:"NAME" help:"Its cluster. The default is the first."`
	Severity string `group:"Where" enum:",notice,warning,critical" default:"" help:"Its severity. The default is that code's usual one."`
}

func (cmd *testAlertCommand) Run(ctx context.Context, c console) error {
	cfg, err := config.Read(cmd.Config)
	if err != nil {
		return err
	}
	if len(cfg.Alerts) == 0 {
		return errors.New("the file lists no receivers. Add them under `alerts`, each as `- slack: URL`, `- alertmanager: URL` or `- webhook: URL`")
	}
	if *cmd != (testAlertCommand{Config: cmd.Config}) {
		return cmd.showRoute(c, cfg)
	}
	var link string
	if u := cfg.ExternalURL.Parsed; u != nil {
		link = u.String()
	}
	var failed error
	for _, r := range receivers(cfg) {
		outcome := "sent"
		if err := r.Test(ctx, link); err != nil {
			outcome, failed = "FAILED: "+err.Error(), exitCode(report.ExitUnchecked)
		}
		fmt.Fprintf(c.out, "%s: %s.\n", words.Plain(r.Name), outcome)
	}
	return failed
}

// showRoute sends nothing.
func (cmd *testAlertCommand) showRoute(c console, cfg *config.Config) error {
	f, in, err := cmd.finding(cfg)
	if err != nil {
		return err
	}
	owner := "no team"
	if f.Team != "" {
		owner = "team " + words.Code(f.Team)
	}
	all := receivers(cfg)
	var names []string
	for _, r := range all {
		if all.Takes(r, f) {
			names = append(names, r.Name)
		}
	}
	route := "It would go to " + cmp.Or(words.Names(names, len(names)), "nobody") + "."
	if in.Muted(f.Code, f.Group) {
		route = "It is muted, and would go to nobody."
	}
	fmt.Fprintf(c.out, "A %s %s in cluster %s belongs to %s. %s Nothing was sent.\n", f.Severity, words.Code(string(f.Code)), words.Code(f.Cluster), owner, route)
	return nil
}

func (cmd *testAlertCommand) finding(cfg *config.Config) (*finding.Finding, *config.Cluster, error) {
	f := &finding.Finding{Code: rules.BrokerUnreachable.Code, Group: cmd.Group, Topic: cmd.Topic}
	switch {
	case cmd.Code != "":
		var err error
		if f.Code, err = rules.ParseCode(cmd.Code); err != nil {
			return nil, nil, err
		}
	case cmd.Group != "":
		f.Code = rules.EvictionLoop.Code
	case cmd.Topic != "":
		f.Code = rules.TopicSilent.Code
	}
	rule := slices.IndexFunc(rules.All, func(r *rules.Rule) bool { return r.Code == f.Code })
	if len(cfg.Clusters) == 0 {
		cfg.Clusters = []config.Cluster{{Name: config.DefaultCluster}}
	}
	in := slices.IndexFunc(cfg.Clusters, func(c config.Cluster) bool { return cmd.Cluster == "" || c.Name == cmd.Cluster })
	if in < 0 {
		return nil, nil, fmt.Errorf("%s has no cluster named %s", cmd.Config, words.Code(cmd.Cluster))
	}
	f.Cluster, f.Severity = cfg.Clusters[in].Name, cmp.Or(finding.Severity(cmd.Severity), rules.All[rule].Severity)
	cfg.Owners().Mark(f)
	return f, &cfg.Clusters[in], nil
}

func receivers(cfg *config.Config) (all alert.Receivers) {
	for _, r := range cfg.Alerts {
		for kind, address := range r.Addresses() {
			e := &r.Email
			one := &alert.Receiver{
				Name: r.Name, Kind: alert.Kind(kind), Headers: r.Headers, RoutingKey: string(r.PagerDuty),
				Route: alert.Route{MinSeverity: finding.Severity(r.MinSeverity), Teams: r.Teams, Clusters: r.Clusters, Codes: r.Codes},
				Mail:  alert.Mail{From: e.From, To: e.To, Username: string(e.Username), Password: string(e.Password), Plain: e.Insecure},
			}
			one.Mail.Host, one.Mail.Port = e.HostPort()
			if address.Parsed != nil {
				one.URL = address.Parsed.String()
			}
			all = append(all, one)
		}
	}
	return all
}
