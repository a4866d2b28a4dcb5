package config

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/joho/godotenv"

	"github.com/foghorn/foghorn/internal/text/textfile"
)

// LoadDotEnv sets the variables in a .env file that the environment lacks.
// Having no such file is fine.
func LoadDotEnv(path string) error {
	if info, err := os.Stat(path); err != nil || info.IsDir() { // Python keeps virtual environments under this name
		return nil //nolint:nilerr // the file is optional
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	vars, err := godotenv.UnmarshalBytes(text)
	if _, nameless := vars[""]; err != nil || nameless {
		// The library's error quotes the rest of the file, secrets and all.
		return fmt.Errorf("%s line %d is not NAME=value, or has a quote that never closes. Correct it, or put # before it", path, firstBadLine(text))
	}
	for name, value := range vars {
		// Windows ignores the case of names, and people write them accordingly.
		if upper := strings.ToUpper(name); vars[upper] == "" && isOurs(upper) {
			name = upper
		}
		if os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return fmt.Errorf("%s: cannot set %q: %w. Save the file as UTF-8", path, name, err)
			}
		}
	}
	return nil
}

func isOurs(name string) bool {
	return name == "KAFKA_BROKERS" || name == "PROMETHEUS_API" || strings.HasPrefix(name, "FOGHORN_")
}

// firstBadLine returns the line after the longest start of the text that parses.
func firstBadLine(text []byte) int {
	const mostTried = 500
	var good, number, end int
	for line := range bytes.Lines(text) {
		number, end = number+1, end+len(line)
		if number > mostTried {
			break
		}
		if vars, err := godotenv.UnmarshalBytes(text[:end]); err == nil && vars[""] == "" {
			good = number
		}
	}
	return good + 1
}
