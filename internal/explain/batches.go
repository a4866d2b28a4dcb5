package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/explain/settings"
	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/output/report"
	"github.com/foghorn/foghorn/internal/text/words"
)

// judgeBatches says whether each consumer's full batch fits in its limit.
func judgeBatches(r *report.Report, consumers []settings.Consumer, record time.Duration) {
	if len(r.Consumers)+len(r.Problems) == 0 && finding.Worst(r.Findings) != finding.Critical {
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
		sum := fmt.Sprintf("%s of %s %s %s, which is %s of its limit of %s", words.Count(b.Batch, "record"), words.Duration(record), words.Verb(b.Batch, "takes", "take"),
			words.Duration(b.FullBatch()), words.Percent(b.Share()), words.Duration(b.Limit))
		f := &finding.Finding{Group: c.Group, Subject: strings.TrimSpace(c.Source + " " + c.Profile)}
		switch finding.FitOf(b.Share()) {
		case finding.Overruns:
			f.Summary = fmt.Sprintf("%s will be evicted at its first full batch: %s.", c.Title(), sum)
			rules.LatentOverrun.Complete(f)
		case finding.BarelyFits:
			f.Summary = fmt.Sprintf("%s is close to eviction at a full batch: %s.", c.Title(), sum)
			rules.NearPollLimit.Complete(f)
		default:
			r.Checks = append(r.Checks, finding.Check{Status: finding.Fine, Text: fmt.Sprintf("A full batch fits in %s, by %s: %s.", c.Title(), words.Plain(c.Source), sum)})
			continue
		}
		b.Advise(f)
		r.Findings = append(r.Findings, *f)
	}
}
