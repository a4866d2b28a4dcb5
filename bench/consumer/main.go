// Command consumer benchmarks package consumer on real Kafka, beside Confluent's
// Parallel Consumer and a plain franz-go loop. From the repository's root, on Linux:
//
//	go run ./bench/consumer
//
// It needs what the lab needs. The method is described in docs/consumer.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/foghorn/foghorn/bench/rig"
)

func main() {
	var err error
	if len(os.Args) > 2 && os.Args[1] == "member" {
		err = member(contender(os.Args[2]), os.Args[3:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// A bench is what all trials share.
type bench struct {
	brokers, self, classPath string
	client                   *kgo.Client
}

func run() error {
	var b bench
	flag.StringVar(&b.brokers, "brokers", "", "use this running broker, in place of a new lab cluster")
	port := flag.Int("port", 29092, "the port of the new lab cluster")
	runs := flag.Int("runs", 3, "runs of each contender on each workload")
	only := flag.String("only", "A,B,C,D,E1,E2", "the workloads")
	alone := flag.Bool("alone", false, "leave out Parallel Consumer")
	flag.Parse()
	chosen, err := choose(*only, *alone)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	if b.self, err = os.Executable(); err != nil {
		return err
	}
	if !*alone {
		dir, err := os.MkdirTemp("", "foghorn-bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if b.classPath, err = buildDriver(ctx, dir); err != nil {
			return err
		}
	}
	if b.brokers == "" {
		lab := rig.Lab{Port: *port}
		defer lab.Stop()
		if _, err := lab.Run(ctx, "start"); err != nil {
			return err
		}
		b.brokers = lab.Address()
	}
	if b.client, err = kgo.NewClient(kgo.SeedBrokers(b.brokers)); err != nil {
		return err
	}
	defer b.client.Close()

	var table []*row
	defer func() { printTable(os.Stdout, table) }()
	for _, w := range chosen {
		rows, err := b.measure(ctx, w, *runs)
		if table = append(table, rows...); err != nil {
			return err
		}
	}
	return nil
}

func choose(names string, alone bool) ([]workload, error) {
	var chosen []workload
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(workloads, func(w workload) bool { return strings.EqualFold(w.name, strings.TrimSpace(name)) })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q: choose from A, B, C, D, E1 and E2", name)
		}
		w := workloads[i]
		w.contenders = slices.DeleteFunc(slices.Clone(w.contenders), func(e entrant) bool { return alone && e.contender == parallel })
		chosen = append(chosen, w)
	}
	return chosen, nil
}

// measure lets the contenders take turns, so that a busy spell falls on them all.
func (b *bench) measure(ctx context.Context, w workload, runs int) ([]*row, error) {
	topic := fmt.Sprintf("bench-%s-%d", w.name, time.Now().UnixMilli())
	ordinary, err := w.fill(ctx, b.client, topic)
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = kadm.NewClient(b.client).DeleteTopic(ctx, topic) }()
	var rows []*row
	for _, e := range w.contenders {
		rows = append(rows, &row{workload: w.name, contender: e.contender})
	}
	for n := range runs {
		var sleepersRate float64
		for i, e := range w.contenders {
			t := trial{b, w, e.contender, topic, fmt.Sprintf("%s-%s-%d", topic, e.contender, n), cmp.Or(e.records, ordinary)}
			f, err := t.run(ctx)
			if err != nil {
				return rows, fmt.Errorf("workload %s, %s: %w", w.name, e.contender, err)
			}
			if e.contender == sleepers {
				sleepersRate = f[rate]
			} else if sleepersRate > 0 {
				f[ofSleepers] = 100 * f[rate] / sleepersRate
			}
			fmt.Fprintf(os.Stderr, "%s %s: %s\n", w.name, e.contender, f)
			rows[i].runs = append(rows[i].runs, f)
		}
	}
	return rows, nil
}

// buildDriver fetches Parallel Consumer into dir, and compiles the driver there.
func buildDriver(ctx context.Context, dir string) (classPath string, err error) {
	const source = "bench/consumer/java"
	if _, err := os.Stat(source); err != nil {
		return "", errors.New("run the benchmark from the repository's root")
	}
	_, err = rig.Run(ctx, "mvn", "-q", "-B", "-f", source+"/pom.xml", "dependency:copy-dependencies", "-DoutputDirectory="+dir, "-DmarkersDirectory="+dir)
	if err != nil {
		return "", err
	}
	classPath = filepath.Join(dir, "*") + string(filepath.ListSeparator) + dir
	_, err = rig.Run(ctx, "javac", "-proc:none", "-cp", classPath, "-d", dir, source+"/Driver.java")
	return classPath, err
}
