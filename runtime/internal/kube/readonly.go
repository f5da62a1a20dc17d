package kube

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/proxy"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
)

// readOnlyRefusal is for dry runs too: they call webhooks, perhaps the one that makes them.
// It is no 403, which callers take for a missing right.
func readOnlyRefusal() error {
	return wire.Refusal(http.StatusBadRequest, "BadRequest",
		"the cluster is read-only in validate, mutate and convert; make this change in the watch's own playbook")
}

// MayExec returns the refusal of a command in a Pod, or nil.
func (s *Session) MayExec() error {
	if s.options.ReadOnly {
		return readOnlyRefusal()
	}
	return nil
}

// IsReview reports whether an API group only answers questions, such as what a user may do.
func IsReview(group string) bool {
	return group == "authorization.k8s.io" || group == "authentication.k8s.io"
}

// onlyReads judges a program's request.
func onlyReads(request *http.Request) bool {
	target, _ := proxy.TargetOf(path.Clean(request.URL.Path))
	// These act on a GET too.
	connects := slices.Contains([]string{"exec", "attach", "portforward", "proxy"}, target.Subresource)
	if connects || request.Header.Get("Upgrade") != "" {
		return false
	}
	group, _, _ := strings.Cut(target.APIVersion, "/")
	return request.Method == http.MethodGet || request.Method == http.MethodHead || IsReview(group)
}
