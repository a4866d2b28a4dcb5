package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// ParseCode reads a code that someone has typed. It must be one of Codes.
func ParseCode(text string) (finding.Code, error) {
	code := finding.Code(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(Codes(), code) {
		return "", fmt.Errorf("%s is not a finding's code. Use one of %v", words.Code(text), Codes())
	}
	return code, nil
}
