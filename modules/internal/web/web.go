// Package web makes HTTP requests for uri, get_url, unarchive and the url lookup.
package web

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Args returns own, followed by the arguments that Client reads.
func Args(own ...plugin.Arg) []plugin.Arg {
	return append(own,
		plugin.Arg{Name: "headers", Type: plugin.Dict},
		plugin.Arg{Name: "unredirected_headers", Type: plugin.List, Elements: plugin.String},
		plugin.Arg{Name: "http_agent", Type: plugin.String, Default: defaultAgent},
		plugin.Arg{Name: "force", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "decompress", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "url_username", Aliases: []string{"user", "username"}, Type: plugin.String},
		plugin.Arg{Name: "url_password", Aliases: []string{"password"}, Type: plugin.String, Secret: true},
		plugin.Arg{Name: "force_basic_auth", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "use_netrc", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "use_proxy", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "unix_socket", Type: plugin.Path},
		plugin.Arg{Name: "validate_certs", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "ca_path", Type: plugin.Path},
		plugin.Arg{Name: "client_cert", Type: plugin.Path},
		plugin.Arg{Name: "client_key", Type: plugin.Path},
		plugin.Arg{Name: "ciphers", Unsupported: "Go chooses the cipher suites"},
		plugin.Arg{Name: "use_gssapi", Type: plugin.Bool},
	)
}

// FollowRedirects declares the argument that says which redirects are followed.
func FollowRedirects(fallback string) plugin.Arg {
	return plugin.Arg{Name: "follow_redirects", Type: plugin.String, Default: fallback, Choices: []value.Value{"all", "no", "none", "safe", "urllib2", "yes"}}
}

const (
	defaultAgent = "ansible-httpget"
	maxRedirects = 10
	redirectLoop = "The HTTP server returned a redirect error that would lead to an infinite loop.\nThe last 30x error message was:\n"
)

// A Client makes requests as one task's arguments direct.
type Client struct {
	Scope plugin.Scope
	// Args holds those of the function Args, a timeout in seconds for each step
	// of the exchange, and perhaps FollowRedirects.
	Args *value.Map
	// Env is the task's environment, which may name proxies and certificates.
	Env []string
}

// A Request is what differs between a Client's requests.
type Request struct {
	Method, URL string
	Body        string
	// ContentType is used unless the task's headers have one.
	ContentType string
	// Since asks for nothing unless it is newer.
	Since time.Time
}

// A Response is an answer of any status. Its Body fails past limit.HTTPBody.
// The run is idle until it is closed.
type Response struct {
	Status int
	// Message says how it went, in Ansible's words.
	Message string
	// URL is the request's, or if it was Redirected, where that led.
	URL        *url.URL
	Redirected bool
	Header     http.Header
	// Cookies maps the name of each to its text.
	Cookies *value.Map
	Body    io.Reader
	// Close must be called.
	Close func()
}

// Do sends a request, answers a demand for credentials, and follows redirects.
func (c Client) Do(ctx context.Context, request Request) (*Response, error) {
	host := hosting.Of(c.Scope)
	target, err := parseAddress(request.URL)
	switch {
	case err != nil:
		return nil, err
	case c.Args.Bool("use_gssapi"):
		return nil, errors.New("the argument 'use_gssapi' is not supported: there is no Kerberos here")
	case target.Scheme == "file":
		return openFile(target)
	}
	login := c.login(target)
	transport, err := c.transport()
	if err != nil {
		return nil, broken(Cause(err))
	}
	jar, _ := cookiejar.New(nil) // It cannot fail.
	noter := &cookieNoter{next: host.Transport(transport), cookies: value.NewMap(0)}
	client := &http.Client{Transport: &authenticator{next: noter, login: login}, Jar: jar, CheckRedirect: c.checkRedirect}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, target.String(), strings.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	if err := c.setHeaders(outgoing, request); err != nil {
		return nil, err
	}
	resume := host.Idle()
	answer, err := client.Do(outgoing)
	if err != nil {
		resume()
		return nil, cmp.Or(context.Cause(ctx), unanswered(err))
	}
	response := c.response(answer)
	response.Cookies = noter.cookies
	response.Close = sync.OnceFunc(func() {
		_ = answer.Body.Close()
		resume()
	})
	return response, nil
}

// Get is Do for a caller that only wants a body, to which any other answer is an error.
func (c Client) Get(ctx context.Context, address string) (*Response, error) {
	response, err := c.Do(ctx, Request{Method: http.MethodGet, URL: address})
	if err != nil {
		return nil, fmt.Errorf("%s : %w", address, err)
	}
	if response.Status >= http.StatusMultipleChoices {
		response.Close()
		return nil, fmt.Errorf("Received HTTP error for %s : %s", address, response.Message) //nolint:staticcheck // Ansible's words
	}
	return response, nil
}

func (c Client) setHeaders(outgoing *http.Request, request Request) error {
	header := outgoing.Header
	header.Set("User-Agent", cmp.Or(c.Args.String("http_agent"), defaultAgent))
	header.Set("Accept-Encoding", "identity")
	if request.ContentType != "" || request.Body != "" {
		header.Set("Content-Type", cmp.Or(request.ContentType, "application/x-www-form-urlencoded"))
	}
	if c.Args.Bool("force") {
		header.Set("Cache-Control", "no-cache")
	} else if !request.Since.IsZero() {
		header.Set("If-Modified-Since", request.Since.UTC().Format(http.TimeFormat))
	}
	for name, text := range c.Args.Map("headers").All() {
		if text == nil || strings.ContainsAny(value.Str(text), "\r\n") {
			return fmt.Errorf("Invalid header value for %s: give one line of text, as the trim filter does", value.Str(name)) //nolint:staticcheck // Ansible's words
		}
		header.Set(value.Str(name), value.Str(text))
	}
	outgoing.Host = cmp.Or(header.Get("Host"), outgoing.Host)
	if _, credentials, ok := strings.Cut(header.Get("Authorization"), " "); ok {
		c.Scope.Host().AddSecret(credentials)
	}
	return nil
}

func (c Client) checkRedirect(next *http.Request, via []*http.Request) error {
	method, status := via[len(via)-1].Method, next.Response.StatusCode
	follow := method == http.MethodGet || method == http.MethodHead
	switch c.Args.String("follow_redirects") {
	case "all", "yes":
		follow = true
	case "no", "none":
		follow = false
	case "urllib2":
		follow = follow || method == http.MethodPost && status <= http.StatusSeeOther
	}
	if follow && len(via) > maxRedirects {
		next.Response.Status = strings.Replace(next.Response.Status, " ", " "+redirectLoop, 1)
	}
	if !follow || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	if status == http.StatusMovedPermanently && method != http.MethodPost {
		next.Method = method
	}
	if via[0].Referer() == "" {
		next.Header.Del("Referer") // Go's own
	}
	for _, name := range c.Args.Strings("unredirected_headers") {
		next.Header.Del(name)
	}
	return nil
}

func (c Client) response(answer *http.Response) *Response {
	response := &Response{Status: answer.StatusCode, URL: answer.Request.URL, Redirected: answer.Request.Response != nil, Header: answer.Header}
	response.Message = "OK (" + cmp.Or(answer.Header.Get("Content-Length"), "unknown") + " bytes)"
	if answer.StatusCode >= http.StatusMultipleChoices {
		response.Message = "HTTP Error " + strings.Replace(answer.Status, " ", ": ", 1)
	}
	// Go takes these two out of the header.
	if answer.Close && answer.ProtoAtLeast(1, 1) {
		response.Header.Set("Connection", "close")
	}
	for _, encoding := range answer.TransferEncoding {
		response.Header.Add("Transfer-Encoding", encoding)
	}
	body := bufio.NewReader(answer.Body)
	response.Body = body
	if c.Args.Bool("decompress") && strings.EqualFold(answer.Header.Get("Content-Encoding"), "gzip") {
		if magic, _ := body.Peek(2); string(magic) == "\x1f\x8b" {
			if unzipped, err := gzip.NewReader(body); err == nil {
				response.Body = unzipped
			}
		}
	}
	response.Body = files.Bounded(response.Body, limit.HTTPBody)
	return response
}

func openFile(target *url.URL) (*Response, error) {
	file, err := files.At(target.Path)()
	if err != nil {
		return nil, notOpened(Cause(err))
	}
	size := "unknown"
	if info, err := os.Stat(target.Path); err == nil {
		size = strconv.FormatInt(info.Size(), 10)
	}
	return &Response{
		Status: http.StatusOK, Message: "OK (" + size + " bytes)", URL: target, Header: http.Header{},
		Body: files.Bounded(file, limit.HTTPBody), Close: func() { _ = file.Close() },
	}, nil
}
