package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/demo"
)

type demoCommand struct {
	Listen         string `default:"${listen}" placeholder:"ADDR" help:"Where to serve. The default is ${listen}."`
	AllowAnonymous bool   `help:"Serve beyond loopback, where anyone can use the demo's controls."`
}

func (cmd *demoCommand) Run(ctx context.Context, c console) error {
	dir, err := os.MkdirTemp("", "foghorn-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	shop, err := demo.Start(context.WithoutCancel(ctx), demo.Options{})
	if err != nil {
		return fmt.Errorf("cannot start the demo's cluster: %w", err)
	}
	defer shop.Close()

	fmt.Fprintf(c.out, "A small shop is running on a built-in cluster. Its group %q will be in an eviction loop in about 35 s,\n"+
		"and the producer of %q will die in 90 s.\n"+
		"From another terminal, try: foghorn check --brokers %s\n", demo.LoopingGroup, demo.SilentTopic, shop.Brokers()[0])
	cfg := &config.Config{
		Listen: cmd.Listen, DataDir: dir, Interval: config.Duration(time.Second),
		Clusters: []config.Cluster{{Name: "demo", Brokers: shop.Brokers(), TopicRules: []config.TopicRule{
			{Match: config.StrictPattern(config.Exactly(demo.SilentTopic)), MaxSilence: config.Duration(demo.MaxSilence)},
		}}},
	}
	s := service{cfg: cfg, allowAnonymous: cmd.AllowAnonymous, log: slog.New(slog.NewTextHandler(c.err, nil)), shop: shop}
	return s.run(ctx, c)
}
