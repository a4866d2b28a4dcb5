package dialect_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	d "github.com/foghorn/foghorn/internal/source/prometheus/dialect"
)

func TestOnlyOneClustersFindingsAreRelayed(t *testing.T) {
	of := func(name string) samples {
		return slices.Concat(
			series(time.Minute, "foghorn_up", steady(1), "cluster_name", name),
			series(time.Minute, "foghorn_finding", steady(1), "cluster_name", name, "code", "evicted", "group", "in-"+name))
	}
	for _, test := range []struct {
		name    string
		scraped samples
		want    string
	}{
		{"default", of("eu"), "in-eu"},
		{"us", slices.Concat(of("eu"), of("us")), "in-us"},
		{"default", slices.Concat(of("eu"), of("us")), ""},
	} {
		relay, err := read(t, d.Options{Cluster: test.name}, test.scraped).Relay(t.Context(), now)
		if test.want == "" {
			if relay != nil || err == nil || !strings.Contains(err.Error(), "`eu` and `us`") {
				t.Errorf("%+v, %v", relay, err)
			}
		} else if err != nil || len(relay.Findings) != 1 || relay.Findings[0].Group != test.want {
			t.Errorf("%s: %+v, %v", test.name, relay, err)
		}
	}
}
