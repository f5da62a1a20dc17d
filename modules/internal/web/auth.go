package web

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
)

// A login is a user name and password for one server.
type login struct {
	server, user, password string
	// upFront sends them before the server asks.
	upFront bool
}

// login finds the credentials for target in the arguments, in target itself,
// from which it removes them, or in .netrc.
func (c Client) login(target *url.URL) login {
	found := login{server: target.Host, user: c.Args.String("url_username"), password: c.Args.String("url_password"), upFront: c.Args.Bool("force_basic_auth")}
	if found.user == "" && target.User != nil {
		found.user = target.User.Username()
		found.password, _ = target.User.Password()
	}
	target.User = nil
	if found.user == "" && c.Args.Bool("use_netrc") {
		// Most machines have no such file.
		netrc, _ := os.ReadFile(cmp.Or(program.Getenv(c.Env, "NETRC"), expand.User("~/.netrc")))
		found.user, found.password = netrcLogin(string(netrc), target.Hostname())
		found.upFront = true
	}
	if found.user != "" {
		c.Scope.Host().AddSecret(found.password)
		c.Scope.Host().AddSecret(found.user + ":" + found.password)
	}
	return found
}

func netrcLogin(netrc, host string) (user, password string) {
	applies := false
	for words := strings.Fields(netrc); len(words) > 1; words = words[1:] {
		switch keyword := words[0]; {
		case (keyword == "machine" || keyword == "default") && applies:
			return user, password
		case keyword == "machine" || keyword == "default":
			applies = keyword == "default" || words[1] == host
		case keyword == "login" && applies:
			words = words[1:]
			user = words[0]
		case keyword == "password" && applies:
			words = words[1:]
			password = words[0]
		}
	}
	return user, password
}

// An authenticator gives a login to its own server, and to none that a redirect names.
type authenticator struct {
	next  http.RoundTripper
	login login
}

func (a *authenticator) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case a.login.user == "" || request.URL.Host != a.login.server:
		return a.next.RoundTrip(request)
	case a.login.upFront:
		return a.send(request, a.login.basic())
	}
	response, err := a.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	for _, challenge := range response.Header.Values("Www-Authenticate") {
		if authorization := a.login.answer(challenge, request); authorization != "" {
			_ = response.Body.Close()
			return a.send(request, authorization)
		}
	}
	return response, nil
}

func (a *authenticator) send(request *http.Request, authorization string) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", authorization)
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return a.next.RoundTrip(request)
}

func (l login) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user+":"+l.password))
}

var challengeParameter = regexp.MustCompile(`(\w+)=(?:"([^"]*)"|([^\s,]*))`)

// answer returns the Authorization for a Basic or Digest challenge, or "".
func (l login) answer(challenge string, request *http.Request) string {
	scheme, rest, _ := strings.Cut(challenge, " ")
	if strings.EqualFold(scheme, "Basic") {
		return l.basic()
	}
	asked := map[string]string{"algorithm": "MD5"}
	for _, match := range challengeParameter.FindAllStringSubmatch(rest, -1) {
		asked[strings.ToLower(match[1])] = match[2] + match[3]
	}
	newHash := map[string]func() hash.Hash{"MD5": md5.New, "SHA-256": sha256.New}[strings.ToUpper(asked["algorithm"])]
	if !strings.EqualFold(scheme, "Digest") || newHash == nil {
		return ""
	}
	digest := func(parts ...string) string {
		sum := newHash()
		sum.Write([]byte(strings.Join(parts, ":")))
		return hex.EncodeToString(sum.Sum(nil))
	}
	uri, nonce := request.URL.RequestURI(), asked["nonce"]
	fields := fmt.Sprintf("username=%q, realm=%q, nonce=%q, uri=%q, algorithm=%s", l.user, asked["realm"], nonce, uri, asked["algorithm"])
	if opaque, ok := asked["opaque"]; ok {
		fields += fmt.Sprintf(", opaque=%q", opaque)
	}
	if asked["qop"] != "" {
		own := rand.Text()
		fields += fmt.Sprintf(", qop=auth, nc=00000001, cnonce=%q", own)
		nonce += ":00000001:" + own + ":auth"
	}
	return fmt.Sprintf("Digest %s, response=%q", fields, digest(digest(l.user, asked["realm"], l.password), nonce, digest(request.Method, uri)))
}
