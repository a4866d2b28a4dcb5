package login

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// javaClass matches only a qualified class name, so that a misplaced secret is not quoted.
var javaClass = regexp.MustCompile(`^([a-z][a-z0-9_]*\.){2,}[A-Z][\w$]*$`)

// handlers are the Java classes that the file has do its login.
func (p *properties) handlers() []string {
	classes := []string{
		p.get("sasl.oauthbearer.jwt.retriever.class"),
		p.get("sasl.login.callback.handler.class"),
		p.get("sasl.client.callback.handler.class"),
		p.get("sasl.login.class"),
	}
	if fields := strings.Fields(p.jaasText()); len(fields) > 0 {
		classes = append(classes, fields[0])
	}
	return slices.DeleteFunc(classes, func(class string) bool { return !javaClass.MatchString(class) })
}

func (p *properties) hasHandler(part string) bool {
	return slices.ContainsFunc(p.handlers(), func(class string) bool { return strings.Contains(class, part) })
}

const (
	tokenFileWay = "have another program keep a token in a file, and set sasl.mechanism=OAUTHBEARER and sasl.oauthbearer.token.endpoint.url=file:PATH"
	generalWay   = "Give a user name and password, or OAuth client credentials; or " + tokenFileWay
)

// waysRound has the other login that a vendor's service takes, by the start of its classes' names.
var waysRound = []struct{ prefix, way string }{
	{"com.ibm.eventstreams.", ibmWay},
	{"com.ibm.cloud.eventstreams.", ibmWay},
	{"com.oracle.bmc.", "Use sasl.mechanism=PLAIN, with the user name TENANCY/USER/STREAM_POOL_ID and an auth token as the password"},
	{"com.azure.", azureWay},
	{"com.microsoft.", azureWay},
	{"org.apache.kafka.common.security.oauthbearer.JwtBearerJwtRetriever", generalWay},
}

const (
	ibmWay   = "Use sasl.mechanism=PLAIN, with the user name `token` and an API key as the password"
	azureWay = "Use sasl.mechanism=PLAIN, with the user name $ConnectionString and the connection string as the password, or OAUTHBEARER with an application's client id and secret"
)

// understood matches the classes whose settings Foghorn reads itself.
var understood = regexp.MustCompile(`^(org\.apache\.kafka|io\.strimzi|com\.sun\.security)\.`)

// blameHandler explains settings that are missing because Java code would have supplied
// them. If the file names no such code, it returns missing.
func (p *properties) blameHandler(missing error) error {
	const cannotRun = "it logs in through %s, which is Java code that Foghorn cannot run. %s"
	for _, class := range p.handlers() {
		for _, vendor := range waysRound {
			if strings.HasPrefix(class, vendor.prefix) {
				return fmt.Errorf(cannotRun, class, vendor.way)
			}
		}
		if !understood.MatchString(class) {
			return fmt.Errorf(cannotRun, class, generalWay)
		}
	}
	if p.get("sasl.oauthbearer.metadata.authentication.type") == "azure_imds" {
		return fmt.Errorf("it logs in through librdkafka's azure_imds, which Foghorn does not have. %s", azureWay)
	}
	return missing
}
