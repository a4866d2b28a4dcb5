// Package explain diagnoses a consumer from its logs and settings files, in
// the same findings as a live cluster gives. Package logs reads the former,
// package settings the latter, and this one joins what they say.
package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/explain/logs"
	"github.com/foghorn/foghorn/internal/explain/settings"
	"github.com/foghorn/foghorn/internal/finding"
	"github.com/foghorn/foghorn/internal/report"
	"github.com/foghorn/foghorn/internal/words"
)

// Files explains the named files. "-" is stdin. record is how long one record takes, or 0.
func Files(names []string, stdin io.Reader, record time.Duration) *report.Report {
	r := &report.Report{Consumers: []finding.Consumer{}}
	story, files := logs.NewStory(), &settings.Files{}
	var logCount, settingsCount int
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		isLog, err := read(name, stdin, story, files)
		switch {
		case err != nil:
			r.Problems = append(r.Problems, err.Error()+".")
		case isLog:
			logCount++
		default:
			settingsCount++
		}
	}
	var subjects []string
	if logCount > 0 {
		subjects = append(subjects, words.Count(logCount, "log"))
	}
	if settingsCount > 0 {
		subjects = append(subjects, words.Count(settingsCount, "settings file"))
	}
	r.Subject = words.List(subjects, 2)

	stated := files.Resolve()
	r.Findings, r.Checks, r.Problems = stated.Findings, stated.Checks, append(r.Problems, stated.Problems...)
	running := story.Running()
	for i := range stated.Consumers {
		r.Consumers = append(r.Consumers, stated.Consumers[i].Describe())
	}
	for _, run := range running {
		r.Consumers = append(r.Consumers, asConsumer(run).Describe())
		if f := differs(run, matching(stated.Consumers, run.Group, len(running))); f != nil {
			r.Findings = append(r.Findings, *f)
		}
	}

	found, checks := story.Judge(func(group string) finding.Budget {
		b := finding.Budget{Record: record}
		// Which profile runs is not known, so the file speaks only if it has one answer.
		if matches := matching(stated.Consumers, group, story.Groups()); len(matches) > 0 {
			if b.Spelling = matches[0].Spelling; len(matches) == 1 {
				b.Client, b.Batch, b.Limit = matches[0].Client, matches[0].Records.Number, matches[0].Limit()
			}
		}
		return b
	})
	r.Findings, r.Checks = append(r.Findings, found...), append(r.Checks, checks...)
	if record > 0 {
		fitAll(r, stated.Consumers, running, record)
	}
	// A log or a file that says nothing of consumers must not pass for a healthy one.
	if len(r.Problems)+len(r.Findings)+len(r.Consumers)+story.Groups() == 0 {
		r.Problems = append(r.Problems, "Nothing here is about a Kafka consumer. A log needs the client's own lines, at level INFO; a settings file needs the consumer's keys.")
	}
	slices.SortStableFunc(r.Findings, finding.Compare)
	return r
}

// matching returns the files' consumers that a group in the logs may be.
func matching(stated []settings.Consumer, group string, groups int) []settings.Consumer {
	named := slices.DeleteFunc(slices.Clone(stated), func(c settings.Consumer) bool { return c.Group != group || group == "" })
	if len(named) > 0 || groups > 1 {
		return named
	}
	return slices.DeleteFunc(slices.Clone(stated), func(c settings.Consumer) bool { return c.Group != "" && group != "" })
}

func asConsumer(run logs.Running) *settings.Consumer {
	return &settings.Consumer{
		Group: run.Group, Name: run.Group, Source: run.File, Framework: "as it ran", Client: run.Client,
		Records:  settings.Value{Number: run.Records, Origin: run.Where},
		Interval: settings.Value{Number: int(run.Limit.Milliseconds()), Origin: run.Where},
	}
}

// differs reports a log whose running values are those of none of the file's profiles.
func differs(run logs.Running, stated []settings.Consumer) *finding.Finding {
	same := func(v settings.Value, running int) bool { return v.Number == 0 || running == 0 || v.Number == running }
	limit := int(run.Limit.Milliseconds())
	if len(stated) == 0 || slices.ContainsFunc(stated, func(c settings.Consumer) bool { return same(c.Records, run.Records) && same(c.Interval, limit) }) {
		return nil
	}
	f := &finding.Finding{
		Code: finding.SettingDiffers, Severity: finding.Warning, Confidence: finding.Certain, Group: run.Group,
		Summary:     fmt.Sprintf("Group %s did not run with the values in %s.", words.Code(run.Group), words.Plain(stated[0].Source)),
		Consequence: "Changing that file may change nothing.",
		Steps:       []finding.Step{{Text: "Check that this file was deployed before the log began, and look for a variable, an annotation or a factory in the code that overrides it."}},
		Facts:       finding.Facts{MaxPollRecords: run.Records, PollLimitMs: int64(limit)},
	}
	for _, c := range stated {
		if !same(c.Records, run.Records) {
			f.Evidence = append(f.Evidence, fmt.Sprintf("`max.poll.records` ran as %d (%s), and is %d (%s).", run.Records, run.Where, c.Records.Number, c.Records.Origin))
		}
		if !same(c.Interval, limit) {
			f.Evidence = append(f.Evidence, fmt.Sprintf("`max.poll.interval.ms` ran as %d (%s), and is %d (%s).", limit, run.Where, c.Interval.Number, c.Interval.Origin))
		}
	}
	f.Evidence = slices.Compact(f.Evidence)
	return f
}

// fitAll says whether each consumer's full batch fits in its limit.
func fitAll(r *report.Report, stated []settings.Consumer, running []logs.Running, record time.Duration) {
	consumers := slices.Clone(stated)
	for _, run := range running {
		evicted := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Group == run.Group && f.Facts.Evictions > 0 })
		if files := matching(stated, run.Group, len(running)); !evicted && (len(files) == 0 || differs(run, files) != nil) {
			consumers = append(consumers, *asConsumer(run))
		}
	}
	if len(stated)+len(running)+len(r.Problems) == 0 && finding.Worst(r.Findings) != finding.Critical {
		r.Problems = append(r.Problems, "Whether a full batch fits cannot be told, since no settings are known. Add the settings file, or the log of the consumer's start.")
	}
	for i := range consumers {
		c := &consumers[i]
		b := finding.Budget{Client: c.Client, Limit: c.Limit(), Batch: c.PerPoll(), Record: record, Spelling: c.Spelling}
		if b.Limit == 0 || b.Batch == 0 {
			if !c.Rejected {
				r.Problems = append(r.Problems, fmt.Sprintf("Whether a full batch fits in %s cannot be told, since one of its two values is not known.", c.Title()))
			}
			continue
		}
		share := float64(b.FullBatch()) / float64(b.Limit)
		sum := fmt.Sprintf("%s of %s %s %s, which is %s of its limit of %s", words.Count(b.Batch, "record"), words.Duration(record), words.Verb(b.Batch, "takes", "take"),
			words.Duration(b.FullBatch()), words.Percent(share), words.Duration(b.Limit))
		f := finding.Finding{Severity: finding.Warning, Confidence: finding.Certain, Group: c.Group, Subject: strings.TrimSpace(c.Source + " " + c.Profile)}
		switch {
		case share > 1:
			f.Code, f.Summary = finding.LatentOverrun, fmt.Sprintf("%s will be evicted at its first full batch: %s.", c.Title(), sum)
			f.Consequence = "Its commit will be lost, and it will be given the same batch again."
		case share >= finding.NearShare:
			f.Code, f.Summary = finding.NearPollLimit, fmt.Sprintf("%s is close to eviction at a full batch: %s.", c.Title(), sum)
			f.Consequence = "A little slower, and it will be evicted."
		default:
			r.Checks = append(r.Checks, finding.Check{Status: finding.Fine, Text: fmt.Sprintf("A full batch fits in %s, by %s: %s.", c.Title(), words.Plain(c.Source), sum)})
			continue
		}
		b.Advise(&f)
		r.Findings = append(r.Findings, f)
	}
}
