package page

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/foghorn/foghorn/internal/model/view"
	"github.com/foghorn/foghorn/internal/output/web/ui"
	"github.com/foghorn/foghorn/internal/text/words"
)

// A whatIf is a group's budget with the reader's changes.
type whatIf struct {
	fields  []field
	changed bool
	health  ui.Health
	view.Outcome
}

type field struct {
	key, label, unit string
	value, today     string
	problem          string
}

func (r *Request) whatIf(g *view.Group) whatIf {
	today := g.Today()
	w := whatIf{health: ui.Health{Tone: ui.Unknown}}
	var wrong bool
	read := func(key, label, unit string, now, least float64) (typed float64) {
		f := field{key: key, label: label, unit: unit, value: strings.TrimSpace(r.Query.Get(key)), today: "unknown"}
		if now >= 100 {
			f.today = strconv.FormatFloat(now, 'f', 0, 64)
		} else if now > 0 {
			f.today = words.Amount(now)
		}
		if f.value != "" {
			var ok bool
			typed, ok = amount(f.value, unit == "ms")
			whole := least < 1 || math.Abs(typed-math.Round(typed)) < 1e-6 // as settings are
			if ok = ok && whole && typed >= least && typed <= view.MostSetting; !ok {
				f.problem = "Write a whole number from 1 to " + words.Number(view.MostSetting) + ", with no dots."
				if unit == "ms" {
					f.problem = fmt.Sprintf("Write milliseconds from %v to %s, with no dots between thousands, or a time such as 5 min.", least, words.Number(view.MostSetting))
				}
			}
			w.changed, wrong = true, wrong || !ok
		}
		w.fields = append(w.fields, f)
		return typed
	}
	trial := view.Trial{
		Batch:  read("batch", "Batch size", "records", today.Batch, 1),
		Limit:  read("limit", "Poll limit", "ms", today.Limit, 1),
		Record: read("record", "Time per record", "ms", today.Record, 0.001),
	}
	if w.Verdict = "Mend the marked field."; !wrong {
		w.Outcome = g.WhatIf(trial)
	}
	if w.Share > 0 {
		w.health.Tone = limitTone(w.Share)
	}
	return w
}
