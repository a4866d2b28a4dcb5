package logs

import (
	"strings"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/cluster"
)

// streamOf finds the process that wrote a line. It returns nil past the bounds.
func (s *Story) streamOf(l *line) *stream {
	key := streamKey{l.file, l.stream}
	if s.streams[key] == nil && s.room(l.place) {
		s.streams[key] = &stream{streamKey: key, clients: make(map[string]*member), readers: make(map[string]*member)}
		s.ordered = append(s.ordered, s.streams[key])
	}
	return s.streams[key]
}

// memberOf finds whom a line is about. It returns nil past the bounds.
func (s *Story) memberOf(l *line, st *stream) *member {
	key, who := groupKey{name: l.group, broker: l.broker}, memberKey{st.streamKey, l.clientID}
	task, isSink := strings.CutPrefix(l.clientID, sinkPrefix)
	switch {
	case l.broker:
		who = memberKey{client: memberSuffix.ReplaceAllString(l.member, "")}
	case l.group != "":
		if l.clientID == "" && st.member != nil && st.member.group.name == l.group {
			return st.member
		}
	case st.clients[l.clientID] != nil:
		return st.clients[l.clientID]
	case l.meaning == closed && l.clientID != "" && st.member != nil: // one that never joined, as Streams restores with
		return nil
	case st.readers[l.topic] != nil:
		return st.readers[l.topic]
	case isSink && strings.Contains(task, "-"):
		key.name = cluster.ConnectGroup(task[:strings.LastIndexByte(task, '-')])
	case l.client == client.Librdkafka && l.clientID != "", st.member == nil:
		key.stream = st.name()
	default:
		return st.member
	}
	g := s.groupOf(key, l, st)
	if g == nil || g.members[who] == nil && !s.room(l.place) {
		return nil
	}
	if g.members[who] == nil {
		g.members[who] = &member{group: g, name: who.client, clean: true}
	}
	m := g.members[who]
	if !l.broker {
		st.several = st.several || st.member != nil && st.member.group != g
		st.member = m
		if l.clientID != "" {
			st.clients[l.clientID] = m
		}
	}
	return m
}

func (s *Story) groupOf(key groupKey, l *line, st *stream) *group {
	if g := s.groups[key]; g != nil {
		return g
	}
	// Python names its group only after its first lines, which may have been an eviction.
	if old := st.member; old != nil && old.group.name == "" && old.group.client != client.Librdkafka && key.name != "" && !l.broker {
		delete(s.groups, old.group.groupKey)
		old.group.groupKey, s.groups[key] = key, old.group
	} else if s.room(l.place) {
		s.groups[key] = newGroup(key)
	}
	return s.groups[key]
}

func newGroup(key groupKey) *group {
	return &group{groupKey: key, members: make(map[memberKey]*member), partitions: make(map[cluster.TopicPartition]*partition), refused: make(map[string]*refusal)}
}

// namesConsumer reports whether a line says which consumer wrote it.
func (st *stream) namesConsumer(l *line) bool {
	return l.group != "" && l.group != noGroup || st.clients[l.clientID] != nil
}

// settle gives the troubles that name no consumer to their process's only group, or else to the log itself.
func (s *Story) settle() {
	for _, st := range s.ordered {
		if st.strays.count+st.pending.count+st.passed == 0 {
			continue
		}
		key := groupKey{stream: st.name()}
		if st.member != nil && !st.several {
			key = st.member.group.groupKey
		} else if st.strays.count+st.pending.count == 0 {
			continue
		}
		if s.groups[key] == nil {
			s.groups[key] = newGroup(key)
		}
		g := s.groups[key]
		g.strays.merge(st.strays)
		g.pending.merge(st.pending)
		g.unreachable, g.passed = g.unreachable || st.unreachable, g.passed+st.passed
		st.troubles = troubles{}
	}
}
