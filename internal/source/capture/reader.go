package capture

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/foghorn/foghorn/internal/model/cluster"
	"github.com/foghorn/foghorn/internal/text/words"
)

// ErrCut says that a capture lacks its end, as when its recorder was killed or
// its copy broke off. What came before is good.
var ErrCut = errors.New("it is cut short")

var errNoCapture = errors.New("it is not a capture. Make one with `foghorn record FILE`, and pass it on as it is, not unpacked")

// A Reader reads one capture. Its errors go on from the name of the file.
type Reader struct {
	Header

	stream *zstd.Decoder
	text   *bufio.Reader
	buffer []byte // the last line
	number int    // of the last line
}

// NewReader reads a capture's header.
func NewReader(r io.Reader) (*Reader, error) {
	stream, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8*window))
	if err != nil {
		return nil, err
	}
	c := &Reader{stream: stream, text: bufio.NewReader(stream)}

	line, err := c.line()
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, zstd.ErrMagicMismatch):
		return nil, errNoCapture
	case errors.Is(err, ErrCut):
		return nil, fmt.Errorf("%w, before its first refresh. Copy or record it again", err)
	case err != nil:
		return nil, err
	}
	// A later format may change all else, so its version is looked at first.
	unread := json.Unmarshal(line, &c.Header)
	switch {
	case c.Version > Version:
		return nil, fmt.Errorf("it was written by a later release (format %d, and this one reads %d). Upgrade Foghorn", c.Version, Version)
	case c.Version < 1:
		return nil, errNoCapture
	case unread != nil:
		return nil, c.damaged(unread)
	}
	return c, nil
}

// Next returns the next observation. After the last, the error is io.EOF or ErrCut.
func (c *Reader) Next() (cluster.Observation, error) {
	var o cluster.Observation
	line, err := c.line()
	if err != nil {
		return o, err
	}
	if err := json.Unmarshal(line, &o); err != nil {
		return o, c.damaged(err)
	}
	if err := validate(&o); err != nil {
		return o, c.damaged(err)
	}
	return o, nil
}

// Close frees the reader. It does not close the reader beneath.
func (c *Reader) Close() { c.stream.Close() }

// line returns the next line. A bufio.Scanner would search a long one again at each read.
func (c *Reader) line() ([]byte, error) {
	c.number++
	c.buffer = c.buffer[:0]
	for len(c.buffer) <= maxLine {
		part, err := c.text.ReadSlice('\n')
		c.buffer = append(c.buffer, part...)
		switch {
		case err == nil:
			return c.buffer, nil
		case errors.Is(err, bufio.ErrBufferFull):
		case errors.Is(err, io.EOF) && len(c.buffer) == 0:
			return nil, io.EOF
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return nil, ErrCut
		default:
			return nil, c.damaged(err)
		}
	}
	return nil, fmt.Errorf("its line %d is longer than the limit of %s. Record fewer groups or topics, with `filters`", c.number, words.Bytes(maxLine))
}

func (c *Reader) damaged(cause error) error {
	return fmt.Errorf("it is damaged, at or before line %d (%w). Copy or record it again", c.number, cause)
}
