package login

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
	"time"
)

func (p *properties) tls() (*tls.Config, error) {
	roots, err := p.authorities()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{RootCAs: roots}

	algorithm, stated := p.values["ssl.endpoint.identification.algorithm"]
	switch algorithm = strings.Trim(algorithm, `"'`); {
	case strings.EqualFold(p.get("enable.ssl.certificate.verification"), "false"):
		config.InsecureSkipVerify = true
	case stated && (algorithm == "" || strings.EqualFold(algorithm, "none")):
		// The user has turned off the check of the name, but not that of the authority.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			opts := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
			for _, c := range state.PeerCertificates[1:] {
				opts.Intermediates.AddCert(c)
			}
			_, err := state.PeerCertificates[0].Verify(opts)
			return err
		}
	}

	load := p.identity()
	if load == nil {
		return config, nil
	}
	if _, err := load(); err != nil {
		return nil, err
	}
	// Read at each handshake, so that a renewed certificate needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return load() }
	return config, nil
}

// authorities returns whom to trust, or nil for the system's.
func (p *properties) authorities() (*x509.CertPool, error) {
	from := source{
		text: p.get("ssl.truststore.certificates", "ssl.ca.pem"), path: p.path(p.get("ssl.truststore.location", "ssl.ca.location")),
		password: p.secret("ssl.truststore.password"), passwordKey: "ssl.truststore.password",
	}
	if from.text == "" && (from.path == "" || p.get("ssl.ca.location") == "probe") {
		return nil, nil
	}
	held, err := from.open(false)
	if err != nil {
		return nil, err
	}
	if len(held.certificates) == 0 {
		return nil, fmt.Errorf("%s holds no certificate to trust", from.name())
	}
	pool := x509.NewCertPool()
	for _, c := range held.certificates {
		pool.AddCert(c)
	}
	return pool, nil
}

// identity returns how to load the client's own certificate, or nil if it has none.
func (p *properties) identity() func() (*tls.Certificate, error) {
	base := source{password: p.secret("ssl.keystore.password"), keyPassword: p.secret("ssl.key.password"), passwordKey: "ssl.keystore.password"}
	var sources []source
	for _, key := range []string{"ssl.keystore.location", "ssl.certificate.location", "ssl.key.location", "ssl.keystore.certificate.chain", "ssl.certificate.pem", "ssl.keystore.key", "ssl.key.pem"} {
		from := base
		if value := p.get(key); value == "" {
			continue
		} else if strings.HasSuffix(key, ".location") {
			from.path = p.path(value)
		} else {
			from.text = value
		}
		sources = append(sources, from)
	}
	if len(sources) == 0 {
		return nil
	}
	return func() (*tls.Certificate, error) {
		var own tls.Certificate
		for _, from := range sources {
			held, err := from.open(true)
			if err != nil {
				return nil, err
			}
			if own.PrivateKey == nil {
				own.PrivateKey = held.key
			}
			if own.Leaf == nil && len(held.certificates) > 0 {
				own.Leaf = held.certificates[0]
				for _, c := range held.certificates {
					own.Certificate = append(own.Certificate, c.Raw)
				}
			}
		}
		switch {
		case own.Leaf == nil || own.PrivateKey == nil:
			return nil, errors.New("a client certificate needs both a certificate and its private key. Check ssl.keystore.location, or ssl.certificate.location and ssl.key.location")
		case time.Now().After(own.Leaf.NotAfter):
			return nil, fmt.Errorf("the client certificate expired on %s. Renew it", own.Leaf.NotAfter.Format(time.DateOnly))
		}
		return &own, nil
	}
}
