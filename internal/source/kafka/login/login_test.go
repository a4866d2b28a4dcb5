package login

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/foghorn/foghorn/internal/source/kafka"
)

func load(t testing.TB, text string, files ...string) (Settings, error) {
	dir := t.TempDir()
	files = append(files, "client.properties", text)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "client.properties"))
}

// greeting returns the first message that a login sends.
func greeting(t *testing.T, s Settings) (string, error) {
	_, message, err := s.Login.SASL.Authenticate(t.Context(), "broker:9092")
	return string(message), err
}

const (
	plainHead = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"
	module    = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required"
)

func TestEverySpellingGivesTheSameLogin(t *testing.T) {
	const password = `p"a;s=s`
	t.Setenv("PASSWORD", password)
	for name, text := range map[string]string{
		"Java":         plainHead + module + ` username="u" password="p\\"a;s=s";`,
		"over lines":   strings.ReplaceAll("\ufeff"+plainHead+module+" \\\n  username=u \\\n  password='"+password+"';\n", "\n", "\r\n"),
		"librdkafka":   "# ours\nSecurity.Protocol = \"sasl_plaintext\" \nsasl.mechanisms: plain\n\nsasl.username=u\nsasl.password=" + password,
		"a variable":   plainHead + module + ` username="u" password="${env:PASSWORD}";`,
		"a file":       plainHead + "sasl.username=u\nsasl.password=${file:password.txt}",
		"a file's key": plainHead + "sasl.username=u\nsasl.password=${file:secrets.properties:kafka}",
		"a directory":  plainHead + "sasl.username=u\nsasl.password=${dir:./:password.txt}",
		"all of jaas":  plainHead + "sasl.jaas.config=${file:jaas.txt}",
	} {
		s, err := load(t, text, "password.txt", password+"\r\n", "secrets.properties", "kafka="+password, "jaas.txt", "M required username='u' password='"+password+"';")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, _ := greeting(t, s); got != "\x00u\x00"+password {
			t.Errorf("%s: it sends %q", name, got)
		}
	}
}

func TestEachMistakeIsNamed(t *testing.T) {
	t.Setenv("KRB5_CONFIG", filepath.Join(t.TempDir(), "none"))
	const tls = "security.protocol=SSL\n"
	for text, want := range map[string]string{
		"sasl.password=hunter2":                                        "no security.protocol",
		"spring.kafka.security.protocol=SSL":                           "with no prefix",
		"security.protocol=SSL # hunter2":                              "line of its own",
		"security.protocol=SASL_SSL\nsasl.username=u":                  "no sasl.mechanism",
		"security.protocol=SASL_SSL":                                   "which is Kerberos",
		"security.protocol=SASL_SSL\nsasl.mechanism=hunter2":           "sasl.mechanism must be",
		"security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER":       "token.endpoint.url",
		plainHead + module + "\n username=\"u\" password=\"hunter2\";": "needs a backslash",
		plainHead + "sasl.username=u\nsasl.password=${env:NOT_THERE}":  "sasl.password: the variable NOT_THERE is not set",
		tls + "ssl.ca.location=missing.pem":                            "no such file",
		tls + "ssl.truststore.location=junk":                           "not a PEM, PKCS#12 or JKS",
		tls + "ssl.key.pem=-----BEGIN PRIVATE KEY-----hunter2-----END": "damaged",
		tls + `ssl.ca.location=C:\users\me`:                            "each backslash twice",
	} {
		if _, err := load(t, text, "junk", "hunter2"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestATokenIsSharedRenewedAndOutlastsAnOutage(t *testing.T) {
	var issued, status atomic.Int32
	status.Store(http.StatusOK)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, secret, _ := r.BasicAuth(); secret != "hunter2" || status.Load() != http.StatusOK {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":"invalid_client","error_description":"hunter2 is wrong"}`)
			return
		}
		fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":3600}`, issued.Add(1))
	}))
	defer server.Close()
	config := clientcredentials.Config{TokenURL: server.URL, ClientID: "id", ClientSecret: "hunter2"}
	source := &tokens{client: server.Client(), fetch: func(ctx context.Context) (*oauth2.Token, error) {
		token, err := config.Token(ctx)
		if err != nil {
			return nil, tokenFailure(err, "the server", "the secret", "the address")
		}
		return token, nil
	}}
	expect := func(want string) {
		t.Helper()
		if token, err := source.get(t.Context()); !strings.Contains(fmt.Sprint(token, err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got %q, %v; want %q", token, err, want)
		}
	}
	expect("token-1")
	expect("token-1")
	source.renewAt = time.Now()
	expect("token-2")
	status.Store(http.StatusUnauthorized)
	source.renewAt = time.Now()
	expect("token-2")
	source.expires = time.Now()
	expect("answered 401 invalid_client")
}

func TestATokenInAFile(t *testing.T) {
	s, err := load(t, "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=OAUTHBEARER\nsasl.oauthbearer.token.endpoint.url=file:token.txt", "token.txt", "abc\n")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := greeting(t, s); !strings.Contains(got, "Bearer abc\x01") {
		t.Errorf("it sends %q: %v", got, err)
	}
}

// The stand-in for MSK checks the signature with AWS's own signer.
func TestMSKIAM(t *testing.T) {
	withoutClouds(t)
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("AWS_ACCESS_KEY_ID", "AKID")
	broker := kfake.MustCluster(kfake.NumBrokers(1))
	defer broker.Close()
	broker.ControlKey(int16(kmsg.SASLHandshake), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		return &kmsg.SASLHandshakeResponse{Version: req.GetVersion(), SupportedMechanisms: []string{"AWS_MSK_IAM"}}, nil, true
	})
	broker.ControlKey(int16(kmsg.SASLAuthenticate), func(req kmsg.Request) (kmsg.Response, error, bool) {
		broker.KeepControl()
		var sent map[string]string
		_ = json.Unmarshal(req.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes, &sent)
		at, _ := time.Parse("20060102T150405Z", sent["x-amz-date"])
		request := httptest.NewRequest(http.MethodGet, "https://"+sent["host"]+"/?Action=kafka-cluster:Connect&X-Amz-Expires="+sent["x-amz-expires"], nil)
		empty := sha256.Sum256(nil)
		signed, _, _ := v4.NewSigner().PresignHTTP(t.Context(), aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: "right"}, request, hex.EncodeToString(empty[:]), "kafka-cluster", "eu-west-1", at)
		reply := req.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		reply.SASLAuthBytes = []byte(`{"version":"2020_10_22","request-id":"1"}`)
		if u, _ := url.Parse(signed); u.Query().Get("X-Amz-Signature") != sent["x-amz-signature"] {
			reply.ErrorCode = kerr.SaslAuthenticationFailed.Code
		}
		return reply, nil, true
	})
	for key, want := range map[string]string{"right": "<nil>", "wrong": "refused the login"} {
		t.Setenv("AWS_SECRET_ACCESS_KEY", key)
		s, err := load(t, "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=AWS_MSK_IAM\nsasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;")
		if err != nil {
			t.Fatal(err)
		}
		client, _ := kafka.New(kafka.Options{Brokers: broker.ListenAddrs(), Login: s.Login})
		if _, err = client.Sample(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with the %s key: %v", key, err)
		}
		client.Close()
	}
}

func FuzzStoresAndJAAS(f *testing.F) {
	f.Add(`M required username="u" password='p\'';`)
	f.Add("-----BEGIN CERTIFICATE-----AAAA-----END CERTIFICATE-----")
	f.Add("-----BEGIN ENCRYPTED PRIVATE KEY-----MAA=-----END")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "${") {
			t.Skip("it would name a file")
		}
		for name := range (&properties{values: map[string]string{"sasl.jaas.config": text}}).jaas() {
			if !strings.Contains(text, name) {
				t.Errorf("option %q came from nowhere", name)
			}
		}
		if held, err := (source{}).openPEM([]byte(text)); err == nil && len(held.certificates) > strings.Count(text, "CERTIFICATE") {
			t.Error("a certificate came from nowhere")
		}
	})
}
