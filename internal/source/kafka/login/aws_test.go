package login

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/config"
)

// stsStandIn takes the place of the SDK's HTTP client, so no connection is made.
type stsStandIn struct{ host, signature string }

func (s *stsStandIn) Do(r *http.Request) (*http.Response, error) {
	s.host, s.signature = r.URL.Host, r.Header.Get("Authorization")
	w := httptest.NewRecorder()
	if r.FormValue("RoleArn") != role {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>hunter2</Message></Error></ErrorResponse>`)
		return w.Result(), nil
	}
	fmt.Fprint(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>ASSUMED</AccessKeyId><SecretAccessKey>s</SecretAccessKey>`+
		`<SessionToken>t</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`)
	return w.Result(), nil
}

const role = "arn:aws:iam::123456789012:role/foghorn"

func TestAssumingAnAWSRole(t *testing.T) {
	withoutClouds(t)
	profiles := filepath.Join(t.TempDir(), "config")
	text := "[default]\naws_access_key_id=BASE\naws_secret_access_key=hunter2\n[profile chained]\nsource_profile=default\nrole_arn=" + role
	if err := os.WriteFile(profiles, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", profiles)
	for name, c := range map[string]struct {
		options           jaas
		host, key, region string
		failure           string
	}{
		"no region":        {host: "sts.amazonaws.com", region: "us-east-1"},
		"a region":         {options: jaas{"awsStsRegion": "eu-west-1"}, host: "sts.eu-west-1.amazonaws.com", region: "eu-west-1"},
		"a profile's role": {options: jaas{"awsRoleArn": "", "awsProfileName": "chained"}, host: "sts.amazonaws.com", region: "us-east-1"},
		"keys in the file": {options: jaas{"awsRoleAccessKeyId": "OWN", "awsRoleSecretAccessKey": "s"}, host: "sts.amazonaws.com", key: "OWN", region: "us-east-1"},
		"refused":          {options: jaas{"awsRoleArn": role + "-other"}, failure: "(AccessDenied). Check awsRoleArn"},
	} {
		t.Run(name, func(t *testing.T) {
			options := jaas{"awsRoleArn": role}
			maps.Copy(options, c.options)
			var sts stsStandIn
			identity, err := awsIdentity(options, config.WithHTTPClient(&sts))
			if err != nil {
				t.Fatal(err)
			}
			auth, err := identity(t.Context())
			if c.failure != "" {
				wantError(t, err, c.failure)
				return
			}
			if auth.AccessKey != "ASSUMED" || sts.host != c.host {
				t.Errorf("it has key %q from %q: %v", auth.AccessKey, sts.host, err)
			}
			if !strings.Contains(sts.signature, "Credential="+cmp.Or(c.key, "BASE")+"/") || !strings.Contains(sts.signature, "/"+c.region+"/sts/") {
				t.Errorf("it signed with %q", sts.signature)
			}
		})
	}
}
