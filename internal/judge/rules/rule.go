// Package rules turns what is known at one instant into findings.
//
// A [Rule] is one value, in a file named after its code, and [All] lists them.
// Its function answers found, fine or unknown, and remembers nothing. A
// [Tracker] alone decides when a finding opens, lasts and clears. The lines
// under "Found fine" and "Not checked" are those answers, docs/findings.md is
// written from the rules, and explain takes its texts from them.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/foghorn/foghorn/internal/model/finding"
)

// A Rule is all there is to one kind of finding.
type Rule struct {
	Code     finding.Code
	Severity finding.Severity // unless the finding sets its own

	// One cause gives one finding: a rule's findings are hidden by one that is shown
	// and explains their symptom, if that comes earlier in All or is itself no symptom.
	Symptom  Symptom
	Explains Symptom

	// For is how long it must be seen before it opens. What is wrong at the first look opens at once.
	For time.Duration
	// Lingers is how long it stays open after it was last found.
	Lingers time.Duration

	// Repeats says that its departures leave records to be handled again.
	Repeats bool

	// Consequence is for findings that do not set their own. Steps come before theirs.
	Consequence string
	Steps       []finding.Step
	// Claim is what may be said of the groups, %s, for which every rule with that claim is fine.
	Claim  string
	Manual Manual

	// Its scope is the functions that it has. The scraped ones judge a cluster
	// that only Prometheus shows. A rule with none is one that only explain finds.
	Group, ScrapedGroup     func(*Group) Answer
	Cluster, ScrapedCluster func(*Cluster) Answer
}

// A Symptom is a set of the ways in which a group's trouble shows.
type Symptom uint8

// The symptoms.
const (
	Stop      Symptom = 1 << iota // records are not being finished
	SlowBatch                     // batches reach the poll limit, or would
	Churn                         // members come and go
	Backlog                       // it is too far behind
	Growth                        // it is getting further behind
	Jump                          // its position has jumped
	GivingUp                      // Kafka has given its records up

	// A stop leaves a growing backlog, and a loop is a stop that slow batches or crashes make.
	effectsOfStop = Stop | Churn | Backlog | Growth
	effectsOfLoop = effectsOfStop | SlowBatch
)

// A Manual is a rule's entry in docs/findings.md, in Markdown.
type Manual struct {
	Section  Section
	Text     string // when it is found
	Evidence string
	Causes   string
	Remedy   string
	Clears   string
}

// A Section is a heading in docs/findings.md.
type Section string

// The sections.
const (
	PollLimit   Section = "The poll limit"
	OtherLimits Section = "Other limits"
	Lag         Section = "Lag"
	Rebalances  Section = "Rebalances"
	ShareGroups Section = "Share groups"
	TheCluster  Section = "The cluster"
	Files       Section = "From logs and settings files"
)

// Complete gives a finding the rule's code, and its defaults for what the finding leaves out.
func (r *Rule) Complete(f *finding.Finding) *finding.Finding {
	f.Code = r.Code
	f.Severity = cmp.Or(f.Severity, r.Severity)
	f.Confidence = cmp.Or(f.Confidence, finding.Certain)
	f.Consequence = cmp.Or(f.Consequence, r.Consequence)
	f.Steps = slices.Concat(r.Steps, f.Steps)
	return f
}

// An Answer is what a rule says at one instant.
type Answer struct {
	findings []finding.Finding
	// status is that of all that the findings leave out. An open finding clears
	// unless it is unknown.
	status status
	// note is the line for a cluster's checks, or for a group's if it is unknown. A group's has %s for the groups.
	note string
	// aside says that the findings explain nothing, whatever the rule's usually do.
	aside bool
	// settled, if set, picks the open findings that may clear although the status is unknown.
	settled func(*finding.Finding) bool
}

// keeps reports whether a finding that is no longer found must stay as it was.
func (a *Answer) keeps(f *finding.Finding) bool {
	return a.status == isUnknown && (a.settled == nil || !a.settled(f))
}

type status uint8

const (
	isMoot status = iota // there is nothing to find, and nothing to claim
	isFine
	isUnknown
)

var (
	moot = Answer{status: isMoot}
	fine = Answer{status: isFine}
)

func found(f *finding.Finding) Answer { return Answer{findings: []finding.Finding{*f}} }

func foundAll(findings []finding.Finding) Answer { return Answer{findings: findings} }

func fineBecause(format string, args ...any) Answer {
	return Answer{status: isFine, note: fmt.Sprintf(format, args...)}
}

func unknown(note string) Answer { return Answer{status: isUnknown, note: note} }
