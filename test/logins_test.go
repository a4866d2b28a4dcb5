//go:build real

package test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
)

// The listeners of the secured broker.
const (
	securedPort = 20892 + iota*2
	mutualPort
	saslPort
	kerberosPort
	expiredPort
	kdcPort
)

// makeSecrets writes certificates, stores and a Kerberos realm, with the tools that their users have.
const makeSecrets = `
set -e
key="-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
openssl req -x509 $key -subj /CN=ca -keyout ca.key -out ca.pem
for name in broker client expired; do
	openssl req $key -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -keyout $name.key |
		openssl x509 -req -CA ca.pem -CAkey ca.key -copy_extensions copy -days $([ $name = expired ] && echo -1 || echo 1) -out $name.crt
	cat $name.key $name.crt >$name.pem
done
openssl pkcs8 -topk8 -in client.key -passout pass:key-secret -out locked.key
openssl pkcs12 -export -in client.pem -name client -passout pass:store-secret -out client.p12
keytool -importkeystore -noprompt -srckeystore client.p12 -srcstorepass store-secret -srcalias client \
	-destkeystore client.jks -deststoretype JKS -deststorepass store-secret -destkeypass key-secret
for type in JKS PKCS12; do keytool -importcert -noprompt -file ca.pem -storetype $type -keystore trust.$type -storepass trust-secret; done

printf '[libdefaults]\ndefault_realm = LAB\ndns_lookup_kdc = false\nrdns = false\ndns_canonicalize_hostname = false\nudp_preference_limit = 1\n[realms]\nLAB = {\nkdc = 127.0.0.1:%s\n}\n' $KDC_PORT >krb5.conf
printf '[kdcdefaults]\nkdc_listen = 127.0.0.1:%s\nkdc_tcp_listen = 127.0.0.1:%s\n[realms]\nLAB = {\ndatabase_name = %s/kdc.db\nkey_stash_file = %s/stash\n}\n' $KDC_PORT $KDC_PORT $PWD $PWD >kdc.conf
kdb5_util create -s -r LAB -P master
for principal in kafka/127.0.0.1 foghorn; do
	kadmin.local -r LAB -q "addprinc -randkey $principal"
	kadmin.local -r LAB -q "ktadd -k ${principal%/*}.keytab $principal"
done
`

// tokenServer issues the unsigned tokens that a broker accepts by default, each good for a few seconds.
func tokenServer(t *testing.T, issued *atomic.Int32) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if id, secret, _ := r.BasicAuth(); id != "foghorn" || secret != "right" || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client"}`)
			return
		}
		issued.Add(1)
		part := func(json string) string { return base64.RawURLEncoding.EncodeToString([]byte(json)) }
		now := time.Now().Unix()
		fmt.Fprintf(w, `{"expires_in":8,"access_token":"%s.%s."}`, part(`{"alg":"none"}`), part(fmt.Sprintf(`{"sub":"foghorn","iat":%d,"exp":%d}`, now-1, now+8)))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func securedLab(t *testing.T, dir string, env []string) *lab {
	script := exec.Command("bash", "-c", makeSecrets)
	script.Dir, script.Env = dir, env
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	kdc := exec.Command("krb5kdc", "-n", "-r", "LAB")
	kdc.Env = env
	background(t, kdc)

	const security = "org.apache.kafka.common.security."
	listeners := fmt.Sprintf("PLAIN://127.0.0.1:%d,MUTUAL://127.0.0.1:%d,SASL://127.0.0.1:%d,KERBEROS://127.0.0.1:%d,EXPIRED://127.0.0.1:%d", securedPort, mutualPort, saslPort, kerberosPort, expiredPort)
	args := []string{"--jvm=-Djava.security.krb5.conf=" + dir + "/krb5.conf"}
	for _, setting := range []string{
		"advertised.listeners=" + listeners, fmt.Sprintf("listeners=%s,CONTROLLER://127.0.0.1:%d", listeners, securedPort+100),
		"listener.security.protocol.map=PLAIN:PLAINTEXT,CONTROLLER:PLAINTEXT,MUTUAL:SSL,SASL:SASL_SSL,KERBEROS:SASL_PLAINTEXT,EXPIRED:SSL",
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + dir + "/broker.pem", "ssl.truststore.type=PEM", "ssl.truststore.location=" + dir + "/ca.pem",
		"listener.name.mutual.ssl.client.auth=required", "listener.name.expired.ssl.keystore.location=" + dir + "/expired.pem",
		"listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER", "connections.max.reauth.ms=60000",
		"listener.name.sasl.plain.sasl.jaas.config=" + security + `plain.PlainLoginModule required user_foghorn="right";`,
		"listener.name.sasl.scram-sha-256.sasl.jaas.config=" + security + "scram.ScramLoginModule required;",
		"listener.name.sasl.scram-sha-512.sasl.jaas.config=" + security + "scram.ScramLoginModule required;",
		"listener.name.sasl.oauthbearer.sasl.jaas.config=" + security + `oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";`,
		"listener.name.kerberos.sasl.enabled.mechanisms=GSSAPI", "sasl.kerberos.service.name=kafka",
		`listener.name.kerberos.gssapi.sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true keyTab="` + dir + `/kafka.keytab" principal="kafka/127.0.0.1@LAB";`,
	} {
		args = append(args, "--set", setting)
	}
	l := startLab(t, securedPort, args...)
	admin := l.admin()
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		must(admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "foghorn", Mechanism: mechanism, Iterations: 4096, Password: "right"}}))
	}
	return l
}

func TestLogins(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	env := append(os.Environ(), "KRB5_CONFIG="+dir+"/krb5.conf", "KRB5_KDC_PROFILE="+dir+"/kdc.conf", "KRB5CCNAME="+dir+"/tickets", fmt.Sprint("KDC_PORT=", kdcPort))
	securedLab(t, dir, env)
	kinit := exec.Command("kinit", "-kt", dir+"/foghorn.keytab", "foghorn")
	if kinit.Env = env; kinit.Run() != nil {
		t.Fatal("kinit failed")
	}

	var issued atomic.Int32
	const (
		fine    = "1 broker answers"
		tls     = "security.protocol=SSL\n"
		trust   = "ssl.ca.location=ca.pem\n"
		sasl    = "security.protocol=SASL_SSL\n" + trust + "sasl.mechanism="
		user    = "\nsasl.username=foghorn\nsasl.password="
		stores  = tls + "ssl.keystore.password=store-secret\nssl.truststore.password=trust-secret\n"
		tickets = "security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\n"
	)
	inline := func(file string) string {
		return strings.ReplaceAll(string(must(os.ReadFile(filepath.Join(dir, file)))), "\n", " \\\n")
	}
	oauth := sasl + "OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=" + tokenServer(t, &issued) + "\nsasl.jaas.config=M required clientId='foghorn' clientSecret="
	run := func(port int, properties string, args ...string) string {
		path := filepath.Join(dir, "client.properties")
		if err := os.WriteFile(path, fmt.Appendf(nil, "bootstrap.servers=127.0.0.1:%d\n%s", port, properties), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := foghorn(t, append([]string{"check", "--command-config", path}, args...)...)
		cmd.Env = env
		out, _ := cmd.CombinedOutput()
		return strings.Join(strings.Fields(string(out)), " ")
	}
	for _, test := range []struct {
		port             int
		properties, want string
	}{
		{mutualPort, tls + trust + "ssl.certificate.location=client.crt\nssl.key.location=locked.key\nssl.key.password=key-secret", fine},
		{mutualPort, tls + "ssl.truststore.certificates=" + inline("ca.pem") + "\nssl.keystore.certificate.chain=" + inline("client.crt") + "\nssl.keystore.key=" + inline("client.key"), fine},
		{mutualPort, stores + "ssl.keystore.location=client.p12\nssl.truststore.location=trust.PKCS12", fine},
		{mutualPort, stores + "ssl.keystore.location=client.jks\nssl.key.password=key-secret\nssl.truststore.location=trust.JKS", fine},
		{mutualPort, tls + "ssl.keystore.location=client.pem\nssl.truststore.location=trust.JKS", fine},
		{saslPort, sasl + "PLAIN" + user + "right", fine},
		{saslPort, sasl + "SCRAM-SHA-256" + user + "right", fine},
		{saslPort, sasl + "SCRAM-SHA-512" + user + "right", fine},
		{saslPort, oauth + "'right';", fine},
		{kerberosPort, tickets + `sasl.jaas.config=M required useKeyTab=true keyTab="foghorn.keytab" principal="foghorn@LAB";`, fine},
		{kerberosPort, tickets, fine},

		{mutualPort, "", "expects TLS"},
		{mutualPort, tls, "authority that is not trusted"},
		{mutualPort, tls + "ssl.endpoint.identification.algorithm=", "authority that is not trusted"},
		{mutualPort, tls + trust, "client certificate"},
		{mutualPort, tls + trust + "ssl.keystore.location=expired.pem", "client certificate expired"},
		{mutualPort, tls + "ssl.truststore.location=trust.JKS\nssl.truststore.password=wrong", "Check ssl.truststore.password"},
		{mutualPort, stores + trust + "ssl.keystore.location=client.jks", "Check ssl.key.password"},
		{expiredPort, tls + trust, "certificate that has expired"},
		{securedPort, tls + trust, "does not speak TLS"},
		{saslPort, tls + trust, "wants a SASL login"},
		{saslPort, sasl + "PLAIN" + user + "wrong", "Check the user name and password"},
		{saslPort, sasl + "SCRAM-SHA-512" + user + "wrong", "Check the user name and password"},
		{saslPort, oauth + "'wrong';", "answered 401 invalid_client"},
		{kerberosPort, tickets + "sasl.mechanism=PLAIN" + user + "right", "one of: GSSAPI"},
		{kerberosPort, tickets + "sasl.kerberos.keytab=kafka.keytab\nsasl.kerberos.principal=foghorn", "the login failed"},
		{securedPort, tickets + "sasl.mechanism=PLAIN" + user + "right", "takes no SASL login"},
	} {
		if got := run(test.port, test.properties); !strings.Contains(got, test.want) {
			t.Errorf("%s\ngave: %s\nwant: %s", test.properties, got, test.want)
		}
	}

	before := issued.Load()
	if got := run(saslPort, oauth+"'right';", "--watch", "20s", "--interval", "1s"); !strings.Contains(got, fine) || issued.Load()-before < 3 {
		t.Errorf("after %d tokens: %s", issued.Load()-before, got)
	}
}
