// Package wire sends JSON requests to a Kubernetes API server, and tries again
// when that is safe.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/metrics"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// defaultTimeout outlasts the slowest admission webhook that Kubernetes allows.
	defaultTimeout = 35 * time.Second
	firstPause     = 100 * time.Millisecond
	longestPause   = 10 * time.Second
	// A server that asks for patience gets more of it than one that fails.
	attemptsWhenFailing, attemptsWhenBusy = 5, 10
)

// A Client talks to one API server. It has no rate limit of its own: the
// server's priority and fairness does that job better.
type Client struct {
	base      url.URL
	transport http.RoundTripper
	timeout   time.Duration
	// problem, unless it is nil, is the answer to every request.
	problem error
	// standIn, unless it is nil, answers Do in the server's place.
	standIn Answer
}

// An Answer does what a request asks, as Client.Do does.
type Answer func(context.Context, Request) (Reply, error)

// New returns a client, without making a request.
func New(config *rest.Config) (*Client, error) {
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, fmt.Errorf("the API server's address is invalid: %w", err)
	}
	base.Path = strings.TrimSuffix(base.Path, "/")
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("the credentials for %s cannot be used: %w", base.Redacted(), err)
	}
	transport := client.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	return &Client{base: *base, transport: transport, timeout: cmp.Or(config.Timeout, defaultTimeout)}, nil
}

// Unavailable returns a client whose every request fails with problem.
func Unavailable(problem error) *Client { return &Client{problem: problem} }

// StandIn returns a client whose requests go to answer. It cannot watch.
func StandIn(answer Answer) *Client {
	return &Client{standIn: answer, problem: errors.New("this cluster cannot be watched")}
}

// Close drops the idle connections.
func (c *Client) Close() { closeIdle(c.transport) }

// closeIdle is utilnet.CloseIdleConnectionsFor without its complaint in the log
// about a wrapper that it cannot see through.
func closeIdle(transport http.RoundTripper) {
	switch transport := transport.(type) {
	case interface{ CloseIdleConnections() }:
		transport.CloseIdleConnections()
	case utilnet.RoundTripperWrapper:
		closeIdle(transport.WrappedRoundTripper())
	}
}

// A Request is one call of the API.
type Request struct {
	// Method defaults to GET, and ContentType to JSON.
	Method, Path string
	Query        url.Values
	ContentType  string
	Body         []byte
	// Accept replaces JSON. With IfNoneMatch, an unchanged answer is a refusal with code 304.
	Accept, IfNoneMatch string
	// Unrepeatable says that doing it twice differs from doing it once, so it is
	// sent again only when the server has certainly not acted.
	Unrepeatable bool
	// Read, unless it is nil, takes each attempt's answer as it arrives, and the
	// Reply has no Body. It must pass on the errors of body.
	Read func(body io.Reader) error
}

// A Reply is the answer to a Request.
type Reply struct {
	Body     []byte
	Warnings []string
	ETag     string
	// Repeated says that an earlier attempt may have taken effect. It is set
	// beside an error too.
	Repeated bool
}

// URL returns the address of a path on the server.
func (c *Client) URL(path string, query url.Values) *url.URL {
	address := c.base
	address.Path += path
	address.RawQuery = query.Encode()
	return &address
}

// Do sends a request and reads the whole answer. A refusal is a *hosting.APIError.
func (c *Client) Do(ctx context.Context, request Request) (Reply, error) {
	if c.standIn != nil {
		reply, err := c.standIn(ctx, request)
		if err == nil && request.Read != nil {
			err = request.Read(bytes.NewReader(reply.Body))
		}
		return reply, err
	}
	var reply Reply
	for attempt := 1; ; attempt++ {
		header, err := c.attempt(ctx, request, &reply)
		if err == nil {
			return reply, nil
		}
		if ctx.Err() != nil {
			return reply, context.Cause(ctx)
		}
		transient, mayHaveActed := classify(err)
		attempts, pause := attemptsWhenFailing, firstPause<<(attempt-1)
		if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil && seconds >= 0 {
			attempts, pause = attemptsWhenBusy, time.Duration(min(seconds, 60))*time.Second
		} else {
			pause = min(pause, longestPause)
		}
		if !transient || mayHaveActed && request.Unrepeatable || attempt >= attempts {
			return reply, err
		}
		reply.Repeated = reply.Repeated || mayHaveActed
		if err := Pause(ctx, pause); err != nil {
			return reply, err
		}
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// largestBuffer is the largest that is used again. A larger one goes with its reply.
const largestBuffer = 128 << 10

func (c *Client) attempt(ctx context.Context, request Request, reply *Reply) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	response, err := c.send(ctx, request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply.Warnings, reply.ETag = warnings(response.Header), response.Header.Get("Etag")
	if response.StatusCode >= http.StatusMultipleChoices {
		return response.Header, refusalOf(response)
	}
	if request.Read != nil {
		return nil, request.Read(answerReader{c, response.Body})
	}
	buffer, _ := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(response.Body, int64(limit.HTTPBody.Max())+1)); err != nil {
		return nil, c.unreachable(err)
	}
	if err := limit.HTTPBody.Check(buffer.Len()); err != nil {
		return nil, err
	}
	if reply.Body = buffer.Bytes(); buffer.Cap() <= largestBuffer {
		reply.Body = bytes.Clone(reply.Body)
		buffers.Put(buffer)
	}
	return nil, nil
}

// An answerReader words a broken connection so that the request is tried again.
type answerReader struct {
	client *Client
	body   io.Reader
}

func (a answerReader) Read(p []byte) (int, error) {
	n, err := a.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = a.client.unreachable(err)
	}
	return n, err
}

// Open sends a GET once, and returns its answer as it arrives. Only ctx limits its time.
func (c *Client) Open(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	response, err := c.send(ctx, Request{Path: path, Query: query})
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		return nil, refusalOf(response)
	}
	return response.Body, nil
}

// acceptJSON also takes anything else, because logs are plain text.
var acceptJSON = []string{"application/json, */*"}

// send counts the request in rest_client_requests_total, as client-go would.
func (c *Client) send(ctx context.Context, request Request) (*http.Response, error) {
	if c.problem != nil {
		return nil, c.problem
	}
	var body io.Reader
	if request.Body != nil {
		body = bytes.NewReader(request.Body)
	}
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, "", body)
	if err != nil {
		return nil, err
	}
	outgoing.URL = c.URL(request.Path, request.Query)
	outgoing.Header["Accept"] = acceptJSON
	if request.Accept != "" {
		outgoing.Header.Set("Accept", request.Accept)
	}
	if request.IfNoneMatch != "" {
		outgoing.Header.Set("If-None-Match", request.IfNoneMatch)
	}
	if body != nil {
		outgoing.Header.Set("Content-Type", cmp.Or(request.ContentType, "application/json"))
	}
	response, err := c.transport.RoundTrip(outgoing)
	if err != nil {
		metrics.RequestResult.Increment(ctx, "<error>", outgoing.Method, c.base.Host)
		return nil, c.unreachable(err)
	}
	metrics.RequestResult.Increment(ctx, strconv.Itoa(response.StatusCode), outgoing.Method, c.base.Host)
	return response, nil
}

func warnings(header http.Header) []string {
	parsed, _ := utilnet.ParseWarningHeaders(header["Warning"]) // a malformed warning is not worth a failure
	var texts []string
	for _, warning := range parsed {
		texts = append(texts, warning.Text)
	}
	return texts
}

// Pause waits a little longer than d, so that callers spread out, or until ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d + rand.N(d/4+1)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// GroupPath returns the path under which an API version is served.
func GroupPath(apiVersion string) string {
	if strings.Contains(apiVersion, "/") {
		return "/apis/" + apiVersion
	}
	return "/api/" + apiVersion
}

// Path returns the path of an object, or of its collection when ref has no name.
// It refuses a name that would lead to some other path.
func Path(ref plugin.Ref, subresource string) (string, error) {
	for _, segment := range [...]string{ref.Namespace, ref.Name} {
		if problems := rest.IsValidPathSegmentName(segment); len(problems) > 0 {
			return "", Refusal(http.StatusBadRequest, "BadRequest", fmt.Sprintf("the name %q %s", segment, problems[0]))
		}
	}
	if ref.Name != "" && ref.Namespace == "" && ref.Kind.Namespaced {
		return "", errors.New(ref.String() + " needs a namespace")
	}
	path := GroupPath(ref.Kind.APIVersion())
	if ref.Namespace != "" && ref.Kind.Namespaced {
		path += "/namespaces/" + ref.Namespace
	}
	path += "/" + ref.Kind.Plural
	for _, segment := range [...]string{ref.Name, subresource} {
		if segment != "" {
			path += "/" + segment
		}
	}
	return path, nil
}
