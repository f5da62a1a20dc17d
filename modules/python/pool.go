package python

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A pool lends out workers, starting them as they are needed.
type pool struct {
	busy chan struct{} // one entry for each worker that is computing

	mu   sync.Mutex
	idle []*worker
}

// Even on one core, a hung plugin must leave a worker for the others.
func newPool() *pool { return &pool{busy: make(chan struct{}, min(runtime.GOMAXPROCS(0)+1, 4))} }

// Close ends the idle workers.
func (p *pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.idle {
		w.stop()
	}
	p.idle = nil
}

// exchange sends a request to a worker, answers its questions and returns its
// result. A worker that dies or is too slow is ended, and never used again.
func (p *pool) exchange(ctx context.Context, request *value.Map, answer func(question string, about value.Value) (value.Value, error)) (value.Value, error) {
	var w *worker
	for message := request; ; {
		reply, err := p.step(ctx, &w, message)
		if err != nil {
			if w != nil {
				w.stop()
			}
			return nil, err
		}
		content, err := decode(reply.Dig("value"))
		if reply.Has("ask") {
			message = outcome(answer(reply.String("ask"), content))
			continue
		}
		p.release(w)
		switch {
		case reply.Bool("undefined"):
			return nil, value.NewUndefined(reply.String("error")).Err()
		case reply.Has("error"):
			return nil, errors.New(reply.String("error"))
		}
		return content, err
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

// step has *w, or a worker that it takes, reply to one message. A worker counts as
// busy only meanwhile, since answering its question may need another one.
func (p *pool) step(ctx context.Context, w **worker, message *value.Map) (_ *value.Map, err error) {
	select {
	case p.busy <- struct{}{}:
		defer func() { <-p.busy }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if *w == nil {
		if *w, err = p.take(); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(limit.PythonSeconds.Max())*time.Second, &limit.Error{Limit: limit.PythonSeconds})
	defer cancel()
	return (*w).ask(ctx, message)
}

func (p *pool) take() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.idle) > 0 {
		w := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; w.alive() {
			return w, nil
		}
		w.stop()
	}
	return startWorker()
}

func (p *pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) < cap(p.busy) {
		p.idle = append(p.idle, w)
	} else {
		w.stop()
	}
}
