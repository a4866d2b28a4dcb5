// Package textfile reads the small files that people write by hand.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/foghorn/foghorn/internal/text/words"
)

// MaxBytes is the largest settings file that Foghorn reads.
const MaxBytes = 4 << 20

// Decode returns a reader of r's text as UTF-8, without a byte order mark.
func Decode(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Read returns a file's text as UTF-8, without a byte order mark.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, describe(path, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(Decode(f), MaxBytes+1))
	if err != nil {
		return nil, describe(path, err)
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %s, which is too much for a settings file. Check the path", words.Plain(path), words.Bytes(MaxBytes))
	}
	return text, nil
}

func describe(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", words.Plain(path), err)
}

// ReadProperties returns the keys and values of a Java properties file.
func ReadProperties(path string) (map[string]string, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	// The library does not continue a line that ends in a carriage return.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	p, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a properties file (%w). In a Windows path, write each backslash twice", words.Plain(path), err)
	}
	return p.Map(), nil
}
