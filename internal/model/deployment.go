package model

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Deployment is the one that runs the operator.
type Deployment struct {
	// Manifest is the Deployment after its kustomize patches, or the entry of a ClusterServiceVersion.
	Manifest
	// Container is the operator's.
	Container *value.Map

	// csv is the ClusterServiceVersion that holds it, or nil.
	csv *value.Map
	// siblings are the files that are applied with it.
	siblings []*file
}

// Deployment returns the operator's, or nil. It is the one that config/default deploys, or
// else the likeliest among the manifests, or else that of a ClusterServiceVersion.
func (p *Project) Deployment() *Deployment { return p.deployment() }

func (p *Project) findDeployment() *Deployment {
	tree := p.deployed()
	for _, m := range ofKind(tree.files, "Deployment") {
		m.Object = tree.patched(m.Object)
		if container := operatorIn(m.Object); container != nil {
			return &Deployment{Manifest: m, Container: container, siblings: tree.files}
		}
	}
	for _, f := range p.files() {
		for _, m := range ofKind([]*file{f}, "Deployment") {
			// A patch has no image, or no selector.
			if container := operatorIn(m.Object); container.Has("image") && m.Object.Map("spec").Has("selector") {
				return &Deployment{Manifest: m, Container: container, siblings: p.filesNear(f)}
			}
		}
	}
	for _, f := range p.files() {
		for _, csv := range ofKind([]*file{f}, "ClusterServiceVersion") {
			for _, entry := range mappings(csv.Object.List("spec", "install", "spec", "deployments")) {
				if container := operatorIn(entry); container != nil {
					return &Deployment{Manifest: Manifest{entry, csv.Place}, Container: container, csv: csv.Object}
				}
			}
		}
	}
	return nil
}

// filesNear lists the files under the same top folder as f.
func (p *Project) filesNear(f *file) []*file {
	top := func(f *file) string { return f.path[:strings.IndexByte(f.path, '/')+1] }
	return slices.DeleteFunc(slices.Clone(p.files()), func(other *file) bool { return top(other) != top(f) })
}

// operatorIn returns the container that looks most like an operator's, or nil.
func operatorIn(deployment *value.Map) *value.Map {
	containers := mappings(deployment.List("spec", "template", "spec", "containers"))
	isConfigured := func(container *value.Map) bool {
		return slices.ContainsFunc(mappings(container.List("env")), func(variable *value.Map) bool {
			name := variable.String("name")
			return name == "WATCH_NAMESPACE" || name == "OPERATOR_NAME" || strings.HasPrefix(name, "ANSIBLE_")
		})
	}
	isNamed := func(container *value.Map) bool {
		name := container.String("name")
		return name == "manager" || strings.HasSuffix(name, "-manager") || strings.HasSuffix(name, "operator")
	}
	for _, fits := range []func(*value.Map) bool{isConfigured, isNamed} {
		if i := slices.IndexFunc(containers, fits); i >= 0 {
			return containers[i]
		}
	}
	return nil
}

// ServiceAccount names the account as which the operator runs.
func (d *Deployment) ServiceAccount() string {
	pod := d.Object.Map("spec", "template", "spec")
	return cmp.Or(pod.String("serviceAccountName"), pod.String("serviceAccount"), "default")
}

// WatchesOwnNamespace reports whether the operator sees only the namespace that it runs in. d may be nil.
func (d *Deployment) WatchesOwnNamespace() bool {
	return d != nil && slices.ContainsFunc(mappings(d.Container.List("env")), func(variable *value.Map) bool {
		return variable.String("name") == "WATCH_NAMESPACE" && strings.HasPrefix(variable.String("valueFrom", "fieldRef", "fieldPath"), "metadata.")
	})
}

// Env returns the operator's environment: the image's, under the Deployment's. namespace is that of
// the resource at hand, and the operator is taken to run there unless it is deployed to watch others.
// A variable whose value is not in the project, such as one from a Secret or a placeholder, is left out.
func (p *Project) Env(namespace string) map[string]string {
	env, d := maps.Clone(p.Image().Env), p.Deployment()
	if d == nil {
		return env
	}
	if !d.WatchesOwnNamespace() {
		namespace = cmp.Or(p.deployed().namespace, d.Object.String("metadata", "namespace"), namespace)
	}
	for _, source := range mappings(d.Container.List("envFrom")) {
		for name, text := range d.configMap(source.String("configMapRef", "name")).All() {
			env[source.String("prefix")+value.Str(name)] = value.Str(text)
		}
	}
	fields := map[string]string{
		"metadata.namespace": namespace, "metadata.annotations['olm.targetNamespaces']": namespace,
		"metadata.name": cmp.Or(d.Object.String("metadata", "name"), d.Object.String("name")), "spec.serviceAccountName": d.ServiceAccount(),
	}
	for _, variable := range mappings(d.Container.List("env")) {
		name, from := variable.String("name"), variable.Map("valueFrom")
		if placeholder.MatchString(variable.String("value")) {
			delete(env, name)
		} else if from == nil {
			env[name] = expandReferences(variable.String("value"), env)
		} else if text, known := fields[from.String("fieldRef", "fieldPath")]; known {
			env[name] = text
		} else if text, known := d.configMap(from.String("configMapKeyRef", "name")).Get(from.String("configMapKeyRef", "key")); known {
			env[name] = value.Str(text)
		} else {
			delete(env, name)
		}
	}
	return env
}

// configMap returns the data of a ConfigMap that is deployed with the operator, or nil.
func (d *Deployment) configMap(name string) *value.Map {
	for _, m := range ofKind(d.siblings, "ConfigMap") {
		if sameName(name, m.Object.String("metadata", "name")) {
			return m.Object.Map("data")
		}
	}
	return nil
}

// placeholder matches what envsubst fills in when a manifest is released.
var placeholder = regexp.MustCompile(`^\S*\$\{[A-Z][A-Z0-9_]*\}\S*$`)

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expandReferences replaces $(NAME) as the kubelet does.
func expandReferences(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if found == "$$" {
			return "$"
		}
		if text, known := env[found[2:len(found)-1]]; known {
			return text
		}
		return found
	})
}

// Arguments returns the operator's command line, from the image and the Deployment.
func (p *Project) Arguments() []string { return slices.Clone(p.arguments()) }

func (p *Project) findArguments() []string {
	image, d := p.Image(), p.Deployment()
	entrypoint, command := image.Entrypoint, image.Command
	if d == nil {
		return slices.Concat(entrypoint, command)
	}
	env := p.Env("default")
	expanded := func(key string) (words []string) {
		for _, word := range d.Container.Strings(key) {
			words = append(words, expandReferences(word, env))
		}
		return words
	}
	if words := expanded("command"); words != nil {
		entrypoint, command = words, nil
	}
	if words := expanded("args"); words != nil {
		command = words
	}
	return slices.Concat(entrypoint, command)
}

// Flag returns the last value that Arguments gives a flag, such as "watches-file", or "".
// A flag that has no value is "true".
func (p *Project) Flag(name string) (text string) {
	words := p.Arguments()
	for i, word := range words {
		if given, ok := strings.CutPrefix(word, "--"+name+"="); ok {
			text = given
		} else if word == "--"+name {
			if text = "true"; i+1 < len(words) && !isFlag(words[i+1]) {
				text = words[i+1]
			}
		}
	}
	return text
}

// isFlag tells "--tags" from the value "--tags a".
func isFlag(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return strings.HasPrefix(name, "--") && !strings.Contains(name, " ")
}
