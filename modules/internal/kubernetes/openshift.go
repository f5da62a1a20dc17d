package kubernetes

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// openShiftModule is k8s as community.okd has it. It leaves alone the images that
// OpenShift's triggers have resolved, and asks for a Project that is missing.
func openShiftModule() *plugin.Module {
	module := k8sModule(func(t *task, ctx context.Context) (*value.Map, error) {
		t.openShift = true
		return t.k8s(ctx)
	})
	module.Name, module.Aliases = "community.okd.k8s", []string{"redhat.openshift.k8s"}
	module.Doc = "Is `kubernetes.core.k8s`, but keeps the images that OpenShift's triggers have resolved, and makes a missing Project with a ProjectRequest."
	module.Groups = append(module.Groups, "community.okd.okd", "redhat.openshift.openshift")
	return module
}

const triggersAnnotation = "image.openshift.io/triggers"

// withTriggeredImages returns definition with what image triggers have written to live.
func withTriggeredImages(definition, live *value.Map) *value.Map {
	if live.String("kind") == "DeploymentConfig" {
		return withImageChanges(definition, live)
	}
	triggers := live.String("metadata", "annotations", triggersAnnotation)
	if triggers == "" {
		return definition
	}
	if given := definition.Map("metadata", "annotations"); given.Has(triggersAnnotation) {
		triggers = given.String(triggersAnnotation)
	}
	// A trigger that cannot be read resolves nothing in OpenShift either.
	parsed, _ := codec.ParseYAML(triggers)
	list, _ := parsed.(*value.List)
	for _, item := range list.Items() {
		trigger, _ := item.(*value.Map)
		parts := imageFieldPath.FindStringSubmatch(trigger.String("fieldPath"))
		if parts == nil {
			continue
		}
		pick := named(parts[3])
		if index, err := strconv.Atoi(parts[2]); err == nil {
			pick = func(i int, _ *value.Map) bool { return i == index }
		}
		definition = withLiveImage(definition, live, strings.Split(parts[1], "."), pick)
	}
	return definition
}

// imageFieldPath reads spec.containers[0].image and spec.containers[?(@.name=="web")].image.
var imageFieldPath = regexp.MustCompile(`^([\w.]+)\[(?:(\d+)|\?\(@\.name==["'\\]*([-a-z0-9]+)["'\\]*\))\]`)

// withImageChanges heeds the ImageChange triggers that a DeploymentConfig's definition lists.
func withImageChanges(definition, live *value.Map) *value.Map {
	triggers := slices.Clone(definition.List("spec", "triggers"))
	for i, item := range triggers {
		trigger, _ := item.(*value.Map)
		names := trigger.List("imageChangeParams", "containerNames")
		if trigger.String("type") != "ImageChange" || len(names) == 0 {
			continue
		}
		for _, name := range names {
			for _, containers := range []string{"containers", "initContainers"} {
				definition = withLiveImage(definition, live, []string{"spec", "template", "spec", containers}, named(value.Str(name)))
			}
		}
		triggers[i] = trigger.With(withTriggerState(trigger.Map("imageChangeParams"), live), "imageChangeParams")
		definition = definition.With(value.NewList(slices.Clone(triggers)...), "spec", "triggers")
	}
	return definition
}

// withTriggerState adds what OpenShift has noted in the live trigger for the same
// containers. A patch replaces the list of triggers, and would fire them again.
func withTriggerState(parameters, live *value.Map) *value.Map {
	for _, trigger := range mapsAt(live, "spec", "triggers") {
		state := trigger.Map("imageChangeParams")
		if !value.Equal(state.Dig("containerNames"), parameters.Dig("containerNames")) {
			continue
		}
		if state.Bool("lastTriggeredImage") {
			parameters = parameters.With(state.Dig("lastTriggeredImage"), "lastTriggeredImage")
		}
		if parameters.Bool("from") && state.String("from", "name") == parameters.String("from", "name") {
			parameters = withDefault(parameters, state.String("from", "namespace"), "from", "namespace")
		}
		break
	}
	return parameters
}

// A picker tells one container of a list, by its place or its fields.
type picker func(index int, container *value.Map) bool

func named(name string) picker {
	return func(_ int, container *value.Map) bool { return container.String("name") == name }
}

// withLiveImage gives the picked container, of the list at path, the image that it has in live.
func withLiveImage(definition, live *value.Map, path []string, pick picker) *value.Map {
	var image string
	for i, container := range mapsAt(live, path...) {
		if pick(i, container) {
			image = cmp.Or(image, container.String("image"))
		}
	}
	containers := slices.Clone(definition.List(path...))
	for i, item := range containers {
		if container, ok := item.(*value.Map); ok && image != "" && pick(i, container) {
			containers[i] = container.With(taint.MarkUnsafe(image), "image")
			return definition.With(value.NewList(containers...), path...)
		}
	}
	return definition
}
