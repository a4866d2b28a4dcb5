package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/output/server"
	"github.com/foghorn/foghorn/internal/text/words"
)

type checkConfigCommand struct {
	File string `arg:"" optional:"" env:"FOGHORN_CONFIG" default:"${file}" predictor:"file" help:"The default is ${file}."`
}

// Run checks all that serve would before it connects. Flags and variables play no part, so the file need name no cluster.
func (cmd *checkConfigCommand) Run(c console) error {
	cfg, err := config.Load(config.Overrides{File: cmd.File, NoCluster: true})
	if err != nil {
		return err
	}
	problems := []error{server.CheckWebConfig(cfg.WebConfig)}
	for i := range cfg.Clusters {
		if _, err := targetOf(&cfg.Clusters[i]); err != nil {
			problems = append(problems, fmt.Errorf("cluster %q: %w", cfg.Clusters[i].Name, err))
		}
	}
	if _, _, err := net.SplitHostPort(cfg.Listen); err != nil {
		problems = append(problems, fmt.Errorf("`listen` is %s. Write it as host:port", words.Code(cfg.Listen)))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	fmt.Fprintf(c.out, "%s is valid: %s, %s and %s. Nothing was contacted.\n", words.Plain(cmd.File),
		words.Count(len(cfg.Clusters), "cluster"), words.Count(len(cfg.Teams), "team"), words.Count(len(cfg.Alerts), "receiver"))
	return nil
}
