package judge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A story is a world whose app, traffic and mishaps are drawn at random.
type story struct {
	*world
	first  app
	use    float64 // the share of its limit that a full batch takes in the first release
	length time.Duration
	log    []string
}

func (s *story) String() string {
	return fmt.Sprintf("%+v, use %.2f, %d partitions, new protocol %t: %s", s.first, s.use, len(s.logs), s.newProtocol, strings.Join(s.log, ", "))
}

// drawStory returns a story whose app takes that share of its limit over a full batch.
// Unless it is eventful, its mishaps never change that.
func drawStory(seed uint64, use float64, eventful bool) *story {
	r := rand.New(rand.NewPCG(seed, 1))
	members := pick(r, 1, 1, 1, 2, 3)
	s := &story{world: newWorld(seed, members*pick(r, 1, 1, 2)), use: use}
	limit := pick(r, 20*time.Second, time.Minute, 5*time.Minute, 5*time.Minute)
	s.newProtocol, s.length = r.IntN(4) == 0, max(12*limit, 30*time.Minute)
	s.app = app{
		clientID: "consumer-billing-1", commits: pick(r, "poll", "poll", "auto", "record", "flush"),
		limit: limit, batch: 500, record: time.Duration(use * float64(limit) / 500), members: members,
	}
	if s.app.commits == "flush" {
		s.app.clientID = "connector-consumer-billing-0"
	}
	s.first = s.app
	s.deploy()
	s.produce(min(logUniform(r, 0.1, 0.4)*float64(members)/s.app.record.Seconds(), 3), len(s.logs))

	mishaps := []string{"burst", "burst", "deploy", "rolling deploy", "kill", "stop"}
	if eventful {
		mishaps = append(mishaps, "burst", "cure", "rollback", "poison")
	}
	for range 1 + r.IntN(5) {
		name, at := pick(r, mishaps...), 3*time.Minute+time.Duration(r.Float64()*0.8*float64(s.length))
		s.after(at, func() {
			s.log = append(s.log, name+" at "+clock(s.now))
			s.befall(name)
		})
	}
	return s
}

func (s *story) befall(mishap string) {
	redeploy := func() {
		s.stop()
		s.deploy()
	}
	switch mishap {
	case "burst":
		s.write(s.r.IntN(len(s.logs)), 600+s.r.IntN(1200), false)
	case "cure":
		s.app.batch = int(250 / max(s.use, 1))
		redeploy()
	case "rollback":
		s.app = s.first
		redeploy()
	case "deploy":
		redeploy()
	case "rolling deploy":
		for i, p := range slices.Clone(s.processes) {
			s.after(time.Duration(i)*s.about(20*time.Second, 0.5), func() { s.replace(p, 5*time.Second, p.stop) })
		}
	case "kill":
		if len(s.processes) > 0 {
			s.replace(s.processes[0], s.about(40*time.Second, 0.9), s.processes[0].kill)
		}
	case "stop":
		s.stop()
		s.after(s.about(4*time.Minute, 0.9), redeploy)
	case "poison":
		s.write(0, 1, true)
		at := len(s.logs[0]) - 1
		for i := range 4 {
			s.after(time.Duration(i+1)*40*time.Second, redeploy)
		}
		s.after(150*time.Second, func() { s.logs[0][at].poison = false })
	}
}

func (s *story) replace(p *process, after time.Duration, end func()) {
	if p.gone() {
		return
	}
	end()
	s.after(after, func() {
		if len(s.processes) < s.app.members {
			s.launch(p.host)
		}
	})
}

func (w *world) trueEvictions() (n int) {
	for _, times := range w.evictions {
		n += times
	}
	return n
}
