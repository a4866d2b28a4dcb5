package kafka

import (
	"context"
	"crypto/tls"
	"net"

	"github.com/twmb/franz-go/pkg/sasl"
)

// A Login is how to secure a connection and who to be on it. The zero value is
// plain text with no login.
type Login struct {
	TLS  *tls.Config
	SASL sasl.Mechanism
}

// dialer adds TLS to dial, if the login asks for it.
func (l Login) dialer(dial Dialer) Dialer {
	if l.TLS == nil {
		return dial
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := l.TLS.Clone()
		if config.ServerName == "" {
			config.ServerName, _, _ = net.SplitHostPort(address)
		}
		ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
		defer cancel()
		secure := tls.Client(conn, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			conn.Close()
			return nil, err
		}
		return secure, nil
	}
}
