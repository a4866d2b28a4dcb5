package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// start runs the monitor in an empty directory, with none of our environment.
func (t *trial) start(ctx context.Context) (stop func(), err error) {
	dir, err := os.MkdirTemp(t.scratch, "")
	if err != nil {
		return nil, err
	}
	l := t.setup(t.brokers, t.port)
	for name, text := range l.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return nil, err
		}
	}
	t.log = filepath.Join(dir, "log")
	log, err := os.Create(t.log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, t.binary, l.args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append([]string{}, l.env...), log, log
	t.began, t.ended = time.Now(), make(chan struct{})
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.pid = cmd.Process.Pid
	go func() {
		_ = cmd.Wait()
		close(t.ended)
	}()
	return func() {
		_ = cmd.Process.Kill()
		<-t.ended
	}, nil
}

// get asks for gzip, as Prometheus does. The time is to the last byte, before unpacking.
func (t *trial) get(ctx context.Context, path string) (body []byte, took time.Duration, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+loopback(t.port)+path, nil)
	if err != nil {
		return nil, 0, err
	}
	req.Header.Set("Accept-Encoding", "gzip")
	began := time.Now()
	resp, err := (&http.Client{Timeout: patience}).Do(req)
	if err != nil {
		return nil, 0, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(resp.Body)
	took = time.Since(began)
	switch {
	case err != nil:
		return nil, 0, err
	case resp.StatusCode != http.StatusOK:
		return nil, 0, fmt.Errorf("%s answers %s", path, resp.Status)
	case resp.Header.Get("Content-Encoding") != "gzip":
		return body, took, nil
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	body, err = io.ReadAll(unpacked)
	return body, took, err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
