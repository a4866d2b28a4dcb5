package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/foghorn/foghorn/internal/judge/rules"
	"github.com/foghorn/foghorn/internal/model/finding"
	"github.com/foghorn/foghorn/internal/text/words"
)

// maxFaults bounds the report on a file that repeats a mistake without end.
const maxFaults = 200

// report adds a finding about a key, once, however many profiles share it.
func (r *Resolved) report(c *Consumer, e *entry, code finding.Code, fault, predicate string, steps ...finding.Step) {
	subject := e.where() + " " + words.Plain(e.key)
	if len(r.Findings) >= maxFaults || slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Subject == subject }) {
		return
	}
	consequence := "It changes nothing, and no error says so."
	if code == rules.SettingInvalid.Code {
		consequence = "The consumer will not start."
	}
	r.Findings = append(r.Findings, finding.Finding{
		Code: code, Severity: finding.Warning, Confidence: finding.Certain, Group: c.Group, Subject: subject,
		Summary: fmt.Sprintf("%s at %s %s.", words.Code(e.key), e.where(), predicate), Consequence: consequence, Steps: steps,
		Facts: finding.Facts{Key: e.key, Fault: fault, File: e.file, Line: e.line},
	})
}

// checkStray looks at an entry that sets neither setting, in case it was meant to.
func (p *program) checkStray(r *Resolved, c *Consumer, l layer, e *entry) {
	setting := aim(e.key)
	if setting == "" || p.uses(e) && !strings.Contains(e.value, "$") {
		return
	}
	switch key := dotted(e.key); {
	case l.rules == broker:
		r.report(&Consumer{}, e, rules.SettingIgnored.Code, "misplaced", "is set on a broker, which has no such setting", finding.Step{Text: "Set " + words.Code(setting) + " in the consumer."})
	case l.rules == librdkafka && setting == recordsKey:
		const step = "Remove it. librdkafka hands over one record at a time, so it has no batch to limit."
		if e.key != recordsKey {
			r.report(c, e, rules.SettingInvalid.Code, "rejected", "is unknown to librdkafka, which refuses unknown keys", finding.Step{Text: step})
		} else {
			r.report(c, e, rules.SettingInvalid.Code, "rejected", "is refused by librdkafka up to 2.14, and does nothing for a consumer group after that", finding.Step{Text: step})
		}
		c.Rejected = true
	case l.rules == spring && !strings.HasPrefix(key, "spring.") && !strings.HasPrefix(key, "max."):
		r.unchecked("%s at %s. It is no key of Spring Boot's, but your own code may read it.", words.Code(e.key), e.where())
	case l.rules == streams && (strings.HasPrefix(key, "restore.consumer.") || strings.HasPrefix(key, "global.consumer.")):
	default:
		fault, predicate := "misspelt", "is misspelt for "+l.rules.title
		if strings.HasSuffix(squashed(e.key), squashed(setting)) && (len(squashed(e.key)) > len(squashed(setting)) || l.rules != java && l.rules != librdkafka) {
			fault, predicate = "misplaced", "is in the wrong place for "+l.rules.title
		}
		code := rules.SettingIgnored.Code
		if l.rules == librdkafka {
			code, fault, c.Rejected = rules.SettingInvalid.Code, "rejected", true
		}
		r.report(c, e, code, fault, predicate, finding.Step{Text: "Write it as:", Paste: p.corrected(l, setting, e)})
	}
}

// corrected returns the right line for a stray entry, with its value if that is a number.
func (p *program) corrected(l layer, setting string, e *entry) string {
	text, _ := p.text(e)
	number, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if millis, isTime := duration(strings.TrimSpace(text)); isTime && setting == intervalKey {
		number, err = millis, nil
	}
	if err != nil {
		return strings.Replace(l.usual(setting), "%d", "N", 1)
	}
	return fmt.Sprintf(l.usual(setting), number)
}

// checkFramework applies the rules that only one framework has.
func (p *program) checkFramework(r *Resolved, c *Consumer, records, interval []claim) {
	switch p.rules {
	case librdkafka:
		const longest = 86_400_000
		session, _ := strconv.Atoi(cmp.Or(p.plain("session.timeout.ms"), "45000"))
		limit := c.Interval.Number
		if len(interval) == 0 || limit == 0 || limit <= longest && (limit >= session || p.plain("group.protocol") == "consumer") {
			return
		}
		predicate := fmt.Sprintf("is below `session.timeout.ms`, which is %d, and librdkafka refuses that", session)
		if limit > longest {
			predicate = "is above librdkafka's most, which is a day"
		}
		c.Rejected = true
		r.report(c, interval[len(interval)-1].entry, rules.SettingInvalid.Code, "rejected", predicate, finding.Step{Text: fmt.Sprintf("Keep it between the session timeout and %d.", longest)})
	case connector:
		overrides := slices.DeleteFunc(slices.Concat(records, interval), func(c claim) bool { return c.layer.rules != connector })
		switch policy := p.plain(overridePolicy); {
		case strings.EqualFold(policy, "none") || strings.EqualFold(policy, "principal"):
			for _, override := range overrides {
				c.Rejected = true
				r.report(c, override.entry, rules.SettingInvalid.Code, "rejected", "is refused by the worker's `"+overridePolicy+"`", finding.Step{Text: "Set that policy to `All` on the worker."})
			}
		case len(p.layers) == 1:
			r.unchecked("The Connect worker's own settings, which are taken to be its defaults. Before Kafka 3.0, a worker refuses `consumer.override.` keys by default. Pass its file too.")
		}
	case spring:
		if len(p.unread) > 0 {
			r.unchecked("The variables in %s, which can override these files. Pass those too.", words.Names(p.unread, 3))
		}
		if e := p.find("spring.config.import"); e != nil && strings.Contains(e.value, "configserver:") {
			r.Problems = append(r.Problems, e.where()+" takes settings from a config server, which overrides these files. Give Foghorn the consumer's start-up log.")
		} else if e != nil {
			r.unchecked("What %s imports, which overrides that file.", e.where())
		}
		r.unchecked("Spring code: an annotation or a factory of your own can override these files. The consumer's start-up log shows what really runs.")
	}
}
