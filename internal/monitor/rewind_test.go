package monitor

import (
	"testing"
	"time"

	"github.com/foghorn/foghorn/internal/finding"
)

func TestCommitsOutOfOrderAreNoRewind(t *testing.T) {
	for name, c := range map[string]struct {
		commits []int64 // 200 ms apart, after a pause at offset 1,000
		back    int64
	}{
		"held up, the newest first": {[]int64{1300, 1100, 1200}, 0},
		"held up, the oldest last":  {[]int64{1200, 1300, 1100}, 0},
		"a seek":                    {[]int64{900}, 100},
		"a seek just after a batch": {[]int64{1300, 500}, 800},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t)
			s.ends[0] = 1300
			s.commit(0, 1000)
			s.wait(15 * time.Second)
			for _, at := range c.commits {
				s.now = s.now.Add(200 * time.Millisecond)
				s.commit(0, at)
			}
			s.wait(refresh, s.keepUp(0))
			if c.back == 0 {
				s.want()
			} else {
				equal(t, "records", s.want(finding.Rewound).Facts.Records, c.back)
			}
		})
	}
}

func TestAMemberThatCommitsWithoutPauseCanRewind(t *testing.T) {
	s := newScript(t)
	s.ends[0] = 6000
	for at := int64(100); at <= 6000; at += 100 {
		s.now = s.now.Add(time.Second)
		s.commit(0, at)
	}
	s.commit(0, 5000)
	s.wait(refresh)
	equal(t, "records", s.want(finding.Rewound).Facts.Records, 1000)
}
