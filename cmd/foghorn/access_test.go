package main

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"
)

const operatorToken, viewerToken = "operator-0123456789abcdef", "viewer-0123456789abcdef"

// routes reads every address out of the source, so that a new one is tested without anyone's thinking of it.
func routes(t *testing.T) (paths []string) {
	route := regexp.MustCompile(`Handle(?:Func)?\("(?:[A-Z]+ )?(/[^"]*)"|case "([a-z]+)":\n\t\treturn`)
	_ = filepath.WalkDir("../../internal/output", func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "_gen.go") {
			source, _ := os.ReadFile(path)
			for _, found := range route.FindAllStringSubmatch(string(source), -1) {
				paths = append(paths, strings.Replace(cmp.Or(found[1], "/"+found[2]), "{name}", "app.js", 1))
			}
		}
		return nil
	})
	for _, want := range []string{"/mcp", "/silences", "/clusters", "/events", "/healthz"} {
		if !slices.Contains(paths, want) {
			t.Fatalf("%s is not among %q", want, paths)
		}
	}
	return paths
}

func saveUsers(t *testing.T) {
	hash, _ := bcrypt.GenerateFromPassword([]byte("right"), bcrypt.MinCost)
	save(t, "web.yaml", fmt.Sprintf("basic_auth_users: {admin: %[1]q, reader: %[1]q}", hash))
}

func TestEveryRouteButTheProbesNeedsALogin(t *testing.T) {
	paths := append(routes(t), "/unheard-of", "/healthz/../metrics", "/-/ready/x", "/auth/../metrics", "//metrics")
	for name, logins := range map[string]string{
		"passwords": "web_config: web.yaml",
		"tokens":    "access: {tokens: [{name: a, token: " + viewerToken + "}]}",
		"sign-on":   "access: {oidc: {issuer: ISSUER, client_id: f, viewers: staff}}",
	} {
		t.Run(name, func(t *testing.T) {
			alone(t)
			saveUsers(t)
			provider := httptest.NewServer(nil)
			defer provider.Close()
			save(t, "foghorn.yaml", strings.Replace(logins, "ISSUER", provider.URL, 1))
			address := serving(t, io.Discard, "serve", "--brokers", fake(t, 1), "--data-dir", "data")
			for _, path := range paths {
				for _, how := range []string{"GET", "POST", "HEAD", "GET Bearer wrong", "GET Bearer ", "GET Basic YWRtaW46"} {
					method, login, _ := strings.Cut(how, " ")
					req, _ := http.NewRequest(method, address+path, nil)
					req.Header.Set("Authorization", login)
					resp, err := http.DefaultTransport.RoundTrip(req)
					if err != nil {
						t.Fatal(err)
					}
					resp.Body.Close()
					refused := resp.StatusCode == http.StatusUnauthorized || strings.HasPrefix(path, "/auth/") && resp.StatusCode == http.StatusNotFound
					probe := slices.Contains([]string{"/-/healthy", "/-/ready", "/healthz"}, path) && method != "POST"
					if !probe && !refused || probe && login == "" && refused {
						t.Errorf("%s %s gives %d", how, path, resp.StatusCode)
					}
				}
			}
		})
	}
}

func TestWhoMaySilence(t *testing.T) {
	const logins = "web_config: web.yaml\naccess: {operators: admin, tokens: [{name: deploys, token: " + operatorToken + ", operator: true}, {name: admin, token: " + viewerToken + "}]}"
	const viewer = "only an operator"
	for _, test := range []struct{ config, flag, user, token, want string }{
		{want: "maintenance"},
		{flag: "--allow-anonymous", want: viewer},
		{flag: "--external-url=https://f.example.com", want: viewer},
		{config: "web_config: web.yaml", user: "admin:right@", want: viewer},
		{config: logins, want: "needs a login"},
		{config: logins, user: "reader:right@", want: viewer},
		{config: logins, token: viewerToken, want: viewer},
		{config: logins, user: "admin:right@", want: "admin maintenance"},
		{config: logins, token: operatorToken, want: "deploys maintenance"},
	} {
		t.Run(test.flag+test.user+test.token, func(t *testing.T) {
			alone(t)
			saveUsers(t)
			save(t, "foghorn.yaml", test.config)
			t.Setenv("FOGHORN_TOKEN", test.token)
			address := serving(t, io.Discard, strings.Fields("serve --data-dir data --brokers "+fake(t, 1)+" "+test.flag)...)
			at := " --url " + strings.Replace(address, "//", "//"+test.user, 1)
			if !strings.Contains(test.want, "maintenance") {
				expect(t, "silence add --for 1h --comment maintenance"+at, 3, test.want)
				return
			}
			id := strings.Fields(expect(t, "silence add --for 1h --group pay-.* --comment maintenance"+at, 0, "covers 0 open findings"))[0]
			expect(t, "silence add --for 1h --group= --comment unset"+at, 3, "is empty")
			expect(t, "silence list"+at, 0, id, test.want)
			expect(t, "silence expire "+id+at, 0, "ended")
			expect(t, "silence list"+at, 0, "No silence")
		})
	}
}

func TestAFileIsCheckedAndRoutedWithoutACluster(t *testing.T) {
	alone(t)
	save(t, "foghorn.yaml", `
teams: [{name: pay, groups: pay-.*}, {name: ship, topics: ship\..*}]
alerts: [{slack: "https://hooks.example.com/a", teams: pay}, {msteams: "https://hooks.example.com/b", teams: [ship]}]
`)
	expect(t, "check-config", 0, "2 teams and 2 receivers")
	expect(t, "test-alert --group pay-1", 0, "team `pay`. It would go to `slack-pay`.")
	expect(t, "test-alert --topic ship.eu", 0, "`msteams-ship`")
	expect(t, "test-alert --group other --topic ship.eu", 0, "no team. It would go to `slack-pay` and `msteams-ship`")
	save(t, "bad.yaml", `teams: [{name: pay}]
alerts:
  - {pagerduty: short, teams: [paye], clusters: [eu]}
  - email: {server: mail, from: nobody}
access:
  tokens: [{name: a, token: short}]
  oidc: {issuer: "http://idp.example.com", clientid: f}
`)
	expect(t, "check-config bad.yaml", 3, "line 1: a team needs", "line 3: `pagerduty` takes", "no team named `paye`", "no cluster named `eu`", "line 4: `email` needs a `server`",
		"line 6: a token needs", "line 7: write `clientid` as `client_id`", "https://", "needs `viewers`")
	save(t, "files.yaml", "clusters: [{brokers: b, command_config: absent.properties}]")
	expect(t, "check-config files.yaml", 3, "absent.properties")
}
