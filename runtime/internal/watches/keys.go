package watches

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func (o Options) watch(entry node) *Watch {
	keys := entry.mapping("a watch: a mapping with group, version, kind, and playbook or role")
	w := Default(kindOf(keys))
	w.Position = entry.position()
	for _, name := range []string{"version", "kind"} {
		if keys.get(name).text() == "" {
			keys.missing(name, "add the "+name+" of the resource to watch")
		}
	}
	if strings.Contains(w.Version, "/") {
		keys.get("version").fail("version is %q; put what precedes the slash under 'group'", w.Version)
	}

	w.ReconcilePeriod = keys.get("reconcilePeriod").duration()
	if w.Timeout = keys.get("timeout").duration(); w.Timeout < 0 {
		keys.get("timeout").mismatch("a duration that is not negative")
	}
	w.Ansible = ansibleVersion(keys.get("ansibleVersion"))
	w.Selector = selector(keys.get("selector"))
	for _, item := range keys.get("blacklist").items("a list of kinds") {
		kind := item.mapping("a mapping with group, version and kind")
		w.Blacklist = append(w.Blacklist, kindOf(kind))
		kind.warnOfUnknown()
	}
	keys.get("maxRunnerArtifacts").wholeNumber() // no artifacts are written

	keys.get("interruptWaits").boolean(&w.InterruptWaits)
	keys.get("manageStatus").boolean(&w.ManageStatus)
	keys.get("prune").boolean(&w.Prune)
	keys.get("readyStatus").boolean(&w.ReadyStatus)
	keys.get("snakeCaseParameters").boolean(&w.SnakeCaseParameters)
	keys.get("trackChanges").boolean(&w.TrackChanges)
	keys.get("watchAnnotationsChanges").boolean(&w.WatchAnnotationsChanges)
	keys.get("watchClusterScopedResources").boolean(&w.WatchClusterScopedResources)
	keys.get("watchDependentResources").boolean(&w.WatchDependentResources)
	keys.get("watchReads").boolean(&w.WatchReads)
	var markUnsafe bool
	if keys.get("markUnsafe").boolean(&markUnsafe) {
		w.Text = TextIsEvaluated
		if markUnsafe {
			w.Text = TextIsUnsafe
		}
	}

	if w.Target = o.target(keys, node.fail); !namesTarget(keys) {
		if chart := keys.get("chart"); chart.given() {
			chart.fail("'chart' belongs to a Helm operator; run this file with helm-operator, or give a 'playbook' or 'role'")
		}
		keys.missing("playbook", "add 'playbook' or 'role', to say what runs")
	}
	if finalizer := keys.get("finalizer"); finalizer.given() {
		w.Finalizer = o.finalizer(finalizer, w.Target)
	}
	w.Validate, w.Mutate, w.Convert = o.webhook(keys.get("validate")), o.webhook(keys.get("mutate")), o.webhook(keys.get("convert"))
	keys.warnOfUnknown()
	return w
}

func ansibleVersion(entry node) release.Version {
	text := entry.text()
	if _, isNumber := entry.value.(float64); isNumber && entry.syntax.Value != "" {
		text = entry.syntax.Value // as a number, 2.20 is 2.2
	}
	version, err := release.Parse(text)
	if err != nil {
		entry.fail("%v", err)
	}
	return version
}

// webhook returns nil for a key that is not given.
func (o Options) webhook(entry node) *Target {
	if !entry.given() {
		return nil
	}
	keys := entry.mapping("a mapping with playbook or role")
	target := o.target(keys, node.fail)
	if !namesTarget(keys) {
		keys.missing("playbook", "add 'playbook' or 'role', to say what answers the webhook")
	}
	keys.warnOfUnknown()
	return &target
}

func kindOf(keys *mapping) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: keys.get("group").text(), Version: keys.get("version").text(), Kind: keys.get("kind").text()}
}

func (o Options) finalizer(entry node, main Target) *Finalizer {
	keys := entry.mapping("a mapping with name, and playbook, role or vars")
	name := keys.get("name")
	// ansible-operator starts with these mistakes, and so an operator may have them.
	var missing error
	report := node.fail
	if vars, _ := keys.get("vars").value.(*value.Map); vars.Len() > 0 {
		report = func(at node, format string, arguments ...any) {
			missing = at.errorf(format, arguments...)
			at.warn(format, arguments...)
		}
	}
	target := o.target(keys, report)
	if name.text() == "" {
		keys.missing("name", "name the finalizer, as in example.com/finalizer")
	} else if len(validation.IsQualifiedName(name.text())) > 0 {
		name.warn("Kubernetes refuses %q as a finalizer's name; use the form example.com/finalizer", name.text())
	}
	switch {
	case namesTarget(keys):
	case target.Vars.Len() > 0:
		target.Playbook, target.Role = main.Playbook, main.Role
	default:
		keys.missing("playbook", "give the finalizer a 'playbook' or 'role', or 'vars' to run the main one with")
	}
	keys.warnOfUnknown()
	return &Finalizer{Name: name.text(), Target: target, Missing: missing}
}

func selector(entry node) string {
	keys := entry.mapping("a label selector: a mapping with matchLabels or matchExpressions")
	wanted := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	for name, label := range keys.get("matchLabels").mapping("a mapping of labels").all() {
		wanted.MatchLabels[name] = label.text()
	}
	for _, item := range keys.get("matchExpressions").items("a list of expressions") {
		parts := item.mapping("a mapping with key, operator and values")
		expression := metav1.LabelSelectorRequirement{
			Key:      parts.get("key").text(),
			Operator: metav1.LabelSelectorOperator(parts.get("operator").text()),
		}
		for _, choice := range parts.get("values").items("a list of values") {
			expression.Values = append(expression.Values, choice.text())
		}
		parts.warnOfUnknown()
		wanted.MatchExpressions = append(wanted.MatchExpressions, expression)
	}
	keys.warnOfUnknown()
	parsed, err := metav1.LabelSelectorAsSelector(wanted)
	if err != nil {
		entry.fail("the selector is invalid: %v; use label names and values, with the operators In, NotIn, Exists and DoesNotExist", err)
		return ""
	}
	return parsed.String()
}
