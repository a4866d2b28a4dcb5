// Package access says who a request is from, and keeps out those from nobody. A viewer may look. An operator may also silence.
package access

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
)

// A User is whoever a request is from. The zero value is a viewer without a name.
type User struct {
	Name     string
	Operator bool
	SignedOn bool // in a browser, and so can sign out
}

type userKey struct{}

// Who returns the user of a request that has passed the gate.
func Who(ctx context.Context) User {
	user, _ := ctx.Value(userKey{}).(User)
	return user
}

// As returns the context of a request from a user.
func As(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, userKey{}, user)
}

// ErrViewer refuses what only an operator may do.
var ErrViewer = errors.New("only an operator may silence. Log in as one; Foghorn's configuration names them under `access`")

// Author returns the name to put to an operator's change. A claimed one counts only where there is no login.
func Author(ctx context.Context, claimed string) (string, error) {
	user := Who(ctx)
	if !user.Operator {
		return "", ErrViewer
	}
	return cmp.Or(user.Name, strings.TrimSpace(claimed), "anonymous"), nil
}

// A Policy is the logins of the configuration.
type Policy struct {
	OIDC   *OIDC // may be nil
	Tokens []Token
	// Operators are among the users of the web configuration.
	Operators []string
}

// A Token is a login for a script.
type Token struct {
	Secret string
	User   User
}

// HasLogin reports whether it lets anyone in.
func (p *Policy) HasLogin() bool { return p.OIDC != nil || len(p.Tokens) > 0 }

// A Pass is what the web configuration's own login has made of a request.
type Pass struct {
	Passwords bool // it has users, so a browser may be asked for one
	Known     bool
	Name      string
}

type passKey struct{}

// WithPass marks a request to a server whose web configuration has a login.
func WithPass(r *http.Request, pass Pass) *http.Request {
	return r.WithContext(context.WithValue(r.Context(), passKey{}, pass))
}
