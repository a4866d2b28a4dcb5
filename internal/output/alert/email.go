package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/foghorn/foghorn/internal/text/words"
)

// Mail says how to send e-mail.
type Mail struct {
	Host               string
	Port               int
	Username, Password string
	From               string
	To                 []string
	Plain              bool // without TLS
}

func emailText(alerts []Alert) string {
	var text strings.Builder
	for _, it := range digest(alerts, unstyled) {
		fmt.Fprintf(&text, "%s\n%s\n", it.title, it.body)
		for _, link := range it.links() {
			fmt.Fprintf(&text, "%s: %s\n", link[0], link[1])
		}
		text.WriteString("\n")
	}
	return text.String()
}

func emailSubject(alerts []Alert) string {
	all := digest(alerts, unstyled)
	subject := all[0].title
	if about := cmp.Or(all[0].Group, all[0].Topic, all[0].Subject); about != "" {
		subject += ": " + words.Name(about)
	}
	if len(alerts) > 1 {
		subject += ", and " + words.Number(len(alerts)-1) + " more"
	}
	return "[Foghorn] " + words.Plain(strings.ReplaceAll(subject, "`", ""))
}

// send writes plain text, in which no name can be markup.
func (m *Mail) send(ctx context.Context, alerts []Alert) error {
	message := mail.NewMsg()
	if errors.Join(message.From(m.From), message.To(m.To...)) != nil {
		return errors.New("`from` or `to` is not an e-mail address")
	}
	message.Subject(emailSubject(alerts))
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, emailText(alerts))

	const implicitTLS = 465
	options := []mail.Option{mail.WithPort(m.Port), mail.WithTimeout(client.Timeout), mail.WithTLSPolicy(mail.TLSMandatory)}
	if m.Plain {
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	} else if m.Port == implicitTLS {
		options = append(options, mail.WithSSL())
	}
	if m.Username != "" {
		options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithUsername(m.Username), mail.WithPassword(m.Password))
	}
	server, err := mail.NewClient(m.Host, options...)
	if err == nil {
		err = server.DialAndSendWithContext(ctx, message)
	}
	return m.explain(err)
}

// explain leaves out the server's own words, which may repeat the login.
func (m *Mail) explain(err error) error {
	reply, replied := errors.AsType[*textproto.Error](err)
	refusal, refused := errors.AsType[*mail.SendError](err)
	network, unreached := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		return nil
	case refused:
		return fmt.Errorf("%s did not take the message, and answered %d. Check `from` and `to`, and that it relays for this machine", m.Host, refusal.ErrorCode())
	case replied:
		return fmt.Errorf("%s answered %d. Check `username` and `password`", m.Host, reply.Code)
	case unreached:
		return fmt.Errorf("%s cannot be reached: %w", m.Host, network.Err)
	case untrusted:
		return fmt.Errorf("the certificate of %s is not trusted. Add its authority to the system's, or to SSL_CERT_FILE", m.Host)
	case strings.Contains(err.Error(), "STARTTLS"):
		return fmt.Errorf("%s does not offer TLS. To send without it, set `insecure: true`", m.Host)
	}
	return fmt.Errorf("%s did not answer as a mail server should, or offers no login that is safe. Check its port", m.Host)
}
