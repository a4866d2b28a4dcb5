// Package silence says which findings are to alert nobody for a time.
package silence

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/model/team"
	"github.com/foghorn/foghorn/internal/text/pattern"
	"github.com/foghorn/foghorn/internal/text/words"
)

// The limits on one silence.
const (
	Longest        = 90 * 24 * time.Hour
	longestComment = 1000
	longestAuthor  = 200
	longestPattern = 4096
)

// A Silence holds back the alerts of the findings that match all that it states. It is stored, so its JSON names never change.
type Silence struct {
	ID      string       `json:"id"`
	Cluster string       `json:"cluster,omitempty"`
	Code    finding.Code `json:"code,omitempty"`
	// These are regular expressions, that must match a whole name.
	Group   string `json:"group,omitempty"`
	Topic   string `json:"topic,omitempty"`
	Subject string `json:"subject,omitempty"`

	Comment string    `json:"comment"`
	Author  string    `json:"author"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	// EndedBy is who ended it early, if anyone did.
	EndedBy string `json:"ended_by,omitempty"`

	group, topic, subject *regexp.Regexp
}

// Of returns the silence of one finding, and of any later one with the same key.
func Of(f *finding.Finding) Silence {
	exactly := func(name string) string { return pattern.Exactly(words.Label(name)) }
	return Silence{Cluster: f.Cluster, Code: f.Code, Group: exactly(f.Group), Topic: exactly(f.Topic), Subject: exactly(f.Subject)}
}

// ParseLength reads how long a silence is to last.
func ParseLength(text string) (time.Duration, error) {
	length, err := model.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || length <= 0 || time.Duration(length) > Longest {
		return 0, fmt.Errorf("%s is not a length of time from 1s to 90d. Write it as 30m, 2h or 7d", words.Code(text))
	}
	return time.Duration(length), nil
}

// Check says what is wrong with a silence. It must have passed before Covers is called.
func (s *Silence) Check() (err error) {
	s.Comment, s.Author = strings.TrimSpace(s.Comment), strings.TrimSpace(s.Author)
	switch {
	case s.Comment == "" || len(s.Comment) > longestComment:
		return errors.New("a silence needs a comment that says why, of 1,000 bytes at most")
	case s.Author == "" || len(s.Author) > longestAuthor:
		return errors.New("a silence needs the name of its author, of 200 bytes at most")
	}
	compile := func(text string) *regexp.Regexp {
		if text == "" {
			return nil
		}
		// Alone first, or `a)|(b` would slip out of the anchors.
		if _, problem := syntax.Parse(text, syntax.Perl); problem == nil && len(text) <= longestPattern {
			if re, problem := regexp.Compile("^(?s:" + text + ")$"); problem == nil {
				return re
			}
		}
		err = fmt.Errorf("%s is not a regular expression of 4,096 bytes at most. For any text, write `.*`", words.Code(text))
		return nil
	}
	s.group, s.topic, s.subject = compile(s.Group), compile(s.Topic), compile(s.Subject)
	return err
}

// Active reports whether it has yet to end.
func (s *Silence) Active(now time.Time) bool { return now.Before(s.Until) }

// Covers reports whether a finding matches.
func (s *Silence) Covers(f *finding.Finding) bool {
	matches := func(re *regexp.Regexp, name string) bool {
		return re == nil || name != "" && (re.MatchString(name) || re.MatchString(words.Label(name)))
	}
	topic := f.Topic
	if f.Group != "" { // a finding about brokers names only the first of its topics
		topic = f.Facts.Topic
	}
	return (s.Cluster == "" || s.Cluster == f.Cluster) && (s.Code == "" || s.Code == f.Code) &&
		matches(s.group, team.GroupOf(f)) && matches(s.topic, topic) && matches(s.subject, f.Subject)
}

// Scope says what it covers.
func (s *Silence) Scope() string {
	var parts []string
	for _, part := range [][2]string{{"code", string(s.Code)}, {"group", s.Group}, {"topic", s.Topic}, {"subject", s.Subject}, {"cluster", s.Cluster}} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+words.Code(part[1]))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "every finding")
}
