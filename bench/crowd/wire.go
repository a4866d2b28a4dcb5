package main

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A wire sends one request at a time, under any client id, which kgo cannot. It dials when it must.
type wire struct {
	address string
	conn    net.Conn
}

func (w *wire) close() {
	if w.conn != nil {
		_ = w.conn.Close()
		w.conn = nil
	}
}

func (w *wire) ask(clientID string, req kmsg.Request) (_ kmsg.Response, err error) {
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	if w.conn == nil {
		if w.conn, err = net.Dial("tcp", w.address); err != nil {
			return nil, err
		}
	}
	if err = w.conn.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		return nil, err
	}
	if _, err = w.conn.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID(clientID)).AppendRequest(nil, req, 1)); err != nil {
		return nil, err
	}
	var size [4]byte
	if _, err = io.ReadFull(w.conn, size[:]); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint32(size[:]))
	if _, err = io.ReadFull(w.conn, body); err != nil {
		return nil, err
	}
	header := 4 // the correlation id
	if req.IsFlexible() {
		header++ // and no tags
	}
	reply := req.ResponseKind()
	return reply, reply.ReadFrom(body[header:])
}

// wires are the connections that heartbeats and commits share.
type wires struct {
	mu    sync.Mutex
	pools map[string]chan *wire // by address
}

func (ws *wires) ask(address, clientID string, req kmsg.Request) (kmsg.Response, error) {
	pool := ws.to(address)
	w := <-pool
	defer func() { pool <- w }()
	return w.ask(clientID, req)
}

func (ws *wires) to(address string) chan *wire {
	const perBroker = 32
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.pools == nil {
		ws.pools = make(map[string]chan *wire)
	}
	if ws.pools[address] == nil {
		ws.pools[address] = make(chan *wire, perBroker)
		for range perBroker {
			ws.pools[address] <- &wire{address: address}
		}
	}
	return ws.pools[address]
}
