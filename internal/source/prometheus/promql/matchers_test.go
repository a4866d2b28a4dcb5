package promql

import (
	"slices"
	"strings"
	"testing"
)

func TestParseMatchers(t *testing.T) {
	for text, want := range map[string]string{
		``:                                ``,
		`{}`:                              ``,
		` env = 'prod', `:                 `env="prod"`,
		`{env!="dev",team=~"a|b"}`:        `env!="dev",team=~"a|b"`,
		`"k8s.namespace"="kafka"`:         `"k8s.namespace"="kafka"`,
		"env=~`a\\.b`":                    `env=~"a\\.b"`,
		"{env=\"a\"} # } or up{job=\"x\"": `env="a"`,
	} {
		if got, err := ParseMatchers(text); err != nil || strings.Join(got, ",") != want {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{`env=prod`, `prod`, `env: "prod"`, `env=~"("`, `up{env="a"}`, `__name__="up"`, `env="a"} or up{job="x"`} {
		_, err := ParseMatchers(text)
		wantError(t, err, Invalid, `such as env="prod"`)
	}
}

func FuzzParseMatchers(f *testing.F) {
	f.Add(`env="prod", "a.b"!~'x\xff'`)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := ParseMatchers(text)
		if err != nil {
			return
		}
		if again, err := ParseMatchers(strings.Join(first, ",")); err != nil || !slices.Equal(first, again) {
			t.Errorf("%q gives %q, and then %q, %v", text, first, again, err)
		}
	})
}
