package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/foghorn/foghorn/internal/text/words"
)

// A remote is a Foghorn that is running.
type remote struct {
	address *url.URL // without its login
	login   *url.Userinfo
}

// tokenVariable has no flag, which every user of the machine could read.
const tokenVariable = "FOGHORN_TOKEN"

func remoteAt(address string) (*remote, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--url takes Foghorn's address, such as http://127.0.0.1:3000")
	}
	return &remote{&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}, u.User}, nil
}

// RoundTrip adds the login.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	if token := strings.TrimSpace(os.Getenv(tokenVariable)); token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	} else if password, given := r.login.Password(); given {
		req.SetBasicAuth(r.login.Username(), password)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func (r *remote) client() *http.Client {
	return &http.Client{
		Transport: r, Timeout: time.Minute,
		// The login must not follow to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// ask runs a GraphQL operation, and decodes its data.
func (r *remote) ask(ctx context.Context, operation string, variables map[string]any, data any) error {
	body, _ := json.Marshal(map[string]any{"query": operation, "variables": variables}) // it is only text and numbers
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.address.JoinPath("api/graphql").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := r.client().Do(req)
	if err != nil {
		return fmt.Errorf("cannot reach Foghorn at %s: %w. Start `foghorn serve`, or give its address with --url", r.address, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	reply := struct {
		Data   any
		Errors []struct{ Message string }
	}{Data: data}
	switch err := json.NewDecoder(resp.Body).Decode(&reply); {
	case resp.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%s needs a login. Put a valid token in %s, or a user and password in --url", r.address, tokenVariable)
	case err == nil && len(reply.Errors) > 0:
		return errors.New(words.Plain(reply.Errors[0].Message))
	case err != nil || resp.StatusCode != http.StatusOK:
		return fmt.Errorf("%s answered %s, and not as Foghorn does. Check --url", r.address, words.Plain(resp.Status))
	}
	return nil
}
