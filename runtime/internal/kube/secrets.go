package kube

import (
	"bytes"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/proxy"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/refusal"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// mask tells the run of the values in a Secret, or in a patch for one.
func (d *decoder) mask(kind *plugin.Kind, body value.Value) {
	if d.secrets == nil || !patch.IsSecret(kind) {
		return
	}
	switch body := body.(type) {
	case *value.Map:
		d.secrets.AddObject(body)
	case *value.List:
		for _, item := range body.Items() {
			d.secrets.AddObject(patch.Written(item))
		}
	}
}

// noteName tells the run of the name that an object was to get. One that cannot be a
// name never becomes public, and may be a password that is out of place.
func (d *decoder) noteName(name string) {
	if d.secrets != nil && len(validation.IsDNS1123Subdomain(name)) == 0 {
		d.secrets.AddName(name)
	}
}

// withOrigins returns an object from the API server with its name public, and with
// its values secret if it is a Secret. The rest stays text from outside.
func (d *decoder) withOrigins(kind *plugin.Kind, object *value.Map) *value.Map {
	if d.secrets == nil || object.Map("metadata") == nil {
		return object
	}
	metadata := object.Map("metadata").Clone()
	for _, field := range [...]string{"name", "namespace"} {
		if name := metadata.String(field); name != "" {
			d.secrets.AddName(name)
			metadata.Set(field, taint.Inert(name))
		}
	}
	object = object.With(metadata, "metadata")
	if patch.IsSecret(kind) {
		d.mask(kind, object)
		for _, path := range [][]string{{"data"}, {"metadata", "annotations", corev1.LastAppliedConfigAnnotation}} {
			if v := object.Dig(path...); v != nil {
				object = object.With(taint.MarkOrigin(v, trait.Secret), path...)
			}
		}
	}
	return deep.Freeze(object)
}

// rewordUpdate keeps the values of live, which may be nil, out of the refusal of write.
func rewordUpdate(err error, write patch.Write, live *value.Map) error {
	if plugin.StatusCode(err) == http.StatusConflict { // which is common, and quotes nothing
		return err
	}
	refused := refusal.Write{Sent: write.Body, Live: live}
	if live != nil && write.IsOnObject() {
		refused.Wanted, _ = write.Result(live) // without it, no changed field is named
	}
	return refused.Reword(err)
}

// rewordingRefusals is rewordUpdate for a program's write, since programs print what
// they are told. live is the object's JSON, or nil.
func rewordingRefusals(next http.RoundTripper, sent *value.Map, live []byte) http.RoundTripper {
	return roundTripFunc(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err != nil || response.StatusCode < http.StatusBadRequest {
			return response, err
		}
		status, err := proxy.Peek(&response.Body)
		if err != nil {
			return nil, err
		}
		refused := refusal.Write{Sent: sent}
		if refused.Live, _ = parseObject(live); refused.Live != nil {
			refused.Wanted = py.Merge(refused.Live, sent, true)
		}
		if status, changed := refused.RewordStatus(status); changed {
			response.Header.Del("Content-Length")
			response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(status)), int64(len(status))
		}
		return response, nil
	})
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }
