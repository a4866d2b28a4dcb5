package login

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/foghorn/foghorn/internal/text/textfile"
	"github.com/foghorn/foghorn/internal/text/words"
)

const (
	googleScope     = "https://www.googleapis.com/auth/cloud-platform"
	googlePrincipal = "GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL"
)

// A googleAccount gives an access token, and whose it is, if that is known.
type googleAccount func(context.Context) (token *oauth2.Token, email string, err error)

// googleTokens does the work of Google's GcpLoginCallbackHandler.
func googleTokens() (credential, error) {
	account, err := findGoogleAccount()
	if err != nil {
		return nil, err
	}
	fetch := func(ctx context.Context) (*oauth2.Token, error) {
		token, email, err := account(ctx)
		if err != nil {
			return nil, err
		}
		email = cmp.Or(os.Getenv(googlePrincipal), email)
		if email == "" {
			return nil, errors.New("the Google credentials do not say whose they are. Set " + googlePrincipal + " to the account's email address or principal")
		}
		return wrapForKafka(token, email)
	}
	return (&tokens{fetch: fetch, client: tokenClient(nil)}).get, nil
}

// findGoogleAccount looks where Google's libraries do, but never probes for a metadata server.
func findGoogleAccount() (googleAccount, error) {
	if path := os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"); path != "" {
		return googleAccountIn(path)
	}
	if path := gcloudFile(); path != "" {
		return googleAccountIn(path)
	}
	if os.Getenv("GCE_METADATA_HOST") != "" {
		return googleMachineAccount, nil
	}
	return nil, errors.New("GcpLoginCallbackHandler needs Google credentials, and there are none. " +
		"Set GOOGLE_APPLICATION_CREDENTIALS to a key file, or run `gcloud auth application-default login`. " +
		"On Google Cloud, set GCE_METADATA_HOST=metadata.google.internal to use the machine's or pod's account")
}

// gcloudFile is the file that gcloud's login left, if there is one.
func gcloudFile() string {
	dir := filepath.Join(os.Getenv("HOME"), ".config", "gcloud")
	if runtime.GOOS == "windows" {
		dir = filepath.Join(os.Getenv("APPDATA"), "gcloud")
	}
	path := filepath.Join(cmp.Or(os.Getenv("CLOUDSDK_CONFIG"), dir), "application_default_credentials.json")
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

var impersonated = regexp.MustCompile(`/serviceAccounts/([^/:]+):generateAccessToken$`)

func googleAccountIn(path string) (googleAccount, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fmt.Errorf("the Google credentials: %w", err)
	}
	var file struct {
		Type          google.CredentialsType `json:"type"`
		Email         string                 `json:"client_email"`
		Impersonation string                 `json:"service_account_impersonation_url"`
	}
	name := words.Plain(path)
	unusable := fmt.Errorf("%s is not a Google credentials file. Name a service account's JSON key, or a file that gcloud wrote", name)
	if json.Unmarshal(text, &file) != nil || file.Type == "" {
		return nil, unusable
	}
	if m := impersonated.FindStringSubmatch(file.Impersonation); m != nil {
		file.Email = m[1]
	}
	return func(ctx context.Context) (*oauth2.Token, string, error) {
		// A source that was kept would give its old token until the last seconds.
		found, err := google.CredentialsFromJSONWithType(ctx, text, file.Type, googleScope)
		if err != nil {
			return nil, "", unusable
		}
		token, err := found.TokenSource.Token()
		if err != nil {
			return nil, "", tokenFailure(err, "Google's token server", "that the credentials in "+name+" are still valid", name+", and the way to Google")
		}
		return token, cmp.Or(file.Email, emailInIDToken(token)), nil
	}, nil
}

func googleMachineAccount(ctx context.Context) (*oauth2.Token, string, error) {
	const check = "GCE_METADATA_HOST, and that the machine or pod has a service account"
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	email, err := metadata.EmailWithContext(ctx, "default")
	if err != nil {
		return nil, "", tokenFailure(err, "Google's metadata server", check, check)
	}
	token, err := google.ComputeTokenSource("", googleScope).Token()
	if err != nil {
		return nil, "", tokenFailure(err, "Google's metadata server", check, check)
	}
	return token, email, nil
}

// emailInIDToken names a person, whose token comes with one. The broker verifies the name.
func emailInIDToken(token *oauth2.Token) string {
	id, _ := token.Extra("id_token").(string)
	parts := strings.Split(id, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Email string `json:"email"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Email
}

// wrapForKafka gives the token the shape of a JWT, in which it takes the signature's place.
func wrapForKafka(token *oauth2.Token, email string) (*oauth2.Token, error) {
	now := time.Now()
	expiry := cmp.Or(token.Expiry, now.Add(time.Minute))
	claims, err := json.Marshal(map[string]any{"sub": email, "scope": "kafka", "iat": now.Unix(), "exp": expiry.Unix()})
	if err != nil {
		return nil, err
	}
	encode := base64.RawURLEncoding.EncodeToString
	parts := []string{encode([]byte(`{"typ":"JWT","alg":"GOOG_OAUTH2_TOKEN"}`)), encode(claims), encode([]byte(token.AccessToken))}
	return &oauth2.Token{AccessToken: strings.Join(parts, "."), Expiry: expiry}, nil
}
