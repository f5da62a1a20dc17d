package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// PageSize is how many objects are listed at once.
	PageSize    = "500"
	pageTimeout = 2 * time.Minute
	// A watch is renewed after between one and two watchTimeouts.
	watchTimeout = 5 * time.Minute

	// catchUp lets a resumed watch deliver what it missed, or say that it cannot.
	catchUp = 100 * time.Millisecond

	shortestRetry = 100 * time.Millisecond
	longestRetry  = 5 * time.Second
	// longestRefusal keeps an operator that never had the right out of the audit log.
	longestRefusal = 2 * time.Minute
)

var (
	errUnordered = errors.New("its resource versions are not numbers, so it cannot be cached")
	errCutShort  = errors.New("the watch ended as soon as it began")
)

// follow lists and watches until ctx ends.
func (s *Store) follow(ctx context.Context, path string) {
	settle := sync.OnceFunc(func() { close(s.settled) })
	var failingSince, reportedAt time.Time
	var reported int
	for mustList := true; ctx.Err() == nil; {
		var err error
		if mustList || s.resumeAt() == 0 {
			err = s.list(ctx, path)
			mustList = err != nil
		}
		if err == nil {
			settle()
			watching := time.Now()
			if err = s.watch(ctx, path); time.Since(watching) > longestRetry && s.Live() {
				failingSince = time.Time{}
			} else if err == nil {
				err = errCutShort
			}
		}
		s.liveFrom.Store(nil)
		code := plugin.StatusCode(err)
		s.refused.Store(code == http.StatusForbidden)
		settle()
		s.tidy()
		mustList = mustList || code == http.StatusNotFound || outOfReach(err)

		if err == nil || ctx.Err() != nil {
			continue
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		if !outOfReach(err) && (code != reported || time.Since(reportedAt) > longestRefusal) {
			reported, reportedAt = code, time.Now()
			s.OnFailure(err)
		}
		_ = wire.Pause(ctx, retryAfter(err, time.Since(failingSince))) // the loop checks ctx
	}
}

// outOfReach reports that the server cannot go on from the version asked for:
// it is too old, or, after etcd was restored, too new.
func outOfReach(err error) bool {
	refusal, ok := errors.AsType[*plugin.APIError](err)
	return ok && (refusal.Code == http.StatusGone || bytes.Contains(refusal.Body, []byte("ResourceVersionTooLarge")))
}

// retryAfter grows with the age of the trouble, so that a short outage is soon
// over and a lasting one is quiet.
func retryAfter(err error, failing time.Duration) time.Duration {
	switch code := plugin.StatusCode(err); {
	case code == http.StatusForbidden, code == http.StatusNotFound, code == http.StatusMethodNotAllowed, errors.Is(err, errUnordered):
		return min(max(failing/4, time.Second), longestRefusal)
	case code == http.StatusTooManyRequests:
		return min(max(failing/2, time.Second), longestRetry)
	}
	return min(max(failing/2, shortestRetry), longestRetry)
}

func (s *Store) resumeAt() uint64 {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.position
}

func (s *Store) query(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	if s.Selector != "" {
		query.Set("labelSelector", s.Selector)
	}
	if s.Fields != "" {
		query.Set("fieldSelector", s.Fields)
	}
	return query
}

// list brings the store up to date, and reports what changed as events.
func (s *Store) list(ctx context.Context, path string) error {
	s.mu.Lock()
	s.listing++
	s.mu.Unlock()
	s.filling.Store(true)
	defer s.filling.Store(false)
	for query := s.query("limit", PageSize); ; {
		page, err := s.listPage(ctx, path, query)
		if err != nil {
			return err
		}
		if page.Continue != "" {
			query.Set("continue", page.Continue)
			continue
		}
		if page.Version == 0 {
			return errUnordered
		}
		if page.Version < s.resumeAt() {
			s.rewind()
			return s.list(ctx, path)
		}
		s.sweep(page.Version)
		s.synced.Store(true)
		s.liveFrom.Store(new(time.Now()))
		return nil
	}
}

func (s *Store) listPage(ctx context.Context, path string, query url.Values) (Page, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := s.API.Open(ctx, path, query)
	if err != nil {
		return Page{}, err
	}
	defer func() { _ = body.Close() }()
	return ReadPage(body, func(o *Object) {
		if o.Version != 0 {
			s.apply(o, false, true)
		}
	})
}

// A Page is the metadata of one part of a list.
type Page struct {
	Version  uint64
	Continue string
}

// ReadPage passes each item of a list to visit as it arrives. The JSON is borrowed.
func ReadPage(body io.Reader, visit func(*Object)) (page Page, err error) {
	stream := rawjson.NewStream(body)
	readItem := func() error {
		item, err := stream.Next()
		if err == nil {
			visit(Inspect(item))
		}
		return err
	}
	err = stream.Each(func() error {
		quoted, err := stream.Next()
		if err != nil {
			return err
		}
		name := rawjson.String(quoted)
		if name == "items" {
			return stream.Each(readItem)
		}
		member, err := stream.Next()
		if name == "metadata" {
			page.Version, _ = strconv.ParseUint(rawjson.String(member, "resourceVersion"), 10, 64)
			page.Continue = rawjson.String(member, "continue")
		}
		return err
	})
	if err != nil {
		return page, fmt.Errorf("reading a list from the API server: %w", err)
	}
	return page, nil
}

// sweep deletes what the list at a version did not have.
func (s *Store) sweep(version uint64) {
	var gone []*Object
	s.mu.Lock()
	for key, e := range s.entries {
		if e.listing != s.listing && e.newest.version <= version {
			o := Inspect(e.newest.body)
			o.Key, o.Version = key, max(version, e.newest.version+1)
			gone = append(gone, o)
		}
	}
	s.position = version
	s.mu.Unlock()
	for _, o := range gone {
		s.apply(o, true, true)
	}
}

// rewind makes every version look ancient, for a server whose own went backwards.
func (s *Store) rewind() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.position = 0
	for key, e := range s.entries {
		e.reported.version, e.newest.version = 1, 1
		s.entries[key] = e
	}
	for _, views := range s.views {
		for _, v := range views {
			v.complete, v.asOf = false, 0
		}
	}
}

// watch applies events until the server or ctx ends the stream.
func (s *Store) watch(ctx context.Context, path string) error {
	lifetime := watchTimeout + rand.N(watchTimeout)
	ctx, cancel := context.WithTimeout(ctx, lifetime+time.Minute)
	defer cancel()
	body, err := s.API.Open(ctx, path, s.query("watch", "true", "allowWatchBookmarks", "true",
		"resourceVersion", strconv.FormatUint(s.resumeAt(), 10), "timeoutSeconds", strconv.Itoa(int(lifetime.Seconds()))))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	s.refused.Store(false)
	s.liveFrom.CompareAndSwap(nil, new(time.Now().Add(catchUp)))
	for stream := rawjson.NewStream(body); ; {
		event, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the watch broke: %w", err)
		}
		if err := s.receive(rawjson.String(event, "type"), rawjson.Dig(event, "object")); err != nil {
			return err
		}
	}
}

func (s *Store) receive(eventType string, object []byte) error {
	if eventType == "ERROR" {
		code, _ := strconv.Atoi(rawjson.String(object, "code"))
		return wire.StatusError(code, bytes.Clone(object))
	}
	switch o := Inspect(object); {
	case o.Version == 0:
		return errUnordered
	case eventType == "BOOKMARK":
		s.mu.Lock()
		s.position = max(s.position, o.Version)
		s.mu.Unlock()
	default:
		s.apply(o, eventType == "DELETED", false)
	}
	return nil
}
