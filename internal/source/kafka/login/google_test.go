package login

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func writeJSON(t *testing.T, path string, value any) {
	text, err := json.Marshal(value)
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func googleGreeting(t *testing.T) (string, error) {
	s, err := Load("testdata/google.properties")
	if err != nil {
		return "", err
	}
	return greeting(t, s)
}

func wantGoogleLogin(t *testing.T, email string) {
	t.Helper()
	message, err := googleGreeting(t)
	if err != nil {
		t.Fatal(err)
	}
	_, token, _ := strings.Cut(strings.TrimRight(message, "\x01"), "Bearer ")
	var parts []string
	for part := range strings.SplitSeq(token, ".") {
		text, _ := base64.RawURLEncoding.DecodeString(part)
		parts = append(parts, string(text))
	}
	var claims struct {
		Sub, Scope string
		Iat, Exp   int64
	}
	if len(parts) != 3 || json.Unmarshal([]byte(parts[1]), &claims) != nil {
		t.Fatalf("it sends %q", parts)
	}
	if parts[0] != `{"typ":"JWT","alg":"GOOG_OAUTH2_TOKEN"}` || parts[2] != "ya29.access" {
		t.Errorf("it sends %q", parts)
	}
	if claims.Sub != email || claims.Scope != "kafka" || claims.Iat == 0 || claims.Exp <= claims.Iat {
		t.Errorf("it claims %+v", claims)
	}
}

// googleStandIn is Google's token server, its impersonation service and a metadata server.
func googleStandIn(t *testing.T) string {
	return standIn(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case path == "/refuse":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_grant","error_description":"hunter2"}`)
		case strings.HasSuffix(path, "/default/email"):
			fmt.Fprint(w, "machine@example.com")
		case strings.HasSuffix(path, ":generateAccessToken"):
			fmt.Fprintf(w, `{"accessToken":"ya29.access","expireTime":%q}`, time.Now().Add(time.Hour).Format(time.RFC3339))
		case path == "/person":
			claims := base64.RawURLEncoding.EncodeToString([]byte(`{"email":"person@example.com"}`))
			fmt.Fprintf(w, `{"access_token":"ya29.access","expires_in":3600,"id_token":"e30.%s.c2ln"}`, claims)
		default:
			fmt.Fprint(w, `{"access_token":"ya29.access","token_type":"Bearer","expires_in":3600}`)
		}
	})
}

func TestGooglesHandler(t *testing.T) {
	address := googleStandIn(t)
	person := func(path string) map[string]any {
		return map[string]any{"type": "authorized_user", "client_id": "id", "client_secret": "hunter2", "refresh_token": "hunter2", "token_uri": address + path}
	}
	use := func(t *testing.T, file any) {
		withoutClouds(t)
		path := filepath.Join(t.TempDir(), "key.json")
		writeJSON(t, path, file)
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	}
	t.Run("a service account's key", func(t *testing.T) {
		key, err := rsa.GenerateKey(rand.Reader, 1024)
		if err != nil {
			t.Fatal(err)
		}
		text := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
		use(t, map[string]any{"type": "service_account", "client_email": "robot@example.com", "private_key": string(text), "token_uri": address})
		wantGoogleLogin(t, "robot@example.com")
	})
	t.Run("gcloud's login", func(t *testing.T) {
		withoutClouds(t)
		writeJSON(t, filepath.Join(os.Getenv("CLOUDSDK_CONFIG"), "application_default_credentials.json"), person("/person"))
		wantGoogleLogin(t, "person@example.com")
	})
	t.Run("impersonation", func(t *testing.T) {
		use(t, map[string]any{
			"type": "impersonated_service_account", "source_credentials": person("/person"),
			"service_account_impersonation_url": address + "/serviceAccounts/other@example.com:generateAccessToken",
		})
		wantGoogleLogin(t, "other@example.com")
	})
	t.Run("a metadata server that is named", func(t *testing.T) {
		withoutClouds(t)
		t.Setenv("GCE_METADATA_HOST", strings.TrimPrefix(address, "http://"))
		wantGoogleLogin(t, "machine@example.com")
	})
	t.Run("no name in the credentials", func(t *testing.T) {
		use(t, person("/"))
		_, err := googleGreeting(t)
		wantError(t, err, "Set "+googlePrincipal)
		t.Setenv(googlePrincipal, "named@example.com")
		wantGoogleLogin(t, "named@example.com")
	})
	t.Run("refused", func(t *testing.T) {
		use(t, person("/refuse"))
		_, err := googleGreeting(t)
		wantError(t, err, "answered 400 invalid_grant", "key.json")
	})
	t.Run("another kind of file", func(t *testing.T) {
		use(t, "hunter2")
		_, err := googleGreeting(t)
		wantError(t, err, "not a Google credentials file")
	})
	t.Run("no credentials", func(t *testing.T) {
		withoutClouds(t)
		_, err := googleGreeting(t)
		wantError(t, err, "GcpLoginCallbackHandler", "GOOGLE_APPLICATION_CREDENTIALS", "GCE_METADATA_HOST")
	})
}
