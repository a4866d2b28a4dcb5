package promql

import (
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/promql/parser"
)

// Quote returns any text as a PromQL string literal.
func Quote(text string) string {
	// Plain ASCII, because PromQL's lexer refuses a literal U+FFFD.
	return strconv.QuoteToASCII(text)
}

// IsLabelName reports whether name can stand unquoted as a label in PromQL.
func IsLabelName(name string) bool {
	return model.LegacyValidation.IsValidLabelName(name)
}

// ParseMatchers checks label matchers as a user writes them, such as
// `env="prod", team=~"a|b"` with or without braces. It returns each one
// rewritten so that it is safe to put between the braces of a selector.
func ParseMatchers(text string) ([]string, error) {
	const example = `write label matchers such as env="prod", namespace=~"kafka-.*"`
	text = strings.TrimSpace(text)
	if text == "" {
		return nil, nil
	}
	braced := text
	if !strings.HasPrefix(text, "{") {
		braced = "{" + text + "}"
	}
	parsed, err := parser.NewParser(parser.Options{}).ParseMetricSelector(braced)
	if err != nil {
		return nil, Errorf(Invalid, "the selector %q cannot be read (%v); %s", text, err, example)
	}
	var matchers []string
	for _, m := range parsed {
		if m.Name == model.MetricNameLabel {
			return nil, Errorf(Invalid, "the selector %q names a metric; %s", text, example)
		}
		name := m.Name
		if !IsLabelName(name) {
			name = Quote(name)
		}
		matchers = append(matchers, name+m.Type.String()+Quote(m.Value))
	}
	return matchers, nil
}
