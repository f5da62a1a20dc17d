package kube

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/proxy"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// programs is the way into a session for the programs that its tasks start.
type programs struct {
	session *Session

	mu sync.Mutex
	// grant is their access, which lasts while it has users: the run itself, and whoever called Hold.
	grant *proxy.Grant
	users int
}

// ProgramEnv returns the settings through which a program reaches the cluster
// as this run does, until the session is closed. Without an owner there are
// none, and programs use the kubeconfig that they inherit.
func (s *Session) ProgramEnv() ([]string, error) {
	if s.options.Owner == nil {
		return nil, nil
	}
	grant, err := s.programs.openGrant()
	if err != nil {
		return nil, err
	}
	return []string{"KUBECONFIG=" + grant.Kubeconfig, "K8S_AUTH_KUBECONFIG=" + grant.Kubeconfig}, nil
}

// Hold keeps the cluster open to the run's programs after Close, until release
// is called. What they do by then is not recorded, and counts as anyone else's.
func (s *Session) Hold() (release func()) {
	s.programs.mu.Lock()
	defer s.programs.mu.Unlock()
	s.programs.users++
	return s.programs.release
}

func (p *programs) release() {
	p.mu.Lock()
	p.users--
	grant, unused := p.grant, p.users == 0
	p.mu.Unlock()
	if unused && grant != nil {
		grant.Close()
	}
}

func (p *programs) openGrant() (_ *proxy.Grant, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.users == 0 {
		return nil, errors.New("the run has ended")
	}
	if p.grant == nil {
		p.grant, err = p.session.client.proxy.Grant(p.forward)
	}
	return p.grant, err
}

// isGranted reports whether path is the kubeconfig that ProgramEnv gave.
func (p *programs) isGranted(path string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.grant != nil && p.grant.Kubeconfig == path
}

// forward gives a program's request the ownership, the masking and the effect
// on the cache that a module's would have.
func (p *programs) forward(request *http.Request, next http.RoundTripper) (*http.Response, error) {
	s := p.session
	if s.options.ReadOnly && !onlyReads(request) {
		return nil, readOnlyRefusal()
	}
	target, ok := proxy.TargetOf(request.URL.Path)
	streams := request.Header.Get("Upgrade") != "" || request.URL.Query().Has("watch") || target.Subresource == "proxy"
	if !ok || streams {
		return next.RoundTrip(request)
	}
	kind, err := s.Resolve(request.Context(), target.APIVersion, target.Plural)
	if errors.Is(err, plugin.ErrUnknownKind) || err == nil && kind.APIVersion() != target.APIVersion {
		return next.RoundTrip(request)
	} else if err != nil {
		return nil, err
	}
	ref := plugin.Ref{Kind: kind, Namespace: target.Namespace, Name: target.Name}
	switch request.Method {
	case http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete:
		return p.forwardWrite(request, next, ref, target.Subresource)
	}
	if ref.Name != "" {
		// This also starts the watch: after a restart, it may be the only sight of a child.
		s.record.note(ref, Read, nil, s.cached(request.Context(), ref))
	}
	if !patch.IsSecret(kind) {
		return next.RoundTrip(request)
	}
	response, _, err := p.exchange(request, next, kind)
	return response, err
}

func (p *programs) forwardWrite(request *http.Request, next http.RoundTripper, ref plugin.Ref, subresource string) (*http.Response, error) {
	s := p.session
	before := s.cached(request.Context(), ref)
	body, err := p.amend(request, ref, subresource)
	if err != nil {
		return nil, err
	}
	if request.Method == http.MethodPost {
		ref.Name = cmp.Or(ref.Name, body.String("metadata", "name"))
	}
	if ref.Name != "" {
		s.record.note(ref, Read, nil, nil) // it is wanted even if the write is refused, as when it exists already
	}
	next = rewordingRefusals(next, body, before)
	if request.URL.Query().Has("dryRun") || request.Method == http.MethodDelete && body.Bool("dryRun") {
		response, _, err := p.exchange(request, next, ref.Kind)
		return response, err
	}
	end := s.beginWrite(ref, request.Method)
	response, answer, err := p.exchange(request, next, ref.Kind)
	end(answer)
	if answer != nil {
		ref.Name = cmp.Or(ref.Name, answer.Name) // the server may have chosen it
		s.record.noteAnswer(ref, request.Method, subresource, before, answer.JSON)
	}
	return response, err
}

// agentOf returns the name of the program that made a request.
func agentOf(request *http.Request) string {
	agent, _, _ := strings.Cut(request.UserAgent(), "/")
	return agent
}

// amend applies ownership to a request's body, and returns the body if it is an
// object. One that cannot be read is left for the server to refuse.
func (p *programs) amend(request *http.Request, ref plugin.Ref, subresource string) (*value.Map, error) {
	s := p.session
	text, err := proxy.Peek(&request.Body)
	if err != nil {
		return nil, err
	}
	mediaType := plugin.PatchType(proxy.MediaType(request.Header))
	text, _ = proxy.AsJSON(text, string(mediaType))
	parsed, _ := codec.ParseUnsafeJSON(text)
	s.decoder.mask(ref.Kind, parsed)
	body, ok := parsed.(*value.Map)
	if !ok || subresource != "" || !s.options.marksChildren() {
		return body, nil
	}
	var amended value.Value
	dryRun := request.URL.Query().Has("dryRun")
	if mediaType != plugin.ApplyPatch {
		mediaType = patch.Replace
	}
	switch {
	case request.Method == http.MethodPost:
		ref.Name = body.String("metadata", "name")
		amended, err = s.options.mark(request.Context(), ref, body, dryRun)
	case request.Method == http.MethodPut, request.Method == http.MethodPatch && mediaType == plugin.ApplyPatch:
		var live snapshot
		live, err = s.read(request.Context(), ref)
		if plugin.StatusCode(err) == http.StatusForbidden {
			return body, nil
		} else if err != nil && !plugin.IsNotFound(err) {
			return nil, err
		}
		manager := cmp.Or(request.URL.Query().Get("fieldManager"), agentOf(request))
		amended, err = s.options.cover(request.Context(), ref, patch.Write{Type: mediaType, Body: body, Manager: manager}, live.object, dryRun)
	default:
		return body, nil
	}
	if err != nil {
		return nil, err
	}
	if text, err = s.decoder.encode(ref, amended); err == nil {
		proxy.SetBody(request, string(mediaType), codec.JSONAsYAML(text)) // an apply is read as YAML
	}
	return body, err
}

// exchange sends a request on, and also returns the answer when it is a success in JSON.
func (p *programs) exchange(request *http.Request, next http.RoundTripper, kind *plugin.Kind) (*http.Response, *cache.Object, error) {
	s := p.session
	proxy.PreferJSON(request)
	response, err := next.RoundTrip(request)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices || proxy.MediaType(response.Header) != "application/json" {
		return response, nil, err
	}
	text, err := proxy.Peek(&response.Body)
	if err != nil {
		return nil, nil, err
	}
	if patch.IsSecret(kind) {
		answer, _ := parseObject(text) // what is not an object holds no Secret
		s.decoder.mask(kind, answer)
		for _, item := range answer.List("items") {
			s.decoder.mask(kind, item)
		}
	}
	return response, s.client.compact(kind, cache.Inspect(text)), nil
}
