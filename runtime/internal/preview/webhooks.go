package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/admission"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// author is who a preview's requests come from.
var author = authenticationv1.UserInfo{Username: "preview", Groups: []string{"system:authenticated"}}

// Convert returns a subject's object at the version of its watch. A dry run would
// answer at the version that it was asked in, so even on a live cluster it is done here.
func (p *Preview) Convert(ctx context.Context, subject Subject) (*value.Map, error) {
	object, job := subject.Object, subject.Job
	if job == nil || object.String("apiVersion") == job.GroupVersion().String() {
		return object, nil
	}
	given, desired := object.String("apiVersion"), job.GroupVersion().String()
	kinds, err := p.Kinds(ctx)
	if err != nil {
		return nil, p.refused(subject, err)
	}
	at := slices.IndexFunc(kinds, func(kind *plugin.Kind) bool { return kind.APIVersion() == given && kind.Kind == job.Kind })
	if at < 0 {
		_, unwatched := (&watches.File{Watches: []*watches.Watch{job.Watch}}).Find(schema.FromAPIVersionAndKind(given, job.Kind))
		return nil, fmt.Errorf("%s: %w", subject.Place, unwatched)
	}
	if job.Convert != nil {
		ref := plugin.Ref{Kind: kinds[at], Namespace: cmp.Or(object.String("metadata", "namespace"), subject.Namespace)}
		return p.amended(ctx, subject, ref, admission.Request{Webhook: job.Convert, Operation: admission.Convert, DesiredAPIVersion: desired}, object)
	}
	p.note("changed only the apiVersion of %s, because its watch has no convert", subject.Place)
	return object.With(desired, "apiVersion"), nil
}

// admit returns the object that the API server would go on to store. old is nil on creation.
func (p *Preview) admit(ctx context.Context, session *kube.Session, subject Subject, ref plugin.Ref, old, object *value.Map) (_ *value.Map, err error) {
	if subject.Job == nil {
		return object, nil
	}
	request := admission.Request{Operation: admission.Create, User: author, OldObject: asJSON(old)}
	if old != nil {
		request.Operation = admission.Update
	}
	if request.Webhook = subject.Job.Mutate; p.playsLocally(ctx, subject, request.Webhook) {
		if object, err = p.amended(ctx, subject, ref, request, object); err != nil {
			return nil, err
		}
	}
	if request.Webhook = subject.Job.Validate; !p.playsLocally(ctx, subject, request.Webhook) {
		return object, nil
	}
	// validate comes last, and sees only what has passed the schema.
	write := session.Replace
	if old == nil {
		write = session.Create
	}
	if p.Live == nil && ref.Namespace != "" {
		if err := p.Server.AddNamespace(ref.Namespace); err != nil {
			return nil, err
		}
	}
	final, err := write(ctx, ref, object, plugin.WriteOptions{DryRun: true})
	if err != nil {
		return nil, p.refused(subject, err)
	}
	request.Kind, request.Object = ref.Kind, asJSON(final)
	_, err = p.review(ctx, subject, request)
	return object, err
}

// amended returns what a mutate or a convert makes of object.
func (p *Preview) amended(ctx context.Context, subject Subject, ref plugin.Ref, request admission.Request, object *value.Map) (*value.Map, error) {
	decoded, dropped := p.Server.Decoded(ctx, ref.Kind, object)
	if ref.Kind.Namespaced {
		decoded = decoded.With(ref.Namespace, "metadata", "namespace")
	}
	request.Kind, request.Object = ref.Kind, asJSON(decoded)
	text, err := p.review(ctx, subject, request)
	if err != nil || text == nil {
		return object, err
	}
	for _, warning := range dropped { // the write will not have them to warn of
		p.warn(subject, warning)
	}
	parsed, err := codec.ParseUnsafeJSON(text)
	amended, _ := parsed.(*value.Map)
	return amended, p.refused(subject, err)
}

// review returns the Answer's Object.
func (p *Preview) review(ctx context.Context, subject Subject, request admission.Request) (object []byte, err error) {
	if request.Job = subject.Job; request.Exempt() {
		return nil, nil
	}
	request.Schema = p.schemaOrNil(ctx, request.Kind)
	leave := p.enter(progress{})
	answer := admission.Review(ctx, request, p.environment(ctx, cmp.Or(subject.Object.String("metadata", "namespace"), subject.Namespace)))
	leave()
	for _, warning := range answer.Warnings {
		p.warn(subject, warning)
	}
	if answer.Denial == nil {
		return answer.Object, nil
	}
	if err = answer.Denial; answer.Denial.File == "" {
		err = errors.New(answer.Denial.Message)
	}
	return nil, fmt.Errorf("%s: %s refuses the resource: %w", subject.Place, admission.Name(request.Job, request.Webhook), err)
}

// asJSON spells equal values alike, as the API server does. It returns nil for nil.
func asJSON(object *value.Map) []byte {
	if object == nil {
		return nil
	}
	text, _ := codec.DumpJSON(object, codec.JSONStyle{SortKeys: true}) // it came from JSON
	return []byte(text)
}

// playsLocally is false for a webhook that is nil, or that the live cluster's dry run calls by itself.
func (p *Preview) playsLocally(ctx context.Context, subject Subject, webhook *watches.Target) bool {
	if webhook == nil || p.Live == nil {
		return webhook != nil
	}
	name, kind := admission.Name(subject.Job, webhook), "ValidatingWebhookConfiguration"
	if webhook == subject.Job.Mutate {
		kind = "MutatingWebhookConfiguration"
	}
	configurations, err := p.listLive(ctx, "admissionregistration.k8s.io/v1", kind)
	if err != nil {
		p.note("could not list the cluster's webhooks, so took it to call %s by itself: %s", name, p.mask(err.Error()))
		return false
	}
	path := admission.Path(subject.Job, webhook)
	for _, configuration := range configurations {
		for _, item := range configuration.List("webhooks") {
			entry, _ := item.(*value.Map)
			if to := entry.Map("clientConfig"); to.String("service", "path") == path || strings.HasSuffix(to.String("url"), path) {
				p.note("left %s to the cluster's own webhook, %s", name, entry.String("name"))
				return false
			}
		}
	}
	return true
}

func (p *Preview) listLive(ctx context.Context, apiVersion, name string) ([]*value.Map, error) {
	session := p.live.Session(kube.SessionOptions{})
	defer session.Close()
	kind, err := session.Resolve(ctx, apiVersion, name)
	if err != nil {
		return nil, err
	}
	return session.List(ctx, plugin.Query{Ref: plugin.Ref{Kind: kind}})
}
