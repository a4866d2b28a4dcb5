package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/foghorn/foghorn/bench/rig"
)

// figures are one trial's results, by column.
type figures map[string]float64

func (t trial) run(ctx context.Context) (figures, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	if t.upset == nil {
		return t.time(ctx)
	}
	l := &ledger{trial: t, times: map[string]int{}}
	if err := t.upset(ctx, l); err != nil {
		return nil, fmt.Errorf("with %d of %d records finished: %w", len(l.times), t.count, err)
	}
	return figures{repeats: float64(l.calls - len(l.times))}, nil
}

func (t trial) time(ctx context.Context) (figures, error) {
	p, err := t.launch(ctx, t.count)
	if err != nil {
		return nil, err
	}
	defer p.kill()
	if _, err := p.await("start"); err != nil {
		return nil, err
	}
	before, _, err := rig.Usage(p.cmd.Process.Pid)
	if err != nil {
		return nil, err
	}
	line, err := p.await("done")
	if err != nil {
		return nil, err
	}
	after, memory, err := rig.Usage(p.cmd.Process.Pid)
	if err != nil {
		return nil, err
	}
	var took time.Duration
	var hot float64
	if _, err := fmt.Sscan(line, &took, &hot); err != nil {
		return nil, err
	}
	f := figures{rate: float64(t.count) / took.Seconds(), cpuSeconds: (after - before).Seconds(), peakMemory: memory}
	if t.work > 0 {
		f[ofIdeal] = 100 * f[rate] * t.work.Seconds() / float64(t.concurrency)
	}
	if t.hotEvery > 0 {
		f[overIdeal] = 100 * (100/f[ofIdeal] - 1)
		f[hotSpeed] = 100 * hot * t.work.Seconds() / took.Seconds()
	}
	return f, nil
}

// An upset runs members until every record but the stuck one is finished.
type upset func(context.Context, *ledger) error

// A ledger counts how often each record was finished.
type ledger struct {
	trial
	times map[string]int
	calls int
}

func (l *ledger) note(lines ...string) {
	for _, line := range lines {
		if record, ok := strings.CutPrefix(line, "finished "); ok {
			l.times[record]++
			l.calls++
		}
	}
}

// watch notes a member's records until it has finished so many, or all are finished.
func (l *ledger) watch(p *process, records int) error {
	for until := l.calls + records; l.calls < until && len(l.times) < l.count; {
		line, ok := <-p.lines
		if !ok {
			return errors.New("a member ended, or ran out of time")
		}
		l.note(line)
	}
	return nil
}

// stop asks a member to stop in good order, and notes the rest of its records.
func (l *ledger) stop(p *process) {
	_ = p.input.Close()
	for line := range p.lines {
		l.note(line)
	}
}

// someSeconds is 3 to 5 seconds' worth of records, so that upsets fall at any
// point between two commits.
func (l *ledger) someSeconds() int {
	perSecond := l.concurrency * int(time.Second/l.work)
	return 3*perSecond + rand.IntN(2*perSecond)
}

func joinAndLeave(ctx context.Context, l *ledger) error {
	first, err := l.launch(ctx, 0)
	if err != nil {
		return err
	}
	defer l.stop(first)
	if err := l.watch(first, l.someSeconds()/2); err != nil {
		return err
	}
	second, err := l.launch(ctx, 0)
	if err != nil {
		return err
	}
	err = l.watch(second, l.someSeconds()/2)
	l.stop(second)
	if err != nil {
		return err
	}
	return l.watch(first, 2*l.count)
}

func killAndRestart(ctx context.Context, l *ledger) error {
	first, err := l.launch(ctx, 0)
	if err != nil {
		return err
	}
	err = l.watch(first, l.someSeconds())
	l.note(first.kill()...)
	if err != nil {
		return err
	}
	if err := l.expel(ctx); err != nil {
		return err
	}
	second, err := l.launch(ctx, 0)
	if err != nil {
		return err
	}
	defer l.stop(second)
	return l.watch(second, 2*l.count)
}

// expel removes the dead member, to spare the wait for its session to time out.
func (l *ledger) expel(ctx context.Context) error {
	groups, err := kadm.NewClient(l.client).DescribeGroups(ctx, l.group)
	if err != nil {
		return err
	}
	req := kmsg.NewPtrLeaveGroupRequest()
	req.Group = l.group
	for _, m := range groups[l.group].Members {
		req.Members = append(req.Members, kmsg.LeaveGroupRequestMember{MemberID: m.MemberID})
	}
	resp, err := req.RequestWith(ctx, l.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.ErrorCode)
}
