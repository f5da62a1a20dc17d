// Package patch tells, without asking the API server, what a write would do.
//
// What the server does to a built-in kind is read from client-go's Go types:
// merge keys, values that are dropped when empty, and quantities. A table adds
// the common defaults. Where that is not enough, the answer is "it may change".
package patch

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Replace is the Type of a Write whose Body is the whole new object.
const Replace plugin.PatchType = "application/json"

// A Write is a patch or a replacement of an object that exists.
type Write struct {
	Kind        *plugin.Kind
	Type        plugin.PatchType
	Body        value.Value
	Subresource string
	// Manager is the field manager of a server-side apply.
	Manager string
}

// IsOnObject reports whether the write's body and its answer are the object
// itself, and not a view of it such as a Scale.
func (w Write) IsOnObject() bool { return w.Subresource == "" || w.Subresource == "status" }

// Keeps reports whether the write would certainly leave live as it is.
func (w Write) Keeps(live *value.Map) bool {
	keeps, _ := w.Judge(live)
	return keeps
}

// Judge is Keeps, and also says whether sending the write twice is the same as
// sending it once, as far as comparing it with live can tell.
func (w Write) Judge(live *value.Map) (keeps, idempotent bool) {
	if !w.IsOnObject() || deep.CheckDepth(w.Body) != nil {
		return false, false
	}
	body, isMap := w.Body.(*value.Map)
	switch {
	case w.Type == plugin.JSONPatch:
		return w.resultKeeps(live), false
	case !isMap:
		return false, false
	case w.Type == Replace:
		return w.replaceKeeps(body, live), true
	case w.Type == plugin.ApplyPatch:
		return w.applyKeeps(w.heeded(body), live), true
	}
	// Without a Go type, the walk takes every list as replaced. An equal list is
	// kept whichever way the server treats it.
	walk := merge{strategic: w.Type == plugin.StrategicMergePatch}
	keeps = walk.keeps(shapeOf(w.Kind), w.encodeStringData(w.heeded(body)), live)
	if walk.intricate {
		return w.resultKeeps(live), false
	}
	// The server drops the nulls in a list only once the list is there.
	return keeps, walk.strategic || !hasNullMember(body)
}

func (w Write) resultKeeps(live *value.Map) bool {
	result, err := w.Result(live)
	return err == nil && w.replaceKeeps(result, live)
}

// serverSet is the metadata that a replacement inherits when it leaves it out.
var serverSet = []string{"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"}

func (w Write) replaceKeeps(want, live *value.Map) bool {
	want, live = w.encodeStringData(w.heeded(want)), w.heeded(live)
	for _, name := range serverSet {
		if inherited := live.Dig("metadata", name); inherited != nil && want.Map("metadata") != nil && want.Dig("metadata", name) == nil {
			want = want.With(inherited, "metadata", name)
		}
	}
	return shapeOf(w.Kind).storesAs(want, live)
}

// heeded returns body less what the server ignores: the null creationTimestamp
// of generated manifests, and a status that only the subresource can change.
func (w Write) heeded(body *value.Map) *value.Map {
	if body.Dig("metadata", "creationTimestamp") == nil {
		body = body.Without("metadata", "creationTimestamp")
	}
	if w.Subresource == "" && slices.Contains(w.Kind.Subresources, "status") {
		return body.Without("status")
	}
	return body
}

func (w Write) isSecret() bool { return IsSecret(w.Kind) }

// IsSecret reports whether kind is Kubernetes' own Secret.
func IsSecret(kind *plugin.Kind) bool { return kind.Kind == "Secret" && kind.Group == "" }

// encodeStringData moves a Secret's stringData into its data, as the server does.
func (w Write) encodeStringData(body *value.Map) *value.Map {
	plain := body.Map("stringData")
	if plain == nil || !w.isSecret() || body.Has("data") && body.Map("data") == nil {
		return body
	}
	data := body.Map("data").Clone()
	for key, item := range plain.All() {
		text, ok := value.AsString(item)
		if !ok {
			return body
		}
		data.Set(key, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	return body.Without("stringData").With(data, "data")
}

// Result returns live after the write, as the server has it before validation
// and defaulting. A server-side apply is taken as a merge, so it removes nothing.
func (w Write) Result(live *value.Map) (*value.Map, error) {
	if w.Type == plugin.ApplyPatch && HasType(w.Kind) {
		w.Body = w.pairedBody(live)
	}
	before, err := codec.AppendJSON(nil, live)
	if err != nil {
		return nil, err
	}
	body, err := codec.AppendJSON(nil, w.Body)
	if err != nil {
		return nil, err
	}
	after, err := w.transform(before, body)
	if err != nil {
		return nil, err
	}
	parsed, err := codec.ParseUnsafeJSON(after)
	if err != nil {
		return nil, err
	}
	result, ok := parsed.(*value.Map)
	if !ok {
		return nil, fmt.Errorf("the patch turns the object into a %s", value.TypeName(parsed))
	}
	return deep.Freeze(taint.MarkUnsafe(w.encodeStringData(result))).(*value.Map), nil
}

func (w Write) transform(before, body []byte) (after []byte, err error) {
	defer func() {
		// strategicpatch compares merge keys with ==, which panics on a list or a map.
		if problem := recover(); problem != nil {
			err = fmt.Errorf("the patch is malformed: %v", problem)
		}
	}()
	switch t := goType(w.Kind); {
	case w.Type == Replace:
		return body, nil
	case w.Type == plugin.JSONPatch:
		operations, err := jsonpatch.DecodePatch(body)
		if err != nil {
			return nil, err
		}
		options := jsonpatch.NewApplyOptions()
		options.AccumulatedCopySizeLimit = int64(limit.RenderedBytes.Max())
		return operations.ApplyWithOptions(before, options)
	case w.Type == plugin.MergePatch, w.Type == plugin.ApplyPatch && t == nil:
		return jsonpatch.MergePatch(before, body)
	case t == nil:
		return nil, ErrNotStrategic
	default:
		return strategicpatch.StrategicMergePatch(before, body, reflect.New(t).Interface())
	}
}

// ErrNotStrategic says that a kind has no merge keys to make a strategic merge with.
var ErrNotStrategic = errors.New("only built-in kinds take a strategic merge patch")

// Written returns what one operation of a JSON patch writes, at its path in an
// otherwise empty object.
func Written(operation value.Value) *value.Map {
	fields, _ := operation.(*value.Map)
	path := strings.Split(fields.String("path"), "/")[1:]
	if len(path) == 0 {
		return fields.Map("value")
	}
	return empty.With(fields.Dig("value"), path...)
}

// Unconditional returns the write less its demand for a resourceVersion.
func (w Write) Unconditional() Write {
	if body, ok := w.Body.(*value.Map); ok {
		w.Body = body.Without("metadata", "resourceVersion")
	}
	return w
}

// Resembles reports whether creating sent could have made live: nothing that
// both have differs. The server may have added fields, and dropped others.
func Resembles(kind *plugin.Kind, sent, live *value.Map) bool {
	w := Write{Kind: kind}
	sent = w.encodeStringData(w.heeded(sent))
	for _, path := range [][]string{{"data"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		for key := range sent.Map(path...).All() {
			if !live.Map(path...).Has(value.Str(key)) {
				return false
			}
		}
	}
	return len(sent.List("metadata", "ownerReferences")) <= len(live.List("metadata", "ownerReferences")) && shapeOf(kind).agrees(sent, live)
}
