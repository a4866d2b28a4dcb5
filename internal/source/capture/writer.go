package capture

import (
	"encoding/json"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/foghorn/foghorn/internal/model/cluster"
)

// A Writer writes one capture. It is not safe for concurrent use.
type Writer struct {
	stream *zstd.Encoder
	lines  *json.Encoder
	names  *pseudonyms // nil unless it anonymises
}

// NewWriter starts a capture. If anonymise is set, no name reaches w.
func NewWriter(w io.Writer, setup cluster.Setup, anonymise bool) (*Writer, error) {
	stream, err := zstd.NewWriter(w,
		zstd.WithEncoderLevel(zstd.SpeedBetterCompression),
		zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(window),
	)
	if err != nil {
		return nil, err
	}
	c := &Writer{stream: stream, lines: json.NewEncoder(stream)}
	if anonymise {
		c.names = newPseudonyms()
		setup = c.names.setup(setup)
	}
	return c, c.lines.Encode(Header{Version: Version, Anonymised: anonymise, Setup: setup})
}

// Write adds an observation, and keeps nothing of it.
func (c *Writer) Write(o cluster.Observation) error {
	if c.names != nil {
		o = c.names.observation(o)
	}
	if err := c.lines.Encode(o); err != nil {
		return err
	}
	// A recorder that is killed leaves every refresh that it finished.
	if o.Coverage != nil || o.Outage != nil || o.Metrics != nil {
		return c.stream.Flush()
	}
	return nil
}

// Close ends the capture. It does not close the writer beneath.
func (c *Writer) Close() error { return c.stream.Close() }
