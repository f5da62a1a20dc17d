package filters

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var urlFilters = []plugin.Filter{
	{Name: "urlencode", Doc: "Quotes text for a URL's path, or makes a query of a dict or of pairs.", Apply: urlEncode},
	{
		Name: "urldecode", Doc: "Undoes the quoting of a URL's query.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			var r reader
			text := percentEscape().ReplaceAllStringFunc(strings.ReplaceAll(r.text(input, theInput), "+", " "), func(escape string) string {
				octet, _ := hex.DecodeString(escape[1:])
				return string(octet)
			})
			return string([]rune(text)), r.err
		},
	},
	{
		Name: "urlsplit", Doc: "Splits a URL into a dict of its parts, or gives the one that `query` names.",
		Signature: takes(optional("query", ""), optional("alias", "urlsplit")), Apply: urlSplit,
	},
}

var urlTests = []plugin.Test{
	{
		Name: "uri", Doc: "The input is a URI, with one of `schemes` if they are given.", Signature: takes(optional("schemes", nil)),
		Apply: uriTest(func(uri) bool { return true }),
	},
	{
		Name: "url", Doc: "The input is a URL with a host, and one of `schemes` if they are given.", Signature: takes(optional("schemes", nil)),
		Apply: uriTest(func(u uri) bool { return u.netloc != "" || u.scheme == "file" }),
	},
	{Name: "urn", Doc: "The input is a URN.", Apply: uriTest(func(u uri) bool { return u.scheme == "urn" })},
}

var percentEscape = lazyRegexp(`%[0-9a-fA-F]{2}`)

func urlEncode(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if isText(input) || !isIterable(input) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(asText(input))), nil
	}
	var r reader
	pairs := r.items(input)
	if isMapping(input) {
		pairs = pairsOf(r.dict(input, theInput))
	}
	fields, size := make([]string, len(pairs)), 0
	for i, item := range pairs {
		pair := r.comparable(r.items(item))
		if len(pair) != 2 {
			return nil, cmp.Or(r.err, errors.New("each item must be a pair"))
		}
		fields[i] = url.QueryEscape(asText(pair[0])) + "=" + url.QueryEscape(asText(pair[1]))
		size += len(fields[i])
		r.fits(size, 0, 0)
	}
	return strings.Join(fields, "&"), r.err
}

// A uri is split as Python splits one: unlike net/url, it decodes nothing and refuses little.
type uri struct{ scheme, netloc, path, query, fragment string }

var uriSyntax = lazyRegexp(`(?s)^[\x00- ]*(?:([a-zA-Z][a-zA-Z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)

func parseURI(text string) (uri, error) {
	g := uriSyntax().FindStringSubmatch(strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(text))
	u := uri{strings.ToLower(g[1]), g[2], g[3], g[4], g[5]}
	if strings.ContainsAny(u.netloc, "[]") {
		inside, opened := strings.CutPrefix(u.netloc[strings.LastIndexByte(u.netloc, '@')+1:], "[")
		inside, after, closed := strings.Cut(inside, "]")
		enclosed := opened && closed && (after == "" || after[0] == ':')
		if address, err := netip.ParseAddr(inside); !enclosed || !strings.HasPrefix(inside, "v") && (err != nil || !address.Is6()) {
			return u, errors.New("the URL's brackets must hold an IPv6 address")
		}
	}
	return u, nil
}

func urlSplit(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	u, err := parseURI(r.text(input, theInput))
	r.check(err)
	parts := value.MapOf("fragment", u.fragment, "hostname", nil, "netloc", u.netloc, "password", nil, "path", u.path,
		"port", nil, "query", u.query, "scheme", u.scheme, "username", nil)
	at := strings.LastIndexByte(u.netloc, '@')
	if at >= 0 {
		name, password, hasPassword := strings.Cut(u.netloc[:at], ":")
		if parts.Set("username", name); hasPassword {
			parts.Set("password", password)
		}
	}
	host, port := splitHost(u.netloc[at+1:])
	if host != "" {
		parts.Set("hostname", host)
	}
	if number, err := strconv.ParseUint(port, 10, 16); err == nil {
		parts.Set("port", int(number))
	} else if port != "" {
		r.check(errors.New("the URL's port must be a number from 0 to 65535"))
	}
	if !value.Truth(args.Values[0]) {
		return parts, r.err
	}
	part, ok := parts.Lookup(args.Values[0])
	if !ok {
		r.check(fmt.Errorf("unknown URL component: use one of %s", value.Repr(value.NewList(parts.Keys()...))))
	}
	return part, r.err
}

func splitHost(hostAndPort string) (host, port string) {
	host, port, _ = strings.Cut(hostAndPort, ":")
	if _, inside, bracketed := strings.Cut(hostAndPort, "["); bracketed {
		host, port, _ = strings.Cut(inside, "]")
		_, port, _ = strings.Cut(port, ":")
	}
	name, _, _ := strings.Cut(host, "%") // a zone keeps its case
	return strings.ToLower(name) + host[len(name):], port
}

func uriTest(holds func(uri) bool) testFunc {
	return func(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		text, ok := value.AsString(input)
		u, err := parseURI(text)
		if ok = (ok || !value.Truth(input)) && err == nil && holds(u); ok && len(args.Values) > 0 && value.Truth(args.Values[0]) {
			return py.Contains(args.Values[0], u.scheme)
		}
		return ok, nil
	}
}
