// Foghorn is a Kafka monitor that names eviction loops, predicts them, and says what to change.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/foghorn/foghorn/internal/config"
	"github.com/foghorn/foghorn/internal/output/report"
)

// version is set by the release build.
var version string

type commands struct {
	Check       checkCommand                 `cmd:"" help:"Judge a cluster once, and say what is wrong and what to change."`
	Serve       serveCommand                 `cmd:"" help:"Watch clusters, and serve the dashboard, GraphQL and metrics."`
	Record      recordCommand                `cmd:"" help:"Write what Foghorn sees of a cluster to a file, which check and serve can replay."`
	Explain     explainCommand               `cmd:"" help:"Give the same diagnosis from logs and settings files. It needs no cluster."`
	Demo        demoCommand                  `cmd:"" help:"Serve the dashboard for a small built-in cluster. It needs no Kafka."`
	Silence     silenceCommand               `cmd:"" help:"Stop some alerts of a running Foghorn for a time."`
	MCP         mcpCommand                   `cmd:"" name:"mcp" help:"Answer an assistant over standard input, by the Model Context Protocol."`
	TestAlert   testAlertCommand             `cmd:"" help:"Send a test alert to each receiver, or show where a finding would go."`
	CheckConfig checkConfigCommand           `cmd:"" help:"Check Foghorn's YAML file, and the files that it names. It needs no cluster."`
	Completion  kongplete.InstallCompletions `cmd:"" help:"Print the lines that turn on completion in your shell."`

	Version kong.VersionFlag `help:"Print the version."`
}

// A console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// An exitCode ends a command that has already said all it has to.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprint("exit code ", int(e)) }

func main() {
	setGrowth(usualGrowth)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], console{os.Stdin, os.Stdout, os.Stderr}))
}

// run returns the exit code. Every failure is 3, since to a monitoring system 1
// and 2 would be findings.
func run(ctx context.Context, args []string, c console) int {
	fail := func(err error) int {
		fmt.Fprintln(c.err, "foghorn:", err)
		return report.ExitUnchecked
	}
	if err := config.LoadDotEnv(".env"); err != nil {
		return fail(err)
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	answered := false // by --help or --version
	parser := kong.Must(&commands{},
		kong.Name("foghorn"),
		kong.Description("A Kafka monitor that names eviction loops, predicts them, and says what to change."),
		kong.Vars{"version": "foghorn " + buildVersion(), "listen": config.DefaultListen, "file": config.DefaultFile},
		kong.Writers(c.out, c.err),
		kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ExplicitGroups([]kong.Group{{Key: "Where", Title: "To send nothing, and show where a finding would go:"}}),
		kong.Bind(c),
	)
	// The shell calls Foghorn itself to complete a line.
	if kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*"))); answered {
		return 0
	}
	command, err := parser.Parse(args)
	if answered {
		return 0
	}
	if err != nil {
		return fail(fmt.Errorf("%w. See foghorn --help", err))
	}
	err = command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if err != nil {
		return fail(err)
	}
	return 0
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
