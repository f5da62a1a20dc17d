package kube

import (
	"context"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
)

// A knownVersion is an answer to /version. An upgrade restarts the server, so it
// holds for as long as a watch that was open before the question stays open.
type knownVersion struct {
	text  []byte
	holds func() bool
}

// Server implements hosting.Cluster. The connection leaves out the token.
func (s *Session) Server(ctx context.Context) (*hosting.Server, error) {
	text, err := s.serverVersion(ctx)
	if err != nil {
		return nil, err
	}
	version, err := parseObject(text)
	config := s.client.config
	return &hosting.Server{Version: version, Connection: hosting.Connection{
		Host: config.Host, Username: config.Username, Insecure: config.Insecure,
		CAFile: config.CAFile, CertFile: config.CertFile, KeyFile: config.KeyFile,
	}}, err
}

// serverVersion asks once a run, and an unprompted run not at all if an earlier answer holds.
func (s *Session) serverVersion(ctx context.Context) ([]byte, error) {
	known := s.version.Load()
	if shared := s.client.version.Load(); known == nil && s.options.Unprompted && shared != nil && shared.holds() {
		known = shared
	}
	if known == nil {
		holds := s.ownWatch()
		reply, err := s.client.api.Do(ctx, wire.Request{Path: "/version"})
		if err != nil {
			return nil, err
		}
		known = &knownVersion{reply.Body, holds}
		s.client.version.Store(known)
	}
	s.version.Store(known)
	return known.text, nil
}

// ownWatch returns a test of whether the watch that follows the owner now is still open.
func (s *Session) ownWatch() (isOpen func() bool) {
	if owner := s.options.Owner; owner != nil {
		for _, store := range s.client.storesOf(owner.Ref.Kind) {
			if store.Covers(cache.KeyOf(owner.Ref).Namespace) {
				return store.Unbroken()
			}
		}
	}
	return func() bool { return false }
}
