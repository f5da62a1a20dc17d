package admission

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/crd"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	// schemaLifetime is how late an upgrade of the CRD may be noticed.
	schemaLifetime = 5 * time.Minute
	// After a failure, a schema is asked for again this much later.
	schemaRetry = 5 * time.Second
	// A new CRD's schema is published a moment after its kind is served.
	publicationAttempts, publicationPause = 10, 200 * time.Millisecond
	// mostSchemas bounds what is kept, since it is the caller who names the version.
	mostSchemas = 1024
)

// schemas reads the schema of each version that a request comes at.
type schemas struct {
	client rest.Interface
	log    *slog.Logger

	mu    sync.Mutex
	known map[string]*knownSchema
}

type knownSchema struct {
	// first is closed once the schema has been asked for.
	first   chan struct{}
	schema  *openapi.Schema
	expires time.Time
}

// of returns nil for a schema that cannot be read. It waits only for the first
// reading: later ones are made in the background.
func (s *schemas) of(ctx context.Context, kind *plugin.Kind) *openapi.Schema {
	if patch.HasType(kind) {
		return nil
	}
	known := s.entry(context.WithoutCancel(ctx), kind)
	select {
	case <-known.first:
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return known.schema
}

// entry starts a reading if one is due.
func (s *schemas) entry(ctx context.Context, kind *plugin.Kind) *knownSchema {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := kind.APIVersion() + " " + kind.Kind
	known := s.known[key]
	if known == nil {
		if s.known == nil || len(s.known) >= mostSchemas {
			s.known = map[string]*knownSchema{}
		}
		known = &knownSchema{first: make(chan struct{})}
		s.known[key] = known
	}
	if isFirst := known.expires.IsZero(); time.Now().After(known.expires) {
		known.expires = time.Now().Add(schemaLifetime)
		go func() {
			if s.read(ctx, kind, known); isFirst {
				close(known.first)
			}
		}()
	}
	return known
}

func (s *schemas) read(ctx context.Context, kind *plugin.Kind, into *knownSchema) {
	ctx, cancel := context.WithTimeout(ctx, longestTimeout)
	defer cancel()
	schema, err := crd.Fetch(ctx, s.client, kind)
	for attempt := 1; errors.Is(err, crd.ErrNotPublished) && attempt < publicationAttempts; attempt++ {
		_ = wire.Pause(ctx, publicationPause) // the next attempt reports that time is up
		schema, err = crd.Fetch(ctx, s.client, kind)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		into.schema = schema
		return
	}
	if into.expires = time.Now().Add(schemaRetry); into.schema == nil {
		s.log.Warn("The schema could not be read, so webhooks do not mask its password fields for now; grant get on the CRD",
			"kind", kind.Kind, "version", kind.Version, "error", err.Error())
	}
}
