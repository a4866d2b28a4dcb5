package login

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/foghorn/foghorn/internal/text/words"
)

// A source is PEM text, or a file of PEM, PKCS#12 or JKS.
type source struct {
	text, path            string
	password, keyPassword string
	passwordKey           string // the setting that password came from
}

// contents are what a source holds. A key's own certificate comes first.
type contents struct {
	certificates []*x509.Certificate
	key          any
}

func (s source) name() string { return cmp.Or(words.Plain(s.path), "the PEM text") }

var jksMagic = []byte{0xfe, 0xed, 0xfe, 0xed}

// open goes by a file's content, as Java does: ssl.keystore.type defaults to
// JKS, while keytool writes PKCS#12 whatever the file is called.
func (s source) open(withKey bool) (c contents, err error) {
	data := []byte(s.text)
	if s.text == "" {
		if data, err = os.ReadFile(s.path); err != nil {
			return c, fmt.Errorf("cannot read a certificate or key: %w", err)
		}
	}
	switch {
	case bytes.Contains(data, []byte("-----BEGIN")):
		c, err = s.openPEM(data)
	case bytes.HasPrefix(data, jksMagic):
		c, err = s.openJKS(data, withKey)
	default:
		c, err = s.openPKCS12(data, withKey)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", s.name(), err)
	}
	return c, nil
}

// pemBlock also matches a block on one line, which is what a properties file makes of it.
var pemBlock = regexp.MustCompile(`-----BEGIN ([A-Z0-9 ]+)-----([^-]*)(-----END)?`)

func (s source) openPEM(data []byte) (c contents, err error) {
	for _, block := range pemBlock.FindAllSubmatch(data, -1) {
		der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(string(block[2])), ""))
		if err != nil || len(block[3]) == 0 {
			return c, errors.New("a PEM block is damaged, or encrypted in the old way. Convert such a key with `openssl pkcs8 -topk8`")
		}
		switch string(block[1]) {
		case "CERTIFICATE":
			err = c.add(der)
		case "ENCRYPTED PRIVATE KEY":
			if c.key, err = pkcs8.ParsePKCS8PrivateKey(der, []byte(s.keyPassword)); err != nil {
				err = errors.New("the private key does not open. Check ssl.key.password, and that it is encrypted with AES")
			}
		case "PRIVATE KEY":
			c.key, err = x509.ParsePKCS8PrivateKey(der)
		case "RSA PRIVATE KEY":
			c.key, err = x509.ParsePKCS1PrivateKey(der)
		case "EC PRIVATE KEY":
			c.key, err = x509.ParseECPrivateKey(der)
		}
		if err != nil {
			return c, err
		}
	}
	return c, nil
}

func (c *contents) add(der []byte) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		c.certificates = append(c.certificates, certificate)
	}
	return err
}

func (s source) openJKS(data []byte, withKey bool) (c contents, err error) {
	store := keystore.New(keystore.WithOrderedAliases())
	// The password only vouches for a trust store, and Java lets it be left out. Its check comes last.
	if err := store.Load(bytes.NewReader(data), []byte(s.password)); err != nil && (s.password != "" || withKey || len(store.Aliases()) == 0) {
		return c, fmt.Errorf("the store does not open. Check %s", s.passwordKey)
	}
	for _, alias := range store.Aliases() {
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil && !withKey {
			_ = c.add(trusted.Certificate.Content) // Java's bundles hold old ones that Go refuses
		}
		if !withKey || !store.IsPrivateKeyEntry(alias) {
			continue
		}
		entry, err := store.GetPrivateKeyEntry(alias, []byte(cmp.Or(s.keyPassword, s.password)))
		if err != nil {
			return c, errors.New("the private key does not open. Check ssl.key.password")
		}
		c.key, err = x509.ParsePKCS8PrivateKey(entry.PrivateKey)
		for _, certificate := range entry.CertificateChain {
			err = cmp.Or(err, c.add(certificate.Content))
		}
		return c, err
	}
	return c, nil
}

func (s source) openPKCS12(data []byte, withKey bool) (c contents, err error) {
	if !withKey {
		c.certificates, err = pkcs12.DecodeTrustStore(data, s.password)
	}
	// One file often serves as both stores.
	if withKey || err != nil {
		var own *x509.Certificate
		if c.key, own, c.certificates, err = pkcs12.DecodeChain(data, s.password); err == nil {
			c.certificates = append([]*x509.Certificate{own}, c.certificates...)
		}
	}
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return c, fmt.Errorf("the store does not open. Check %s", s.passwordKey)
	case err != nil:
		return c, fmt.Errorf("it is not a PEM, PKCS#12 or JKS file that Foghorn can use (%w). Export it as PEM", err)
	}
	return c, nil
}
