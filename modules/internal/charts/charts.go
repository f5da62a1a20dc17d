// Package charts implements the plugins of kubernetes.core that render manifests:
// helm_template on Helm's loader and engine, and the kustomize lookup on kustomize's library.
// Both render in a process of their own, through package isolate, so the slim build links neither library.
package charts

import (
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// unknown is how plugin.Arg.Outline spells what only a run can tell.
const unknown = "{{}}"

// Register adds the plugins to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(helmTemplateModule())
	registry.Lookups.Add(kustomizeLookup())
}

// locate returns the absolute path of a file or a folder: the one that Ansible would use, or else a role's.
func locate(scope plugin.Scope, name string) (path string, found bool) {
	for _, path := range []string{files.Source(scope, name), name} {
		if files.Exists(path) {
			path, err := filepath.Abs(path)
			return path, err == nil
		}
	}
	path, err := scope.FindFile("files", name)
	return path, err == nil
}

// noteSecrets masks the values of the Secrets among manifests, which may have been
// generated, from now on and not only once they are written.
func noteSecrets(scope plugin.Scope, manifests string) {
	for document := range strings.SplitSeq(manifests, "\n---") {
		if !strings.Contains(document, "Secret") {
			continue
		}
		parsed, _ := codec.ParseYAML(document) // the task that uses it reports what is wrong
		if object, _ := parsed.(*value.Map); object.String("kind") == "Secret" {
			hosting.Of(scope).Secrets.AddObject(object)
		}
	}
}
