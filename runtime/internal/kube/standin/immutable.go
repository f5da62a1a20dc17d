package standin

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/patch"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A fixture is some fields that an update may not change.
type fixture struct {
	// paths have dots between their names, and spaces between them.
	paths   string
	refusal *field.Error
	// applies, unless it is nil, says whether the fields of an object are fixed.
	applies func(before, after *value.Map) bool
}

func invalid(path, reason string) *field.Error {
	return field.Invalid(field.NewPath(path), field.OmitValueType{}, reason)
}

func forbidden(path, reason string) *field.Error { return field.Forbidden(field.NewPath(path), reason) }

func immutable(path string) fixture {
	return fixture{paths: path, refusal: invalid(path, "field is immutable")}
}

func sealed(path string) fixture {
	return fixture{path, forbidden(path, "field is immutable when `immutable` is set"), func(before, _ *value.Map) bool { return before.Bool("immutable") }}
}

var (
	fixedRole  = fixture{paths: "roleRef", refusal: invalid("roleRef", "cannot change roleRef")}
	fixedClaim = forbidden("spec", "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims")
)

// fixtures are those that operators meet. The server's validation is not in any library.
// The reasons are its own, since playbooks match on them.
var fixtures = map[string][]fixture{
	"apps Deployment": {immutable("spec.selector")},
	"apps DaemonSet":  {immutable("spec.selector")},
	"apps ReplicaSet": {immutable("spec.selector")},
	"apps StatefulSet": {{
		paths: "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy",
		refusal: forbidden("spec", "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"),
	}},
	"batch Job": {{"spec.template", immutable("spec.template").refusal, func(before, _ *value.Map) bool { return !before.Bool("spec", "suspend") }}},

	"rbac.authorization.k8s.io RoleBinding":        {fixedRole},
	"rbac.authorization.k8s.io ClusterRoleBinding": {fixedRole},

	" ConfigMap": {sealed("immutable"), sealed("data"), sealed("binaryData")},
	" Secret":    {sealed("immutable"), sealed("data"), immutable("type")},
	" Service": {{"spec.clusterIP", invalid("spec.clusterIPs[0]", "may not change once set"), func(before, after *value.Map) bool {
		return before.String("spec", "type") != "ExternalName" && after.String("spec", "type") != "ExternalName"
	}}},
	" PersistentVolumeClaim": {
		{paths: "spec.accessModes spec.volumeMode spec.selector", refusal: fixedClaim},
		{"spec.storageClassName", fixedClaim, func(before, _ *value.Map) bool { return before.Map("spec").Has("storageClassName") }},
	},
	" Pod": {{
		paths:   "spec.restartPolicy spec.containers.command spec.containers.args spec.containers.env spec.containers.envFrom spec.containers.ports",
		refusal: forbidden("spec", "pod updates may not change fields other than `spec.containers[*].image`, and a few others"),
	}},
}

// checkUpdate refuses a change to a field that is fixed once its object is made.
func (c *call) checkUpdate(e *entry, after *value.Map) (problems field.ErrorList) {
	if e.Object == nil {
		return nil
	}
	for _, fixed := range fixtures[c.kind.Group+" "+c.kind.Kind.Kind] {
		changes := func(path string) bool {
			differs := func(before *value.Map) bool {
				return patch.Differs(c.kind.Kind, before, after, strings.Split(path, "."))
			}
			return differs(e.Object) && (e.Written == nil || differs(e.Written)) // after may lack or repeat what the cluster has added
		}
		if (fixed.applies == nil || fixed.applies(e.Object, after)) && slices.ContainsFunc(strings.Fields(fixed.paths), changes) {
			problems = append(problems, fixed.refusal)
		}
	}
	return problems
}
