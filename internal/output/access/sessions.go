package access

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const mostSessions = 10_000

// A sessionStore keeps the sessions that were last used. The library's own has no bound.
type sessionStore struct{ *lru.Cache[string, session] }

type session struct {
	data  []byte
	until time.Time
}

func newSessionStore() sessionStore {
	latest, _ := lru.New[string, session](mostSessions) // it refuses only a size below 1
	return sessionStore{latest}
}

func (s sessionStore) Find(token string) ([]byte, bool, error) {
	found, ok := s.Get(token)
	return found.data, ok && time.Now().Before(found.until), nil
}

func (s sessionStore) Commit(token string, data []byte, until time.Time) error {
	s.Add(token, session{data, until})
	return nil
}

func (s sessionStore) Delete(token string) error {
	s.Remove(token)
	return nil
}
