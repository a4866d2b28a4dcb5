package login

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
)

const bearerHead = "security.protocol=SASL_SSL\nsasl.mechanism=OAUTHBEARER\n"

// withoutClouds hides the machine's cloud accounts, and turns off AWS's metadata provider.
// Google's is off unless GCE_METADATA_HOST is set.
func withoutClouds(t *testing.T) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "GOOGLE_") || strings.HasPrefix(name, "GCE_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("CLOUDSDK_CONFIG", t.TempDir())
}

func standIn(t *testing.T, answer http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(err); !strings.Contains(text, part) || strings.Contains(text, "hunter2") {
			t.Errorf("got %v; want %q, and no secret", err, part)
		}
	}
}

func TestStrimzisAccessToken(t *testing.T) {
	s, err := Load("testdata/strimzi-token.properties")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := greeting(t, s); got != "n,,\x01auth=Bearer dummy\x01\x01" {
		t.Errorf("it sends %q: %v", got, err)
	}

	const text = bearerHead + `sasl.jaas.config=M required oauth.access.token.location="token" oauth.sasl.extension.pool="p1";`
	s, err = load(t, text, "token", "abc\n")
	if err != nil {
		t.Fatal(err)
	}
	if got, err := greeting(t, s); got != "n,,\x01auth=Bearer abc\x01pool=p1\x01\x01" {
		t.Errorf("it sends %q: %v", got, err)
	}

	s, err = load(t, text, "token", "\n")
	if err != nil {
		t.Fatal(err)
	}
	_, err = greeting(t, s)
	wantError(t, err, "token is empty")
}

func TestStrimzisGrants(t *testing.T) {
	for _, c := range []struct{ options, form, basic, check string }{
		{`oauth.client.secret=hunter2 oauth.audience=kafka`, "audience=kafka&grant_type=client_credentials", "id:hunter2", "secret"},
		{`oauth.refresh.token=hunter2`, "client_id=id&grant_type=refresh_token&refresh_token=hunter2", ":", "oauth.refresh.token"},
		{`oauth.refresh.token.location=proof oauth.client.secret=s`, "grant_type=refresh_token&refresh_token=hunter2", "id:s", "oauth.refresh.token"},
		{
			`oauth.password.grant.username=u oauth.password.grant.password=hunter2`,
			"client_id=id&grant_type=password&password=hunter2&username=u", ":", "oauth.password.grant.username",
		},
		{
			`oauth.client.assertion.location=proof`,
			"client_assertion=hunter2&client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3Aclient-assertion-type%3Ajwt-bearer&client_id=id&grant_type=client_credentials",
			":", "oauth.client.assertion",
		},
	} {
		address := standIn(t, func(w http.ResponseWriter, r *http.Request) {
			user, password, _ := r.BasicAuth()
			if r.ParseForm() != nil || r.PostForm.Encode() != c.form || user+":"+password != c.basic {
				w.WriteHeader(http.StatusBadRequest)
				fmt.Fprint(w, `{"error":"invalid_grant","error_description":"hunter2 is wrong"}`)
				return
			}
			fmt.Fprint(w, `{"access_token":"granted","expires_in":60}`)
		})
		logIn := func(id string) (string, error) {
			jaas := fmt.Sprintf(`sasl.jaas.config=M required oauth.token.endpoint.uri=%q oauth.client.id=%s %s;`, address, id, c.options)
			s, err := load(t, bearerHead+jaas, "proof", "hunter2\n")
			if err != nil {
				return "", err
			}
			return greeting(t, s)
		}
		if got, err := logIn("id"); !strings.Contains(got, "Bearer granted\x01") {
			t.Errorf("%s: it sends %q: %v", c.options, got, err)
		}
		_, err := logIn("other")
		wantError(t, err, "answered 400 invalid_grant", c.check)
	}
}

func TestIBMsAPIKey(t *testing.T) {
	address := standIn(t, func(w http.ResponseWriter, r *http.Request) {
		const want = "apikey=hunter2&grant_type=urn%3Aibm%3Aparams%3Aoauth%3Agrant-type%3Aapikey"
		if r.ParseForm() != nil || r.PostForm.Encode() != want || r.Header.Get("Authorization") != "" {
			t.Errorf("it asks with %v", r.PostForm)
		}
		fmt.Fprint(w, `{"access_token":"granted","expires_in":60}`)
	})
	s, err := load(t, bearerHead+"sasl.oauthbearer.token.endpoint.url="+address+`
sasl.login.callback.handler.class=com.ibm.eventstreams.oauth.client.IAMOAuthBearerLoginCallbackHandler
sasl.jaas.config=M required grant_type="urn:ibm:params:oauth:grant-type:apikey" apikey="hunter2";`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := greeting(t, s); !strings.Contains(got, "Bearer granted\x01") {
		t.Errorf("it sends %q: %v", got, err)
	}
}

func TestAHandlerThatCannotBeRunIsNamedWithAWayRound(t *testing.T) {
	const handler = bearerHead + "sasl.login.callback.handler.class="
	const endpoint = "\nsasl.oauthbearer.token.endpoint.url=http://127.0.0.1:1/token"
	for text, want := range map[string][]string{
		handler + "com.example.kafka.VaultHandler":                                                             {"com.example.kafka.VaultHandler", "file:PATH"},
		handler + "com.ibm.eventstreams.oauth.client.IAMOAuthBearerLoginCallbackHandler" + endpoint:            {"IAMOAuthBearerLoginCallbackHandler", "API key"},
		handler + "com.azure.spring.cloud.service.implementation.kafka.KafkaOAuth2AuthenticateCallbackHandler": {"KafkaOAuth2", "$ConnectionString"},
		handler + "io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler":                          {"oauth.access.token"},
		handler + "hunter2": {"needs sasl.oauthbearer.token.endpoint.url"},
		plainHead + "sasl.client.callback.handler.class=com.example.kafka.Passwords": {"com.example.kafka.Passwords", "user name and password"},
		bearerHead + "sasl.oauthbearer.metadata.authentication.type=azure_imds":      {"azure_imds", "$ConnectionString"},
		"security.protocol=SASL_SSL\nsasl.mechanism=OCI-RSA-SHA256\n" +
			`sasl.jaas.config=com.oracle.bmc.auth.sasl.InstancePrincipalsLoginModule required intent="hunter2";`: {"InstancePrincipalsLoginModule", "auth token"},
	} {
		_, err := load(t, text)
		wantError(t, err, want...)
	}
}
