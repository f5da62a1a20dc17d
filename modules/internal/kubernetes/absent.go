package kubernetes

import (
	"context"
	"net/http"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// retrieve reads the objects that a task is about to change. A kind that cannot
// be read at all, such as TokenReview, has none.
func (t *task) retrieve(ctx context.Context, query plugin.Query) ([]*value.Map, error) {
	objects, err := read(ctx, t.cluster, query)
	if err != nil && plugin.StatusCode(err) != http.StatusMethodNotAllowed {
		return nil, kubeapi.Failed("retrieve requested object", err, nil)
	}
	return objects, nil
}

// absent deletes the object that ref names or, when it has no name, those that
// label_selectors match. With neither, it deletes nothing.
func (t *task) absent(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	result := unchanged()
	result.Set("method", "delete")
	query := selecting(ref, t.Args.Strings("label_selectors"), nil)
	if query.Name == "" && query.Labels == "" {
		t.warn("nothing was deleted: give a name, label_selectors or delete_all")
		return result, nil
	}
	if query.Name != "" && !lacksNamespace(query.Ref) && t.cluster.NothingToDelete(ctx, query.Ref) {
		if t.waits() {
			result.Set("duration", 0)
		}
		return result, nil
	}
	objects, err := t.retrieve(ctx, query)
	if err != nil {
		return nil, err
	}
	var answers []*value.Map
	for _, object := range objects {
		answer, err := t.cluster.Delete(ctx, refOf(ref.Kind, object), t.deleteOptions(), t.writeOptions())
		if plugin.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, kubeapi.Failed("delete object", err, nil)
		}
		answers = append(answers, t.hide(answer))
	}
	if answers != nil {
		result.Set("changed", true)
		result.Set("result", answers[0])
		if ref.Name == "" {
			result.Set("result", value.NewList(valuesOf(answers)...))
		}
	}
	if !t.waits() {
		return result, nil
	}
	end, err := t.wait(ctx, query, func(left []*value.Map) bool { return len(left) == 0 })
	if err != nil {
		return nil, err
	}
	result.Set("duration", end.seconds)
	if end.timedOut {
		return result, timedOut(ref)
	}
	return result, nil
}

func (t *task) deleteOptions() *value.Map {
	// The API server ignores a dry run that is asked for beside a body.
	if t.CheckMode || t.Args.Map("delete_options").Len() == 0 {
		return nil
	}
	options := value.MapOf("apiVersion", "v1", "kind", "DeleteOptions")
	options.Update(t.Args.Map("delete_options"))
	return options
}
