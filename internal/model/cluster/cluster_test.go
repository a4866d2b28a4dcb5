package cluster

import (
	"testing"
)

func TestLogPartitionIsKafkas(t *testing.T) {
	// The first is from a recording. The second's hash code is the least integer.
	for group, want := range map[string]int32{"crash-loop-short-limit": 31, "polygenelubricants": 0, "": 0, "組": 32068 % 50, "😀": 1772899 % 50} {
		if got := LogPartition(group, 50); got != want {
			t.Errorf("%q: got %d, want %d", group, got, want)
		}
	}
}
