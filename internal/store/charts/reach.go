package charts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foghorn/foghorn/internal/store/history"
	"github.com/foghorn/foghorn/internal/text/words"
)

// Reach says how far back history will go once it is full. It is empty until that is known.
func Reach(s history.Status) string {
	switch {
	case s.Reach == 0:
		return ""
	case s.Reach < s.MaxAge:
		return fmt.Sprintf("About %s of the %s asked for. Raise `history.max_size` from %s for more.", words.Duration(s.Reach), words.Duration(s.MaxAge), words.Bytes(s.MaxBytes))
	}
	return words.Duration(s.MaxAge) + ", as `history.max_age` asks"
}

// Detail says how much of history has been thinned.
func Detail(s history.Status) string {
	parts := []string{"Every reading"}
	for _, era := range slices.Backward(s.Eras) {
		parts = append(parts, fmt.Sprintf("beyond %s, a summary of each %s", words.Duration(s.Newest.Sub(era.Until)), words.Duration(era.Step)))
	}
	return strings.Join(parts, "; ")
}
