package promql

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"unicode"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"

	"github.com/prometheus/common/model"

	"github.com/foghorn/foghorn/internal/model/measure"
)

const (
	maxServerText = 300 // characters of a server's words in one message
)

// A refusal is the API's account of an error.
type refusal struct{ Status, ErrorType, Error string }

// result takes the outcome of a question.
func (e *exchange) result(value model.Value, warnings v1.Warnings, _ v1.Infos, err error) (result Result, _ error) {
	if KindOf(err) != "" {
		return result, err
	}
	result.Series = seriesOf(value)
	if err != nil || value == nil || value.Type() == model.ValString {
		return Result{}, e.replyError(e.reply)
	}
	for _, warning := range warnings[:min(len(warnings), MaxWarnings)] {
		result.Warnings = append(result.Warnings, e.serverText(warning))
	}
	if bytes.Contains(e.reply.body, []byte(`"isPartial":true`)) { // VictoriaMetrics's own field
		result.Warnings = append(result.Warnings, "The answer is partial: some of the server's storage did not reply.")
	}
	return result, nil
}

// seriesOf leaves out native histograms, which have no plain values.
func seriesOf(value model.Value) (series []Series) {
	add := func(metric model.Metric, samples ...model.SamplePair) {
		s := Series{make(map[string]string, len(metric)), make([]measure.Point, len(samples))}
		for name, value := range metric {
			s.Labels[string(name)] = string(value)
		}
		for i, p := range samples {
			s.Points[i] = measure.Point{Time: p.Timestamp.Time(), Value: float64(p.Value)}
		}
		series = append(series, s)
	}
	switch value := value.(type) {
	case *model.Scalar:
		add(nil, model.SamplePair{Timestamp: value.Timestamp, Value: value.Value})
	case model.Vector:
		for _, s := range value {
			if s != nil && s.Histogram == nil {
				add(s.Metric, model.SamplePair{Timestamp: s.Timestamp, Value: s.Value})
			}
		}
	case model.Matrix:
		for _, s := range value {
			if s != nil && len(s.Values) > 0 {
				add(s.Metric, s.Values...)
			}
		}
	}
	return series
}

// replyError tells from a reply that is no result what is wrong.
func (r *Remote) replyError(rep reply) error {
	var e refusal
	_ = json.Unmarshal(rep.body, &e) // what is not JSON is told by its words
	body := bytes.TrimSpace(rep.body)
	isHTML := bytes.HasPrefix(body, []byte("<")) || len(body) > 0 && strings.HasPrefix(rep.contentType, "text/html")
	said := fmt.Sprintf("HTTP %d", rep.status)
	if e.Error != "" {
		said += ": " + r.serverText(e.Error)
	} else if len(body) > 0 && !isHTML && rep.status != http.StatusOK && body[0] != '{' {
		said += ": " + r.serverText(string(body))
	}
	says := func(phrases ...string) bool {
		text := strings.ToLower(string(body[:min(len(body), 2000)]))
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(text, p) })
	}
	refused := rep.status/100 == 4
	isAPI := e.Status == "error"

	switch {
	case rep.elsewhere != "" && !isAPI:
		return Errorf(Redirected, "Prometheus at %s redirects to %s, which gave no result (HTTP %d) and was sent no login; if Prometheus has moved, use that address, and if that is a sign-in page, set a bearer_token", r, rep.elsewhere, rep.status)
	case refused && !isHTML && says("no org id", "x-scope-orgid", "no tenant", "missing tenant", "accountid", "unsupported url format"):
		return Errorf(NoTenant, "Prometheus at %s wants a tenant (%s); set X-Scope-OrgID (Mimir) or THANOS-TENANT under headers, or end the address with /select/<tenant>/prometheus (VictoriaMetrics)", r, said)
	case rep.status == http.StatusUnauthorized && r.header.Get("Authorization") == "":
		return Errorf(Unauthorised, "Prometheus at %s wants a login (%s); set username and password, or bearer_token", r, said)
	case rep.status == http.StatusUnauthorized, rep.status == http.StatusForbidden:
		return Errorf(Unauthorised, "Prometheus at %s refused access (%s); check the username and password or the bearer_token, and that it may POST to /api/v1/query", r, said)
	case refused && says("http request to an https server", "plain http request was sent to https port"):
		return Errorf(WrongScheme, "Prometheus at %s speaks TLS; start the address with https://", r)
	case rep.status == http.StatusNotFound, rep.status == http.StatusMethodNotAllowed, refused && says("unsupported path"):
		return Errorf(WrongPath, "there is no Prometheus API at %s/api/v1 (%s); check the path in the address: none for Prometheus and Thanos unless they have a route prefix, /prometheus for Mimir, /select/<tenant>/prometheus for a VictoriaMetrics cluster", r, said)
	case rep.status == http.StatusTooManyRequests:
		return Errorf(Busy, "Prometheus at %s is limiting queries (%s); Foghorn is waiting, and if this lasts, raise the limit there", r, said)
	case e.ErrorType == "timeout", rep.status == http.StatusGatewayTimeout:
		return Errorf(Slow, "Prometheus at %s gave up on a slow query (%s); check its load, or set a selector so that it reads fewer series", r, said)
	case isAPI && says("too many samples"):
		return Errorf(TooLarge, "Prometheus at %s found the query too large (%s); ask for a shorter range or fewer series, or set a selector", r, said)
	case isAPI && refused:
		return Errorf(Invalid, "Prometheus at %s rejected the query (%s); check the selector and the server's limits", r, said)
	case rep.status >= 500:
		return Errorf(Down, "Prometheus at %s is not serving queries (%s); check that it is running and ready, and any proxy in front of it", r, said)
	case e.Status == "success":
		return Errorf(NotPrometheus, "the answer from %s is not a query result (%s); check that the address is that of Prometheus", r, said)
	case isHTML:
		return Errorf(HTML, "%s answered with a web page (%s), not Prometheus's API; use the address of Prometheus itself, not of Grafana or a sign-in page, or set the login that its proxy wants", r, said)
	case len(body) == 0:
		return Errorf(EmptyReply, "%s sent an empty answer (%s); check that the address, and any proxy in between, leads to Prometheus", r, said)
	}
	return Errorf(NotPrometheus, "the answer from %s is not Prometheus's (%s); use the address of the Prometheus server, not of an exporter or another service", r, said)
}

// connectionError tells why there was no reply, or only part of one.
func (r *Remote) connectionError(ctx context.Context, err error, elsewhere string) error {
	where := r.address
	if elsewhere != "" {
		where += " (redirected to " + elsewhere + ")"
	}
	cause := r.serverText(err.Error())
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return Errorf(Untrusted, "the certificate of Prometheus at %s is not trusted (%s); set ca_file to the authority that signed it, and use a host name that it lists", where, cause)
	case errors.As(err, new(tls.RecordHeaderError)):
		return Errorf(WrongScheme, "Prometheus at %s does not speak TLS; start the address with http://", where)
	case errors.As(err, new(*net.DNSError)):
		return Errorf(Down, "the host of Prometheus at %s cannot be found (%s); check its spelling, and that this machine can resolve it", where, cause)
	case ctx.Err() != nil:
		return Errorf(Slow, "Prometheus at %s did not answer within %v; check its load and any firewall in between, or set a selector so that it reads fewer series", where, r.timeout)
	}
	return Errorf(Down, "Prometheus at %s cannot be reached (%s); check that it is running, and the host and port", where, cause)
}

// serverText makes a server's words fit to show: no secrets, no control
// characters, and one short line.
func (r *Remote) serverText(text string) string {
	fields := strings.FieldsFunc(r.secrets.Replace(text), func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) })
	line := []rune(strings.Join(fields, " "))
	if len(line) > maxServerText {
		return string(line[:maxServerText]) + "…"
	}
	return string(line)
}
