package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"
)

// alone times Foghorn from cold: its check nearby, and from far away its check and its first loops.
func (l *liveCase) alone(ctx context.Context, m monitor) (f figures, err error) {
	f, t := make(figures), l.trial(m, l.scratch)
	if f[liveCheck], err = t.checkLoops(ctx); err != nil || l.delay == 0 {
		return f, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	away := distance{port: l.Port, farPort: l.Port + 20, brokers: l.brokers, delay: l.delay}
	if err := away.open(ctx); err != nil {
		return nil, err
	}
	t.brokers = loopback(away.farPort)
	if f[farCheck], err = t.checkLoops(ctx); err != nil {
		return nil, err
	}
	f[farServe], f[farHistory], err = t.serveLoops(ctx)
	return f, err
}

// checkLoops times `foghorn check`, and verifies that it judges every group and names each loop.
func (t *trial) checkLoops(ctx context.Context) (seconds float64, err error) {
	r, _, seconds, err := t.report(ctx)
	if err != nil {
		return 0, err
	}
	if len(r.Problems) > 0 {
		return 0, fmt.Errorf("check says: %s", r.Problems)
	}
	var findings []string
	for _, f := range r.Findings {
		findings = append(findings, fmt.Sprint(f.Code, " ", f.Group))
	}
	for _, c := range r.Checks {
		if strings.HasPrefix(c.Text, "Read ") {
			say("check: %s", c.Text)
		}
	}
	return seconds, onlyLoops(findings)
}

// serveLoops times a new Foghorn until it names each loop, and until it has read all history.
func (t *trial) serveLoops(ctx context.Context) (named, whole float64, err error) {
	stop, err := t.start(ctx)
	if err != nil {
		return 0, 0, err
	}
	defer stop()
	for rest := 250 * time.Millisecond; time.Since(t.began) < patience && pause(ctx, rest) == nil; {
		scrape, _, err := t.get(ctx, "/metrics")
		if err != nil {
			continue
		}
		findings := findingsIn(scrape)
		if named == 0 && len(slices.DeleteFunc(slices.Clone(findings), func(f string) bool { return !isLoop(f) })) == loops {
			named, rest = time.Since(t.began).Seconds(), 2*time.Second
		}
		if named == 0 {
			continue
		}
		if err := onlyLoops(findings); err != nil || value(scrape, "foghorn_replay_ratio") == 1 {
			return named, time.Since(t.began).Seconds(), err
		}
	}
	return 0, 0, errors.Join(ctx.Err(), fmt.Errorf("after %s, it has not named each loop and read all history", patience))
}

// A distance puts a delay between Foghorn and each broker. It does not limit the bytes that are on their way.
type distance struct {
	port, farPort int // of the first broker; the others follow
	brokers       int
	delay         time.Duration // there and back
}

func (d distance) open(ctx context.Context) error {
	for n := range d.brokers {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(d.farPort+n))
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		go func() {
			for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
				go d.connect(ctx, client, loopback(d.port+n))
			}
		}()
	}
	return nil
}

func (d distance) connect(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	broker, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil || pause(ctx, d.delay) != nil { // TCP's handshake
		return
	}
	go d.carry(broker, client)
	d.carry(client, broker)
}

// carry passes on each of Kafka's messages, half of the delay after it came.
func (d distance) carry(to, from net.Conn) {
	type message struct {
		data []byte
		due  time.Time
	}
	onTheWay := make(chan message, 64)
	go func() {
		defer close(onTheWay)
		for size := make([]byte, 4); ; {
			if _, err := io.ReadFull(from, size); err != nil {
				return
			}
			data := make([]byte, 4+binary.BigEndian.Uint32(size))
			if _, err := io.ReadFull(from, data[copy(data, size):]); err != nil {
				return
			}
			onTheWay <- message{data, time.Now().Add(d.delay / 2)}
		}
	}()
	defer to.Close()
	for m := range onTheWay {
		d.readdress(m.data)
		time.Sleep(time.Until(m.due))
		_, _ = to.Write(m.data) // after a failure, the other direction ends both
	}
}

// readdress changes the brokers' ports, which metadata gives near its start.
func (d distance) readdress(message []byte) {
	address := func(port int) []byte { return binary.BigEndian.AppendUint32([]byte("127.0.0.1"), uint32(port)) }
	for n := range d.brokers {
		if i := bytes.Index(message[:min(len(message), 1024)], address(d.port+n)); i >= 0 {
			copy(message[i:], address(d.farPort+n))
		}
	}
}
