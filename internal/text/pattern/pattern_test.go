package pattern

import (
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

func TestSlipsAreToldFromTheirLookAlikes(t *testing.T) {
	for pattern, slip := range map[string]bool{
		`pay-*`: true, `pay*`: true, `pay\.*`: true, `a, b`: true, `a.*,b`: true,
		`pay-.*`: false, `pay\..*`: false, `v\d*`: false, `[a,b]*`: false, `a{1,3}`: false, `(-v2)*`: false, `a\,b`: false, ``: false,
	} {
		if err := Slip(pattern); (err != nil) != slip {
			t.Errorf("%s gives %v", pattern, err)
		}
	}
}

func TestAnExactNameIsNoSlip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringOf(rapid.RuneFrom([]rune(`a1-.*,\[]{}`))).Draw(t, "name")
		if err := Slip(Exactly(name)); err != nil || !regexp.MustCompile("^"+Exactly(name)+"$").MatchString(name) {
			t.Errorf("%s: %v", Exactly(name), err)
		}
	})
}
