package cluster

import (
	"encoding/json"
	"slices"
	"testing"
	"time"
)

func TestAnInstantIsStoredAsATimeIs(t *testing.T) {
	times := []time.Time{time.Date(2027, 1, 2, 3, 4, 5, 6, time.FixedZone("", 9*3600)), {}}
	stored, _ := json.Marshal(times)
	var instants []Instant
	if err := json.Unmarshal(stored, &instants); err != nil || instants[1] != 0 {
		t.Fatalf("%s gave %v, %v", stored, instants, err)
	}
	stored, _ = json.Marshal(instants)
	var again []time.Time
	if err := json.Unmarshal(stored, &again); err != nil || !slices.EqualFunc(times, again, time.Time.Equal) {
		t.Errorf("%s gave %v, %v", stored, again, err)
	}
}
