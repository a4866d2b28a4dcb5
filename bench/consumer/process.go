package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A trial is one run of one contender on one workload.
type trial struct {
	*bench
	workload
	contender    contender
	topic, group string
	count        int // the records to time, or to see finished
}

// A process is a running member.
type process struct {
	cmd   *exec.Cmd
	input io.Closer
	lines chan string // closed at the end of its output
}

func (t trial) launch(ctx context.Context, timed int) (*process, error) {
	args := []string{
		"-brokers=" + t.brokers, "-topic=" + t.topic, "-group=" + t.group, fmt.Sprint("-records=", timed),
		fmt.Sprint("-millis=", t.work.Milliseconds()), fmt.Sprint("-concurrency=", t.concurrency),
	}
	command := append([]string{t.self, "member", string(t.contender)}, args...)
	if t.contender == parallel {
		command = append([]string{"java", "-Xmx512m", "-Dslf4j.internal.verbosity=ERROR", "-cp", t.classPath, "Driver",
			fmt.Sprint("-buffer=", t.buffer), fmt.Sprint("-poll=", t.poll), fmt.Sprint("-commit=", max(1, t.commit))}, args...)
	}
	p := &process{cmd: exec.CommandContext(ctx, command[0], command[1:]...), lines: make(chan string, 1<<16)}
	p.cmd.Stderr = os.Stderr
	var err error
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.lines <- lines.Text()
		}
		_ = p.cmd.Wait() // members are killed on purpose; one that dies early shows by its missing lines
		close(p.lines)
	}()
	return p, nil
}

// await returns the rest of the next line that has the prefix.
func (p *process) await(prefix string) (string, error) {
	for line := range p.lines {
		if rest, ok := strings.CutPrefix(line, prefix); ok {
			return rest, nil
		}
	}
	return "", fmt.Errorf("the member ended, or ran out of time, before it printed %q", prefix)
}

// kill ends the process, and returns the lines that were not read yet.
func (p *process) kill() (rest []string) {
	_ = p.cmd.Process.Kill()
	for line := range p.lines {
		rest = append(rest, line)
	}
	return rest
}
