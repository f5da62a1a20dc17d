package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A write takes one object to its definition.
type write struct {
	*task
	ref plugin.Ref
	// definition is what is sent: the given one, and what it must keep of before.
	given, definition *value.Map
	options           plugin.WriteOptions

	// method is what was done, as the result names it. It is empty for nothing.
	method string
	// before is nil when the object did not exist.
	before, after *value.Map
	// pinned says that the write holds only for the version in before.
	pinned bool
}

// present creates or changes one object, and waits for it.
func (t *task) present(ctx context.Context, ref plugin.Ref, definition *value.Map) (*value.Map, error) {
	w := &write{task: t, ref: ref, given: definition, definition: definition, options: t.writeOptions()}
	w.options.FieldValidation = fieldValidation(t.Args.Map("validate"))
	w.options.Warn = func(warning string) { t.warn(kubeapi.WithCure(warning, definition)) }
	if err := w.run(ctx); err != nil {
		return nil, err
	}
	if w.method == "" {
		t.warn(fmt.Sprintf("resource 'kind=%s,name=%s' was not found, and state: patched does not create it", ref.Kind.Kind, ref.Name))
		return unchanged(), nil
	}
	t.noteWritten(ref, w.before, w.after)

	result := value.MapOf("changed", true, "result", nil, "method", w.method)
	var failure error
	if t.waits() && w.after != nil {
		end, err := t.waitUntilReady(ctx, refOf(ref.Kind, w.after))
		if err != nil {
			return nil, err
		}
		w.after = cmp.Or(first(end.objects), w.after)
		result.Set("duration", end.seconds)
		if end.timedOut {
			failure = timedOut(ref)
		}
	}
	if w.method != "create" {
		t.reportChange(result, w.before, w.after)
	}
	result.Set("result", t.observingStatus(ctx, ref.Kind, t.hide(orEmpty(w.after))))
	return result, failure
}

// observingStatus returns an object that counts as read once the playbook looks at its status.
func (t *task) observingStatus(ctx context.Context, kind *plugin.Kind, object *value.Map) *value.Map {
	query := plugin.Query{Ref: refOf(kind, object), Seen: object.String("metadata", "resourceVersion")}
	if t.Host().ResourceRef() == nil || query.Seen == "" {
		return object
	}
	cluster, ctx := t.cluster, context.WithoutCancel(ctx)
	return deep.Watching(object, "status", sync.OnceFunc(func() { cluster.Observe(ctx, query) }))
}

// fieldValidation turns the validate argument into the API server's own check.
func fieldValidation(validate *value.Map) string {
	switch {
	case validate == nil:
		return ""
	case !validate.Bool("strict"):
		return "Ignore"
	case validate.Bool("fail_on_error"):
		return "Strict"
	}
	return "Warn"
}

const pinnedRetries = 7

func (w *write) run(ctx context.Context) error {
	if lacksNamespace(w.ref) && w.mayCreate() {
		return kubeapi.Failf("Failed to create object: Namespace is required for %s.%s: set metadata.namespace or the namespace argument",
			w.ref.Kind.APIVersion(), w.ref.Kind.Kind)
	}
	if w.ref.Name == "" {
		if w.Args.Bool("apply") {
			return kubeapi.Failf("Failed to apply object: name is required to apply %s.%s", w.ref.Kind.APIVersion(), w.ref.Kind.Kind)
		}
		return w.create(ctx)
	}

	// Creating first saves a read. Whatever its refusal, the object may exist:
	// a definition that is only a patch is refused as invalid.
	var refusal error
	if w.likelyNew(ctx) {
		if refusal = w.create(ctx); plugin.StatusCode(refusal) == 0 {
			return refusal
		}
		w.warnings = nil
	}
	err := w.lookAndWrite(ctx, refusal)
	// A pinned write can lose many times, to a controller that reports a rollout.
	for retry := 0; w.lostRace(err) && (retry == 0 || w.pinned && retry < pinnedRetries); retry++ {
		err = w.lookAndWrite(ctx, nil)
	}
	if w.before == nil && existsAlready(err) && !w.Args.Bool("apply") {
		// Some kinds are requests, which make an object of another kind.
		w.warn(w.ref.String() + " was not found, yet the API server says that it exists already")
		w.method, w.after = "create", nil
		return nil
	}
	return err
}

// existsAlready is false for the conflict of a busy ResourceQuota, which leaves the object unmade.
func existsAlready(err error) bool {
	refusal, ok := errors.AsType[*hosting.APIError](err)
	return ok && refusal.Code == http.StatusConflict && refusal.Reason != "Conflict"
}

func (w *write) mayCreate() bool { return w.Args.String("state") != "patched" || w.Args.Bool("apply") }

func (w *write) serverSide() bool { return w.Args.Bool("apply") && w.Args.Bool("server_side_apply") }

func (w *write) isProject() bool {
	return strings.HasSuffix(w.ref.Kind.Group, "openshift.io") && (w.ref.Kind.Kind == "Project" || w.ref.Kind.Kind == "ProjectRequest")
}

func (w *write) likelyNew(ctx context.Context) bool {
	return w.mayCreate() && !w.serverSide() && !w.isProject() &&
		(believedMissing(hosting.Of(w), w.ref) || w.cluster.ProbablyAbsent(ctx, w.ref))
}

// lostRace reports whether someone created or deleted the object after it was
// read, or changed one that is pinned.
func (w *write) lostRace(err error) bool {
	if plugin.StatusCode(err) == http.StatusConflict {
		return w.before == nil || w.pinned
	}
	return w.before != nil && plugin.IsNotFound(err)
}

func (w *write) pin(body *value.Map) *value.Map {
	if !w.pinned || body.Dig("metadata", "resourceVersion") != nil {
		return body
	}
	return body.With(w.before.Dig("metadata", "resourceVersion"), "metadata", "resourceVersion")
}

// lookAndWrite reads the object, then creates or changes it. refusal is the
// outcome of an earlier attempt to create it, which is not worth repeating.
func (w *write) lookAndWrite(ctx context.Context, refusal error) error {
	objects, err := w.retrieve(ctx, plugin.Query{Ref: w.ref})
	w.before, w.pinned, w.definition = first(objects), false, w.given
	missing := err == nil && w.before == nil
	needsRequest := plugin.StatusCode(err) == http.StatusForbidden || missing && w.openShift
	switch {
	case needsRequest && w.isProject() && w.mayCreate():
		return w.requestProject(ctx)
	case err != nil:
		return err
	case w.before == nil && refusal != nil:
		return refusal
	case w.before == nil:
		return w.create(ctx)
	}
	if w.pinned, err = protectSecret(hosting.Of(w), w.ref, w.before, w.definition); err != nil {
		return err
	}
	if w.openShift {
		// A trigger may fire meanwhile, and its image must not be put back to the one before.
		w.definition = withTriggeredImages(w.given, w.before)
		w.pinned = w.pinned || w.definition != w.given
	}
	switch {
	case w.Args.Bool("apply"):
		return w.apply(ctx)
	case w.Args.Bool("force"):
		w.after, err = w.cluster.Replace(ctx, w.ref, w.pin(w.definition), w.options)
		return w.done("replace", "replace object", err)
	}
	return w.patch(ctx)
}

func (w *write) done(method, action string, err error) error {
	if err != nil {
		return kubeapi.Failed(action, err, w.definition)
	}
	w.method = method
	return nil
}

func (w *write) create(ctx context.Context) (err error) {
	switch {
	case w.Args.Bool("apply"):
		return w.apply(ctx)
	case !w.mayCreate():
		return nil
	}
	w.after, err = w.cluster.Create(ctx, w.ref, w.definition, w.options)
	return w.done("create", "create object", err)
}

// requestProject is how an OpenShift user who may not see a Project gets one.
func (w *write) requestProject(ctx context.Context) error {
	kind, err := kubeapi.Resolve(ctx, w.cluster, w.ref.Kind.APIVersion(), "ProjectRequest")
	if err != nil {
		return err
	}
	w.after, err = w.cluster.Create(ctx, plugin.Ref{Kind: kind, Name: w.ref.Name}, w.definition.With(kind.Kind, "kind"), w.options)
	return w.done("create", "create object", err)
}

var (
	defaultMergeTypes = []string{"strategic-merge", "merge"}
	patchTypes        = map[string]plugin.PatchType{
		"strategic-merge": plugin.StrategicMergePatch,
		"merge":           plugin.MergePatch,
	}
)

// patch tries each merge type until the API server takes one.
func (w *write) patch(ctx context.Context) (err error) {
	mergeTypes := defaultMergeTypes
	if w.Args.Bool("merge_type") {
		mergeTypes = w.Args.Strings("merge_type")
	}
	err = errors.New("merge_type json cannot send a definition; use merge, or k8s_json_patch")
	for _, mergeType := range mergeTypes {
		if mergeType == "json" { // old operators list it as a fallback, though no server takes it
			continue
		}
		w.after, err = w.cluster.Patch(ctx, w.ref, patchTypes[mergeType], w.pin(w.definition), w.options)
		if !anotherTypeMayWork(err) {
			break
		}
	}
	return w.done("update", "patch object", err)
}

// anotherTypeMayWork is false for an outage, which must not turn a strategic
// merge into one that replaces lists. The API server answers 500 to a list item
// that lacks its merge key.
func anotherTypeMayWork(err error) bool {
	switch plugin.StatusCode(err) {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return true
	case http.StatusInternalServerError:
		return strings.Contains(err.Error(), "merge") || strings.Contains(err.Error(), "patch")
	}
	return false
}

func (w *write) apply(ctx context.Context) (err error) {
	if w.serverSide() {
		options := w.options
		options.FieldManager = w.Args.String("server_side_apply", "field_manager")
		options.Force = w.Args.Bool("server_side_apply", "force_conflicts")
		w.after, err = w.cluster.Patch(ctx, w.ref, plugin.ApplyPatch, w.pin(w.definition), options)
		return w.done("apply", "apply object", err)
	}
	body, err := applyBody(w.before, w.definition)
	switch {
	case err != nil:
	case w.before == nil:
		w.after, err = w.cluster.Create(ctx, w.ref, body, w.options)
	default: // an empty patch is not sent, but tells the cluster that the object is kept
		w.after, err = w.cluster.Patch(ctx, w.ref, plugin.MergePatch, w.pin(body), w.options)
	}
	return w.done("apply", "apply object", err)
}
