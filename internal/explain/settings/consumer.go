package settings

import (
	"fmt"
	"math"
	"time"

	"github.com/foghorn/foghorn/internal/model/client"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A Consumer is one consumer's settings in force.
type Consumer struct {
	Name, Group, Profile string // Group is empty if no file names it
	Source, Framework    string
	Client               client.Kind
	Records, Interval    Value
	Rejected             bool // it will not start
	Spelling             *client.Spelling
}

// A Value is a setting's number, and where that comes from. It is 0 if unknown or invalid, and Origin then says why.
type Value struct {
	Number int
	Origin string
}

// Limit returns the poll limit, or 0.
func (c *Consumer) Limit() time.Duration { return time.Duration(c.Interval.Number) * time.Millisecond }

// PerPoll returns how many records must be handled within the limit, or 0.
func (c *Consumer) PerPoll() int {
	if scope := c.Client.Profile().Limit; scope == client.OneRecord || scope == client.BreaksOff {
		return 1
	}
	return c.Records.Number
}

// Title names the consumer in a sentence.
func (c *Consumer) Title() string {
	if c.Profile != "" {
		return words.Code(c.Name) + " with profile " + words.Code(c.Profile)
	}
	return words.Code(c.Name)
}

// Describe returns the consumer for a report.
func (c *Consumer) Describe() finding.Consumer {
	out := finding.Consumer{
		Name: c.Name, Profile: c.Profile, Source: c.Source, Framework: c.Framework,
		MaxPollRecords: c.Records.Number, MaxPollIntervalMs: int64(c.Interval.Number),
	}
	records, limit := "an unknown batch", "an unknown limit"
	if c.Records.Number > 0 {
		records = words.Count(c.Records.Number, "record")
	}
	if c.Interval.Number > 0 {
		limit = words.Duration(c.Limit())
	}
	records += " (" + c.Records.Origin + ")"
	if c.Client.Profile().Limit == client.OneRecord {
		records = "one record at a time"
	}
	out.Text = fmt.Sprintf("%s, %s: %s within %s (%s).", c.Title(), c.Framework, records, limit, c.Interval.Origin)
	switch {
	case c.Rejected:
		out.Text += " It will not start."
	case c.PerPoll() > 0 && c.Interval.Number > 0:
		out.AllowedRecordMs = math.Round(float64(c.Interval.Number)/float64(c.PerPoll())*100) / 100
		out.Text += " That allows " + words.Duration(c.Limit()/time.Duration(c.PerPoll())) + " a record."
	}
	return out
}
