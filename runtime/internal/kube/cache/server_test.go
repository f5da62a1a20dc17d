package cache_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

var widgets = &plugin.Kind{Group: "example.com", Version: "v1", Kind: "Widget", Plural: "widgets"}

// A script plays the API server to one store, a request at a time, on a fake clock.
type script struct {
	*testing.T
	store    *cache.Store
	requests chan *http.Request
	answers  chan *http.Response
	// request awaits its answer, and stream is the open watch.
	request *http.Request
	stream  *io.PipeWriter

	mu     sync.Mutex
	events []string
}

func play(t *testing.T, scene func(*script)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &script{T: t, requests: make(chan *http.Request), answers: make(chan *http.Response)}
		api, err := wire.New(&rest.Config{Host: "http://scripted.invalid", Transport: s})
		if err != nil {
			t.Fatal(err)
		}
		var running sync.WaitGroup
		t.Cleanup(running.Wait)
		s.store, err = cache.Start(t.Context(), &running, cache.Config{
			API: api, Kind: widgets, OnEvent: s.note, OnFailure: func(error) {},
			Keep: func(o *cache.Object) bool { return o.Name != "stranger" },
		})
		if err != nil {
			t.Fatal(err)
		}
		scene(s)
	})
}

func (s *script) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case s.requests <- request:
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	select {
	case answer := <-s.answers:
		if answer == nil {
			return nil, io.ErrUnexpectedEOF
		}
		return answer, nil
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

func (s *script) note(event cache.Event) {
	text := event.Object.Name + "=" + rawjson.String(event.Object.JSON, "spec")
	if event.Deleted {
		text = event.Object.Name + " deleted"
	} else if event.Revised {
		text += " revised"
	}
	if event.Writer != nil {
		text += fmt.Sprint(" by ", event.Writer)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, text)
}

func (s *script) equal(what string, got, want any) {
	s.Helper()
	if got != want {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// expectEvents checks the events since it was last called.
func (s *script) expectEvents(want string) {
	s.Helper()
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.equal("events", strings.Join(s.events, ", "), want)
	s.events = nil
}

// expectSpec checks what a read gets. "" is no answer.
func (s *script) expectSpec(name, want string) {
	s.Helper()
	s.equal("a read of "+name, rawjson.String(s.store.Get(cache.Key{Name: name}), "spec"), want)
}

// expect waits for the next request, which is "list", "page TOKEN", "whole list", "probe" or "watch VERSION".
func (s *script) expect(want string) *script {
	s.Helper()
	s.request = <-s.requests
	got := "list"
	switch query := s.request.URL.Query(); {
	case query.Has("watch"):
		got = "watch " + query.Get("resourceVersion")
	case query.Has("continue"):
		got = "page " + query.Get("continue")
	case query.Get("limit") == "1":
		got = "probe"
	case !query.Has("limit"):
		got = "whole list"
	}
	if got != want {
		s.Fatalf("request: got %s, want %s", got, want)
	}
	return s
}

func (s *script) answer(response *http.Response) {
	s.answers <- response
	synctest.Wait()
}

func (s *script) page(version, next string, items ...string) {
	body := fmt.Sprintf(`{"items":[%s],"metadata":{"continue":%q,"resourceVersion":%q}}`, strings.Join(items, ","), next, version)
	s.answer(&http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))})
}

func (s *script) refuse(code int, retryAfter string) {
	s.answer(&http.Response{StatusCode: code, Header: http.Header{"Retry-After": {retryAfter}}, Body: http.NoBody})
}

func (s *script) hangUp() { s.answer(nil) }

// open accepts a watch, and returns how long it is to last.
func (s *script) open() time.Duration {
	body, stream := io.Pipe()
	context.AfterFunc(s.request.Context(), func() { _ = stream.CloseWithError(context.Canceled) })
	s.stream = stream
	s.answer(&http.Response{StatusCode: http.StatusOK, Body: body})
	seconds, _ := strconv.Atoi(s.request.URL.Query().Get("timeoutSeconds"))
	return time.Duration(seconds) * time.Second
}

// sync answers a list, and the watch that follows it.
func (s *script) sync(version string, items ...string) time.Duration {
	s.Helper()
	s.expect("list").page(version, "", items...)
	if version == "" {
		version = "0"
	}
	return s.expect("watch " + version).open()
}

func (s *script) send(eventType, object string) {
	_, _ = fmt.Fprintf(s.stream, `{"type":%q,"object":%s}`, eventType, object)
	synctest.Wait()
}

// end ends the watch: in good order, if cause is nil.
func (s *script) end(cause error) {
	_ = s.stream.CloseWithError(cause)
	synctest.Wait()
}

func widget(name, version, spec string) string {
	return fmt.Sprintf(`{"kind":"Widget","metadata":{"name":%q,"resourceVersion":%q,"uid":"u"},"spec":%q}`, name, version, spec)
}

func object(name, version, spec string) *cache.Object {
	return cache.Inspect([]byte(widget(name, version, spec)))
}

// learn is a run's read from the server.
func (s *script) learn(name, version, spec string) {
	s.store.Learn(s.store.Ticket(), object(name, version, spec))
}

// subscribe returns the highest version that a subscriber to an object has been told of.
func (s *script) subscribe(name string) *uint64 {
	news := new(uint64)
	query := plugin.Query{Ref: plugin.Ref{Kind: widgets, Name: name}}
	if _, err := s.store.Subscribe(query, func(event cache.Event) { *news = max(*news, event.Object.Version) }); err != nil {
		s.Fatal(err)
	}
	return news
}
