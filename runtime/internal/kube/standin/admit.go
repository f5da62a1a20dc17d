package standin

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/json"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// judge decides a write without a live cluster. It checks what can be read from
// Go types, CRDs and the rules for metadata, and refuses in the API server's words.
func (s *Server) judge(c *call, e *entry, body value.Value) (State, error) {
	object, err := c.proposed(e, body)
	if err == nil {
		err = c.checkTypes(object)
	}
	if err != nil {
		return State{}, err
	}
	object, unknown := decoded(c.kind.schema, c.placed(object))
	object, c.warnings = patch.Pruned(c.kind.Kind, object), append(c.warnings, unknown...)
	switch mode := c.Query.Get("fieldValidation"); {
	case mode == "Ignore":
		c.warnings = nil
	case mode == "Strict" && c.warnings != nil:
		return State{}, c.undecodable(errors.New("strict decoding error: " + strings.Join(c.warnings, ", ")))
	}
	next := State{s.completed(e, object, c.replaces()), object}
	problems := slices.Concat(c.checkMetadata(object), c.kind.schema.Validate(object, e.Object), c.checkUpdate(e.State, next))
	if patch.HasType(c.kind.Kind) && c.kind.Group != "apiextensions.k8s.io" {
		problems = append(problems, checkPorts(field.NewPath("spec"), object.Dig("spec"))...)
	}
	if len(problems) > 0 {
		return State{}, refusal(apierrors.NewInvalid(schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Kind.Kind}, c.Name, problems))
	}
	if s.Live == nil && c.Namespace != "" && !s.hasNamespace(c.Namespace) {
		s.Note("took the namespace %s to exist", c.Namespace)
		if err := s.seedNamespace(c.Namespace); err != nil {
			return State{}, err
		}
	}
	return next, nil
}

// checkTypes refuses a value of the wrong type, and warns of unknown fields.
func (c *call) checkTypes(object *value.Map) error {
	if !patch.HasType(c.kind.Kind) {
		object = value.MapOf("metadata", object.Dig("metadata")) // the rest is for its schema
	}
	text, err := encode(object)
	if err != nil {
		return err
	}
	unknown, err := patch.Decode(c.kind.Kind, text)
	if err != nil {
		return c.undecodable(err)
	}
	for _, warning := range unknown {
		c.warnings = append(c.warnings, warning.Error())
	}
	return nil
}

// placed returns object with the kind and namespace of the request.
func (c *call) placed(object *value.Map) *value.Map {
	object = object.With(c.kind.APIVersion(), "apiVersion").With(c.kind.Kind.Kind, "kind")
	if !c.kind.Namespaced {
		return object.Without("metadata", "namespace")
	}
	return object.With(c.Namespace, "metadata", "namespace")
}

func (c *call) checkMetadata(object *value.Map) field.ErrorList {
	var metadata metav1.ObjectMeta
	if text, err := encode(object.Dig("metadata")); err == nil {
		_ = json.UnmarshalCaseSensitivePreserveInts(text, &metadata) // checkTypes has read it
	}
	checkName := validation.NameIsDNSSubdomain
	switch kind := c.kind; {
	case kind.Group == "" && (kind.Plural == "namespaces" || kind.Plural == "services"):
		checkName = validation.NameIsDNSLabel
	case kind.Group == "rbac.authorization.k8s.io", kind.Group == "certificates.k8s.io", kind.Plural == "events", kind.Plural == "ipaddresses",
		kind.schema == nil && !patch.HasType(kind.Kind):
		checkName = func(name string, _ bool) []string { return rest.IsValidPathSegmentName(name) }
	}
	problems := validation.ValidateObjectMeta(&metadata, c.kind.Namespaced, checkName, field.NewPath("metadata"))
	slices.SortStableFunc(problems, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return problems
}

// checkPorts finds numbers in quotes where either a number or a name may stand.
// They pass for the right type, and are what classic templating makes of "{{ port }}".
func checkPorts(path *field.Path, v value.Value) (problems field.ErrorList) {
	if list, ok := v.(*value.List); ok {
		for i, item := range list.Items() {
			problems = append(problems, checkPorts(path.Index(i), item)...)
		}
	}
	object, isMap := v.(*value.Map)
	if !isMap {
		return problems
	}
	if name := path.String(); strings.HasSuffix(strings.ToLower(name), "labels") || slices.ContainsFunc(freeMaps, func(m string) bool { return strings.HasSuffix(name, m) }) {
		return nil
	}
	members := map[string]value.Value{}
	for key, item := range object.All() {
		members[value.Str(key)] = item
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		text, _ := value.AsString(members[name])
		switch _, notNumber := strconv.ParseUint(text, 10, 32); {
		case notNumber != nil:
			problems = append(problems, checkPorts(path.Child(name), members[name])...)
		case name == "port", name == "targetPort":
			problems = append(problems, field.Invalid(path.Child(name), text, "must contain at least one letter (a-z)"))
		case name == "maxSurge", name == "maxUnavailable", name == "minAvailable":
			problems = append(problems, field.Invalid(path.Child(name), text,
				"a valid percent string must be a numeric string followed by an ending '%'"))
		}
	}
	return problems
}

// freeMaps end the names of fields whose keys are the author's own.
var freeMaps = []string{"annotations", "elector", "ttributes", "options", "parameters"}
