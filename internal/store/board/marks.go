package board

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/silence"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/store/state"
	"github.com/foghorn/foghorn/internal/text/pattern"
	"github.com/foghorn/foghorn/internal/text/words"
)

// The silences that are kept.
const (
	mostActive = 1000
	mostEnded  = 200
)

// Marks are what people have said of findings: who owns them, and which are silenced. All clusters share one. It is safe for concurrent use.
type Marks struct {
	file *state.File

	mu       sync.Mutex
	teams    team.Teams
	silences []silence.Silence // the last to end first; replaced, never changed
	loaded   bool
	lenses   map[*Lens]bool
}

// NewMarks returns the marks of a data directory. Without a file, silences last as long as the process.
func NewMarks(file *state.File) *Marks { return &Marks{file: file, lenses: make(map[*Lens]bool)} }

// load is tried again at each use, for a file that could not be opened at first.
func (m *Marks) load() error {
	if m.loaded {
		return nil
	}
	stored, err := m.file.Silences()
	if err != nil {
		return err
	}
	for _, s := range stored {
		if s.Check() == nil {
			m.silences = append(m.silences, s)
		}
	}
	slices.SortFunc(m.silences, lastToEnd)
	m.loaded = true
	return nil
}

func lastToEnd(a, b silence.Silence) int {
	return cmp.Or(b.Until.Compare(a.Until), cmp.Compare(a.ID, b.ID))
}

// Silences returns those in force, and then the last that have ended. The caller must not change them.
func (m *Marks) Silences(now time.Time) (active, ended []silence.Silence) {
	if m == nil {
		return nil, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	_ = m.load() // the keepers report a bad file, and alerts go out meanwhile
	n := m.active(now)
	return m.silences[:n:n], m.silences[n:]
}

func (m *Marks) active(now time.Time) int {
	return sort.Search(len(m.silences), func(i int) bool { return !m.silences[i].Active(now) })
}

// Teams returns those of the configuration.
func (m *Marks) Teams() team.Teams {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.teams
}

// SetTeams replaces them, in every view at once.
func (m *Marks) SetTeams(teams team.Teams) {
	m.mu.Lock()
	m.teams = teams
	m.mu.Unlock()
	m.show()
}

// show returns once every view has the marks as they now are.
func (m *Marks) show() {
	m.mu.Lock()
	lenses := slices.Collect(maps.Keys(m.lenses))
	m.mu.Unlock()
	for _, l := range lenses {
		l.show(nil)
	}
}

// change makes a change to the silences, once the stored ones are loaded, and shows it.
func (m *Marks) change(apply func() error) error {
	if m == nil {
		return errors.New("this Foghorn sends no alerts, so it has no silences")
	}
	m.mu.Lock()
	err := notStored(m.load())
	if err == nil {
		err = apply()
	}
	m.mu.Unlock()
	if err == nil {
		m.show()
	}
	return err
}

func notStored(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the silence could not be stored, so nothing has changed: %w", err)
}

// Silence starts one that lasts for some time, and returns it with its id.
func (b Board) Silence(s silence.Silence, length string) (silence.Silence, error) {
	lasts, err := silence.ParseLength(length)
	s.Code = finding.Code(strings.TrimSpace(string(s.Code)))
	if err == nil && s.Code != "" {
		s.Code, err = rules.ParseCode(string(s.Code))
	}
	switch {
	case err != nil:
		return s, err
	case b.Cluster(s.Cluster) == nil:
		return s, fmt.Errorf("there is no cluster named %s. Leave it out to cover them all", words.Code(s.Cluster))
	}
	if err := cmp.Or(s.Check(), pattern.Slip(s.Group), pattern.Slip(s.Topic)); err != nil {
		return s, err
	}
	s.ID, s.Since = strings.ToLower(rand.Text()[:10]), time.Now()
	s.Until = s.Since.Add(lasts)
	m := b.Marks()
	return s, m.change(func() error {
		if m.active(s.Since) >= mostActive {
			return errors.New("1,000 silences are in force already. End some, or cover more with one pattern")
		}
		return m.put(s)
	})
}

// Covered counts the open findings that a silence holds back, of one team or all, so that a pattern that matches nothing shows.
func (b Board) Covered(s *silence.Silence, team string) (n int) {
	if !s.Active(time.Now()) {
		return 0
	}
	for _, v := range b.Views() {
		findings := v.OfTeam(team).Findings
		for i := range findings {
			if f := &findings[i]; f.Silenced && s.Covers(f) {
				n++
			}
		}
	}
	return n
}

// Expire ends a silence now. One that has ended stays as it is.
func (m *Marks) Expire(id, by string) (s silence.Silence, _ error) {
	err := m.change(func() error {
		i := slices.IndexFunc(m.silences, func(s silence.Silence) bool { return s.ID == id })
		if i < 0 {
			return fmt.Errorf("there is no silence with the id %s. List them to see their ids", words.Code(id))
		}
		if s = m.silences[i]; !s.Active(time.Now()) {
			return nil
		}
		s.Until, s.EndedBy = time.Now(), words.Name(by)
		return m.put(s)
	})
	return s, err
}

// put changes nothing unless it is stored, since a silence that a restart forgets would page someone.
func (m *Marks) put(s silence.Silence) error {
	all := append(slices.DeleteFunc(slices.Clone(m.silences), func(other silence.Silence) bool { return other.ID == s.ID }), s)
	slices.SortFunc(all, lastToEnd)
	var dropped []string
	for len(all) > m.active(time.Now())+1+mostEnded {
		all, dropped = all[:len(all)-1], append(dropped, all[len(all)-1].ID)
	}
	if err := m.file.PutSilence(s, dropped); err != nil {
		return notStored(err)
	}
	m.silences = all
	return nil
}
