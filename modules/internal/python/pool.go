package python

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Any number of tasks may be waiting for something, but not each with a process.
// Once mostWorkers exist, one that has not been called for dormantAfter makes room,
// and its task gets a new one if it calls again.
const (
	mostWorkers  = 32
	dormantAfter = 2 * time.Second
)

// mostSpares bounds the workers that wait for a task.
const mostSpares = 4

// A pool gives each task that calls a plugin a worker of its own. As in Ansible, what
// a plugin keeps lasts for the task's conditions, items and retries, and no longer.
//
// A fork costs as much as dozens of calls. So a worker that has called only stateless
// plugins, and is therefore as good as new, becomes a spare for the next call of any task.
type pool struct {
	// config is the ansible.cfg that applies, or "".
	config string
	// places has one entry for each worker.
	places chan struct{}
	// fatal holds the keys of the plugins whose import ended a parent. Only workers import those.
	fatal sync.Map

	mu      sync.Mutex
	parent  *parent
	workers map[*hosting.Host]*worker // a host runs one task at a time
	spares  []*worker
}

type worker struct {
	*process
	parent *parent
	// imports is the parent's count of them before the fork.
	imports int64
	// The pool's lock guards these. calls counts nested ones, as when a lookup reads a variable that holds a filter.
	calls    int
	lastCall time.Time
	// used is set by the first call of a plugin that may keep state.
	used bool
}

func (w *worker) retire() {
	w.end()
	w.parent.forget(w.process)
}

func newPool(config string) *pool {
	return &pool{config: config, places: make(chan struct{}, mostWorkers), workers: map[*hosting.Host]*worker{}}
}

// EndTask implements hosting.Visitor.
func (p *pool) EndTask(host *hosting.Host) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dismiss(host)
}

// Close implements hosting.Visitor.
func (p *pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for host := range p.workers {
		p.dismiss(host)
	}
	for _, w := range p.spares {
		w.retire()
	}
	p.spares = nil
	if p.parent != nil {
		// At the end of its input it reaps the workers, and exits.
		_ = p.parent.socket.CloseWrite()
		defer time.AfterFunc(time.Second, p.parent.abort).Stop()
		<-p.parent.exited
	}
}

// dismiss ends a host's worker, if it has one. It needs the lock.
func (p *pool) dismiss(host *hosting.Host) {
	if w := p.workers[host]; w != nil {
		p.remove(host, w)
		w.retire()
	}
}

// remove frees the place of w, and reports whether it still had one. It needs the lock.
func (p *pool) remove(host *hosting.Host, w *worker) bool {
	if p.workers[host] != w {
		return false
	}
	delete(p.workers, host)
	<-p.places
	return true
}

// exchange sends a request to the task's worker, answers its questions and returns its result.
func (p *pool) exchange(c *conversation, request *value.Map) (value.Value, error) {
	ctx, host := c.scope.Context(), hosting.Of(c.scope)
	w, err := p.take(ctx, host, request.Map("plugin"))
	if errors.Is(err, errReplaced) {
		w, err = p.take(ctx, host, request.Map("plugin"))
	}
	if err != nil {
		return nil, err
	}
	defer p.release(host, w)
	for message := request; ; {
		reply, err := w.ask(ctx, message)
		if err != nil {
			return nil, p.lose(ctx, host, w, err)
		}
		content, err := decode(reply.Dig("value"))
		switch {
		case reply.Has("ask"):
			message = outcome(c.answer(reply.String("ask"), content))
		case reply.Bool("undefined"):
			return nil, value.NewUndefined(reply.String("error")).Err()
		case reply.Has("error"):
			return nil, errors.New(reply.String("error"))
		default:
			return content, err
		}
	}
}

func outcome(v value.Value, err error) *value.Map {
	if err == nil {
		v, err = encode(v)
	}
	if err != nil {
		_, undefined := errors.AsType[*value.UndefinedError](err)
		return value.MapOf("error", err.Error(), "undefined", undefined)
	}
	return value.MapOf("value", v)
}

// lose gives up a worker that failed with err, and returns what to report.
func (p *pool) lose(ctx context.Context, host *hosting.Host, w *worker, err error) error {
	p.mu.Lock()
	removed := p.remove(host, w)
	p.mu.Unlock()
	switch {
	case !removed: // a nested call lost it first
	case errors.Is(err, errEnded):
		return fmt.Errorf("%w (%s)", err, w.parent.reap(ctx, w.process))
	default:
		w.parent.forget(w.process)
	}
	return err
}

// take returns the host's worker for a call of a plugin. It must be passed to release.
func (p *pool) take(ctx context.Context, host *hosting.Host, called *value.Map) (*worker, error) {
	from, stateless, err := p.warmParent(ctx, host, called)
	if err != nil {
		return nil, err
	}
	if w := p.resume(host, stateless); w != nil {
		return w, nil
	}
	if err := p.awaitPlace(ctx, host); err != nil {
		return nil, err
	}
	w := p.takeSpare(from)
	if w == nil {
		w = &worker{parent: from, imports: from.imports.Load()}
		if w.process, err = from.fork(ctx); err != nil {
			<-p.places
			return nil, err
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workers[host], w.calls, w.used = w, 1, !stateless
	return w, nil
}

// takeSpare returns a worker that is like a new fork of from, or nil.
func (p *pool) takeSpare(from *parent) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.spares) > 0 {
		last := len(p.spares) - 1
		w := p.spares[last]
		p.spares = slices.Delete(p.spares, last, last+1)
		if w.parent == from && w.imports == from.imports.Load() && w.listens() {
			return w
		}
		w.retire()
	}
	return nil
}

func (p *pool) resume(host *hosting.Host, stateless bool) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.workers[host]
	if w != nil {
		w.calls, w.used = w.calls+1, w.used || !stateless
	}
	return w
}

func (p *pool) release(host *hosting.Host, w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.calls, w.lastCall = w.calls-1, time.Now()
	if w.calls == 0 && !w.used && len(p.spares) < mostSpares && p.remove(host, w) {
		p.spares = append(p.spares, w)
	}
}

// warmParent returns a parent that has imported a plugin, unless that is fatal to it.
func (p *pool) warmParent(ctx context.Context, host *hosting.Host, called *value.Map) (from *parent, stateless bool, err error) {
	from, err = p.liveParent()
	if err != nil {
		return nil, false, err
	}
	key := value.Repr(called)
	if known, _ := from.imported.Load(key); known == true {
		return from, true, nil
	}
	host.MayWrite()
	if _, fatal := p.fatal.Load(key); fatal {
		return from, false, nil
	}
	if stateless, err = from.load(ctx, key, called); err == nil || errors.Is(err, errReplaced) || ctx.Err() != nil {
		return from, stateless, err
	}
	p.fatal.Store(key, true)
	return nil, false, fmt.Errorf("importing it: %w", err)
}

func (p *pool) liveParent() (_ *parent, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.parent == nil || !p.parent.alive() {
		p.parent, err = startParent(p.config)
	}
	return p.parent, err
}

func (p *pool) awaitPlace(ctx context.Context, host *hosting.Host) error {
	select {
	case p.places <- struct{}{}:
		return nil
	default:
	}
	defer host.Idle()()
	for {
		p.dismissDormant()
		select {
		case p.places <- struct{}{}:
			return nil
		case <-time.After(dormantAfter / 4):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// dismissDormant ends the worker that has gone longest without a call, if that is long enough.
func (p *pool) dismissDormant() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var dormant *hosting.Host
	oldest := time.Now().Add(-dormantAfter)
	for host, w := range p.workers {
		if w.calls == 0 && w.lastCall.Before(oldest) {
			dormant, oldest = host, w.lastCall
		}
	}
	p.dismiss(dormant)
}
