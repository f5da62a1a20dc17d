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
	PageSize     = "500"
	pageTimeout  = 2 * time.Minute
	pageAttempts = 10
	// A watch is renewed after between one and two watchTimeouts.
	watchTimeout = 5 * time.Minute

	// catchUp lets a resumed watch deliver what it missed, or say that it cannot.
	catchUp = 100 * time.Millisecond

	shortestRetry = 100 * time.Millisecond
	longestRetry  = 5 * time.Second
	// longestRefusal keeps an operator that never had the right out of the audit log.
	longestRefusal = 2 * time.Minute
)

// These end a watch before its time.
var (
	errBroken     = errors.New("the watch broke")
	errClosed     = errors.New("the API server closed the watch")
	errCutShort   = errors.New("the watch ended as soon as it began")
	errRolledBack = errors.New("the API server's resource versions have gone backwards, as after a restore of etcd")
)

// follow lists and watches until ctx ends. It is what client-go calls a reflector.
func (s *Store) follow(ctx context.Context, path string) {
	endWarmUp := sync.OnceFunc(func() { close(s.warmedUp) })
	var failingSince, reportedAt time.Time
	var reported int
	for mustList, interrupted := true, false; ctx.Err() == nil; {
		var err error
		if mustList = mustList || s.resumeAt() == 0; mustList {
			if err = s.list(ctx, path, interrupted); err == nil {
				mustList, interrupted = false, false
			}
		}
		if err == nil {
			endWarmUp()
			var healthy bool
			if healthy, err = s.watch(ctx, path, interrupted); healthy {
				failingSince = time.Time{}
			}
		}
		code := plugin.StatusCode(err)
		s.liveFrom.Store(nil)
		s.refused.Store(code == http.StatusForbidden)
		endWarmUp()
		s.evict()
		if interrupted = err != nil; !interrupted || ctx.Err() != nil {
			continue
		}

		mustList = mustList || !mayResume(err)
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		repeated := code == reported && time.Since(reportedAt) <= longestRefusal
		if routine := code == http.StatusGone || errors.Is(err, errClosed); !routine && !repeated {
			reported, reportedAt = code, time.Now()
			s.OnFailure(err)
		}
		_ = wire.Pause(ctx, backoff(err, time.Since(failingSince))) // the loop checks ctx
	}
}

// mayResume reports whether a watch that failed with err can go on without a
// list. It can when a connection was cut or a request turned away, since the
// server is still the one that we knew. Anything else may hide a change that no
// event reports: a server closes the watches of a kind whose CRD has changed,
// and cannot be reached while etcd is restored.
func mayResume(err error) bool {
	switch plugin.StatusCode(err) {
	case http.StatusTooManyRequests, http.StatusForbidden, http.StatusMethodNotAllowed:
		return true
	}
	return errors.Is(err, errBroken)
}

// backoff is the pause that the server asked for, or else one that grows with
// the age of the trouble, so that a short outage is soon over and a lasting one is quiet.
func backoff(err error, failing time.Duration) time.Duration {
	if asked := wire.RetryAfter(err); asked > 0 {
		return asked
	}
	switch plugin.StatusCode(err) {
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed:
		return min(max(failing/4, time.Second), longestRefusal)
	case http.StatusTooManyRequests:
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
func (s *Store) list(ctx context.Context, path string, interrupted bool) error {
	defer s.listing.Store(false)
	s.beginList()
	for query := s.query("limit", PageSize); ; {
		page, err := s.listPage(ctx, path, query)
		switch {
		case plugin.StatusCode(err) == http.StatusGone && query.Has("continue"):
			// The pages came too slowly for their snapshot, and would again, so the list is asked for whole.
			query = s.query()
			s.beginList()
		case err != nil:
			return err
		case page.Continue != "":
			query.Set("continue", page.Continue)
		default:
			if interrupted {
				s.noteResync()
			}
			s.endList(page.Version)
			return nil
		}
	}
}

func (s *Store) noteResync() {
	if s.OnResync != nil {
		s.OnResync()
	}
	s.resyncs.Add(1)
}

// listPage tries a page again where giving up would waste the pages before it.
// An item that arrives twice is no news the second time.
func (s *Store) listPage(ctx context.Context, path string, query url.Values) (Page, error) {
	for attempt, started := 1, time.Now(); ; attempt++ {
		page, err := s.fetchPage(ctx, path, query, func(o *Object) { s.apply(o, false, true) })
		lasting := plugin.StatusCode(err) != 0 && !wire.IsTransient(err)
		if retry := err != nil && !lasting && query.Has("continue"); !retry || attempt == pageAttempts {
			return page, err
		}
		if err := wire.Pause(ctx, backoff(err, time.Since(started))); err != nil {
			return page, err
		}
	}
}

func (s *Store) fetchPage(ctx context.Context, path string, query url.Values, visit func(*Object)) (Page, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := s.API.Open(ctx, path, query)
	if err != nil {
		return Page{}, err
	}
	defer func() { _ = body.Close() }()
	return ReadPage(body, func(o *Object) error {
		visit(o)
		return nil
	})
}

// A Page is the metadata of one part of a list.
type Page struct {
	Version  uint64
	Continue string
}

// ReadPage passes each item of a list to visit as it arrives, until that fails. The JSON is borrowed.
func ReadPage(body io.Reader, visit func(*Object) error) (page Page, err error) {
	stream := rawjson.NewStream(body)
	readItem := func() error {
		item, err := stream.Next()
		if err == nil {
			err = visit(Inspect(item))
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

// watch applies events until the stream ends. The error is nil if it ran for as
// long as was asked, and healthy says that it worked for a good while.
//
// After a list without a version it starts from 0, for which a server first
// sends every object that exists. That covers the gap between the two.
func (s *Store) watch(ctx context.Context, path string, interrupted bool) (healthy bool, err error) {
	lifetime, asked := (watchTimeout + rand.N(watchTimeout)).Truncate(time.Second), time.Now()
	ctx, cancel := context.WithTimeout(ctx, lifetime+time.Minute)
	defer cancel()
	body, err := s.API.Open(ctx, path, s.query("watch", "true", "allowWatchBookmarks", "true",
		"resourceVersion", strconv.FormatUint(s.resumeAt(), 10), "timeoutSeconds", strconv.Itoa(int(lifetime.Seconds()))))
	if err != nil {
		return false, err
	}
	defer func() { _ = body.Close() }()
	if interrupted {
		if err := s.checkPosition(ctx, path); err != nil {
			return false, err
		}
	}
	s.refused.Store(false)
	s.liveFrom.CompareAndSwap(nil, new(time.Now().Add(catchUp)))

	opened := time.Now()
	err = s.receiveAll(body)
	healthy = time.Since(opened) > longestRetry
	switch {
	case err != nil, time.Since(asked) > lifetime-time.Second:
		return healthy, err
	case healthy:
		return true, errClosed
	}
	return false, errCutShort
}

// checkPosition makes sure that the server has reached the version that a watch
// resumes from. It accepts a watch from the future, and is silent until then.
func (s *Store) checkPosition(ctx context.Context, path string) error {
	page, err := s.fetchPage(ctx, path, s.query("limit", "1"), func(*Object) {})
	if err == nil && page.Version < s.resumeAt() {
		return errRolledBack
	}
	return err
}

func (s *Store) receiveAll(body io.Reader) error {
	for stream := rawjson.NewStream(body); ; {
		event, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %w", errBroken, err)
		}
		switch eventType, object := rawjson.String(event, "type"), rawjson.Dig(event, "object"); eventType {
		case "ERROR":
			code, _ := strconv.Atoi(rawjson.String(object, "code"))
			return wire.StatusError(code, bytes.Clone(object))
		case "BOOKMARK":
			s.mu.Lock()
			s.advance(Inspect(object).Version)
			s.mu.Unlock()
		default:
			s.apply(Inspect(object), eventType == "DELETED", false)
		}
	}
}
