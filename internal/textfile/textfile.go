// Package textfile reads the small files that people write by hand.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/foghorn/foghorn/internal/words"
)

// MaxBytes is the largest settings file that Foghorn reads.
const MaxBytes = 4 << 20

// Read returns a file's text as UTF-8, without a byte order mark.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, describe(path, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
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
