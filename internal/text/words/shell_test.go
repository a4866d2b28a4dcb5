package words

import "testing"

func TestShell(t *testing.T) {
	for name, want := range map[string]string{
		"billing.eu-1": "billing.eu-1",
		"":             "''",
		"a b; $(c) *":  "'a b; $(c) *'",
		"it's":         `'it'\''s'`,
		"a\n":          `$'\x61\x0a'`,
	} {
		if got := Shell(name); got != want {
			t.Errorf("Shell(%q) = %s, want %s", name, got, want)
		}
	}
}
