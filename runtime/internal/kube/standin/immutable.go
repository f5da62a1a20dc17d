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
		paths: "spec.selector spec.serviceName spec.volumeClaimTemplates.metadata spec.volumeClaimTemplates.spec spec.podManagementPolicy",
		refusal: forbidden("spec", "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden"),
	}},
	"batch Job": {
		{"spec.completions", immutable("spec.completions").refusal, func(_, after *value.Map) bool { return after.String("spec", "completionMode") != "Indexed" }},
		{"spec.template", immutable("spec.template").refusal, func(before, _ *value.Map) bool { return !before.Bool("spec", "suspend") }},
	},

	"rbac.authorization.k8s.io RoleBinding":        {fixedRole},
	"rbac.authorization.k8s.io ClusterRoleBinding": {fixedRole},

	" ConfigMap": {sealed("immutable"), sealed("data"), sealed("binaryData")},
	" Secret":    {sealed("immutable"), sealed("data"), immutable("type")},
	" Service": {{"spec.clusterIP", invalid("spec.clusterIPs[0]", "may not change once set"), func(before, after *value.Map) bool {
		return before.String("spec", "type") != "ExternalName" && after.String("spec", "type") != "ExternalName"
	}}},
	" PersistentVolumeClaim": {
		{paths: "spec.accessModes spec.volumeMode spec.selector", refusal: fixedClaim},
		{"spec.storageClassName", fixedClaim, func(before, _ *value.Map) bool { return before.Dig("spec", "storageClassName") != nil }},
		// One that is not bound may not grow either, but a real cluster might have bound it by now.
		{"spec.resources", fixedClaim, func(before, after *value.Map) bool { return !isBound(before) && shrinks(before, after) }},
		{"spec.resources", forbidden("spec.resources.requests.storage", "field can not be less than status.capacity"), func(before, after *value.Map) bool {
			return isBound(before) && shrinks(before, after) && patch.CompareQuantities(request(after), before.Dig("status", "capacity", "storage")) <= 0
		}},
	},
	" Pod": {{
		paths:   "spec.restartPolicy spec.containers.command spec.containers.args spec.containers.env spec.containers.envFrom spec.containers.ports",
		refusal: forbidden("spec", "pod updates may not change fields other than `spec.containers[*].image`, and a few others"),
	}},
}

// essentials are fields without which no object of a kind is valid. One that lacks
// its own is a sketch that an author has given, and says nothing of what it leaves out.
var essentials = map[string]string{
	"Deployment": "spec.selector", "DaemonSet": "spec.selector", "ReplicaSet": "spec.selector", "StatefulSet": "spec.selector",
	"Job": "spec.template.spec.restartPolicy", "RoleBinding": "roleRef", "ClusterRoleBinding": "roleRef",
	"Service": "spec.ports", "PersistentVolumeClaim": "spec.accessModes", "Pod": "spec.containers",
}

// checkUpdate refuses a change to a field that is fixed once its object is made.
func (c *call) checkUpdate(before, after State) (problems field.ErrorList) {
	kind := c.kind.Kind
	essential, hasOne := essentials[kind.Kind]
	if before.Object == nil || hasOne && before.Object.Dig(strings.Split(essential, ".")...) == nil {
		return nil
	}
	changes := func(dotted string) bool {
		path := strings.Split(dotted, ".")
		if !patch.Differs(kind, before.Object, after.Object, path) {
			return false
		}
		// A patch is applied to what was written, and so lacks what a live cluster has added.
		return c.replaces() || before.Written == nil || patch.Differs(kind, before.Written, after.Written, path)
	}
	for _, fixed := range fixtures[kind.Group+" "+kind.Kind] {
		if (fixed.applies == nil || fixed.applies(before.Object, after.Object)) && slices.ContainsFunc(strings.Fields(fixed.paths), changes) {
			problems = append(problems, fixed.refusal)
		}
	}
	return problems
}

func isBound(claim *value.Map) bool { return claim.String("status", "phase") == "Bound" }

func request(claim *value.Map) value.Value {
	return claim.Dig("spec", "resources", "requests", "storage")
}

func shrinks(before, after *value.Map) bool {
	return patch.CompareQuantities(request(after), request(before)) < 0
}
