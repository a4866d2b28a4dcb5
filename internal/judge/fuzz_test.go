package judge_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/foghorn/foghorn/internal/judge"
	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/source/capture"
)

// FuzzCapture gives the judge whatever a capture's reader lets through.
func FuzzCapture(f *testing.F) {
	f.Add(must(os.ReadFile("../source/capture/testdata/format-1.jsonl")))
	for _, newProtocol := range []bool{false, true} {
		w := newWorld(1, 2)
		w.app, w.newProtocol = app{clientID: "consumer-billing-1", commits: "poll", limit: 5 * time.Second, batch: 5, record: 2 * time.Second, members: 1}, newProtocol
		w.write(0, 30, false)
		w.deploy()
		w.runTo(epoch.Add(10 * time.Second))
		watcher := newWatcher(f, w)
		lines := append(must(json.Marshal(capture.Header{Version: 1, Setup: watcher.setup()})), '\n')
		watcher.observe = func(o cluster.Observation, _ *view.View) {
			lines = append(append(lines, must(json.Marshal(o))...), '\n')
		}
		watcher.start()
		watcher.watch(20*time.Second, func() {})
		f.Add(lines)
	}
	f.Fuzz(func(t *testing.T, lines []byte) {
		r, err := capture.NewReader(bytes.NewReader(zstd.EncodeTo(nil, lines)))
		if err != nil {
			return
		}
		defer r.Close()
		j := judge.New(r.Setup)
		for o, err := r.Next(); err == nil; o, err = r.Next() {
			if v := j.Take(o); v != nil && slices.ContainsFunc(v.Findings, func(f finding.Finding) bool { return f.Summary == "" || f.Severity.Rank() == 0 }) {
				t.Errorf("a finding is not whole: %+v", v.Findings)
			}
		}
	})
}
