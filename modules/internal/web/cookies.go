package web

import (
	"net/http"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A cookieNoter notes the cookies of every response as they were written, since a
// playbook sends them back. Go's jar would drop their quotes, and refuses some.
type cookieNoter struct {
	next    http.RoundTripper
	cookies *value.Map
}

func (n *cookieNoter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	for _, line := range response.Header.Values("Set-Cookie") {
		pair, attributes, _ := strings.Cut(line, ";")
		name, text, _ := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); hasExpired(attributes) {
			n.cookies = n.cookies.Without(name)
		} else if name != "" {
			n.cookies = n.cookies.With(strings.TrimSpace(text), name)
		}
	}
	return response, nil
}

func hasExpired(attributes string) bool {
	cookie, err := http.ParseSetCookie("name=;" + attributes)
	if err != nil || cookie.MaxAge > 0 {
		return false
	}
	return cookie.MaxAge < 0 || !cookie.Expires.IsZero() && cookie.Expires.Before(time.Now())
}
