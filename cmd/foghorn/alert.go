package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/alert"
	"github.com/foghorn/foghorn/internal/output/report"
	"github.com/foghorn/foghorn/internal/text/words"
)

type testAlertCommand struct {
	Config string `env:"FOGHORN_CONFIG" default:"${file}" placeholder:"FILE" predictor:"file" help:"Foghorn's YAML file, which lists the receivers. The default is ${file}."`
}

func (cmd *testAlertCommand) Run(ctx context.Context, c console) error {
	cfg, err := config.Read(cmd.Config)
	if err != nil {
		return err
	}
	if len(cfg.Alerts) == 0 {
		return errors.New("the file lists no receivers. Add them under `alerts`, each as `- slack: URL`, `- alertmanager: URL` or `- webhook: URL`")
	}
	var link string
	if u := cfg.ExternalURL.Parsed; u != nil {
		link = u.String()
	}
	var failed error
	for _, r := range receivers(cfg) {
		outcome := "sent"
		if err := r.Send(ctx, []alert.Alert{alert.Test(link, time.Now())}); err != nil {
			outcome, failed = "FAILED: "+err.Error(), exitCode(report.ExitUnchecked)
		}
		fmt.Fprintf(c.out, "%s: %s.\n", words.Plain(r.Name), outcome)
	}
	return failed
}

func receivers(cfg *config.Config) (all []*alert.Receiver) {
	for _, r := range cfg.Alerts {
		for kind, address := range r.Addresses() {
			all = append(all, &alert.Receiver{
				Name: r.Name, Kind: alert.Kind(kind), URL: address.Parsed.String(), Headers: r.Headers, MinSeverity: finding.Severity(r.MinSeverity),
			})
		}
	}
	return all
}
