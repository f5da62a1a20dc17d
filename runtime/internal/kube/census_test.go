package kube_test

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// awaited is a context that tells when its holder begins to wait.
type awaited struct {
	context.Context
	tell func()
}

func (a awaited) Done() <-chan struct{} {
	a.tell()
	return a.Context.Done()
}

func TestAFailedCensusAnswersThoseWhoWaitedAndIsThenTakenAgain(t *testing.T) {
	w := newWorld(t)
	o, place := w.connect(w.plane.Config, kube.Options{}), w.ref("ConfigMap", "")
	for _, maker := range []string{"a", "b"} {
		w.create(w.user, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: of-%s, labels: {%s: %[1]s}}}`, maker, ownership.MadeByLabel))
	}
	var census kube.Census
	signed := func(ctx context.Context, maker string) (names []string, err error) {
		owner := &kube.Owner{Ref: plugin.Ref{Kind: w.kind("test.example.com/v1", "Widget"), Namespace: w.namespace, Name: maker}, UID: maker}
		found, err := o.client.Session(kube.SessionOptions{Owner: owner}).Signed(ctx, place, &census)
		for _, child := range found {
			names = append(names, child.Name)
		}
		return names, err
	}

	second := make(chan error, 1)
	o.inject(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		o.inject(nil)
		waits := make(chan struct{})
		go func() {
			_, err := signed(awaited{t.Context(), sync.OnceFunc(func() { close(waits) })}, "b")
			second <- err
		}()
		<-waits
		return answer(http.StatusForbidden, nil), nil
	})
	_, err := signed(t.Context(), "a")
	w.equal("the first one's answer", plugin.StatusCode(err), http.StatusForbidden)
	w.equal("the answer of the one that waited", plugin.StatusCode(<-second), http.StatusForbidden)
	w.equal("requests that failed", o.take(), []string{"GET configmaps"})

	for _, maker := range []string{"a", "b"} {
		names, err := signed(t.Context(), maker)
		w.ok(err)
		w.equal("the objects of "+maker, names, []string{"of-" + maker})
	}
	w.equal("requests afterwards", o.take(), []string{"GET configmaps"})
}
