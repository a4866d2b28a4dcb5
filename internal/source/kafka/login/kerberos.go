package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

// kerberos logs in with a keytab, or else with the ticket that kinit left.
func (p *properties) kerberos(options jaas) (sasl.Mechanism, error) {
	path := cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	realms, err := config.Load(path)
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, fmt.Errorf("the mechanism is GSSAPI, which is Kerberos, but %s cannot be used (%w). Name that file in KRB5_CONFIG, or set another sasl.mechanism", path, err)
	}
	auth := kerberos.Auth{Service: cmp.Or(p.get("sasl.kerberos.service.name"), options["serviceName"], "kafka")}
	noArmour := client.DisablePAFXFAST(true) // Active Directory lacks it

	if file := p.path(cmp.Or(options["keyTab"], p.get("sasl.kerberos.keytab"))); file != "" {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read the keytab: %w", err)
		}
		keys := keytab.New()
		if keys.Unmarshal(data) != nil { // its error would quote the keys
			return nil, fmt.Errorf("%s is not a keytab", file)
		}
		user, realm, _ := strings.Cut(cmp.Or(options["principal"], p.get("sasl.kerberos.principal")), "@")
		if user == "" {
			return nil, errors.New("a keytab needs its principal: principal in sasl.jaas.config, or sasl.kerberos.principal")
		}
		auth.Client, auth.PersistAfterAuth = client.NewWithKeytab(user, cmp.Or(realm, realms.LibDefaults.DefaultRealm), keys, realms, noArmour), true
		return auth.AsMechanism(), nil
	}

	cache := strings.TrimPrefix(cmp.Or(options["ticketCache"], os.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())), "FILE:")
	// Read for each login, since kinit renews it from outside.
	return kerberos.Kerberos(func(context.Context) (kerberos.Auth, error) {
		tickets, err := credentials.LoadCCache(cache)
		fresh := auth
		if err == nil {
			fresh.Client, err = client.NewFromCCache(tickets, realms, noArmour)
		}
		if err != nil {
			return fresh, fmt.Errorf("there is no Kerberos ticket in the file %s. Run kinit, or name a keytab", cache)
		}
		return fresh, nil
	}), nil
}
