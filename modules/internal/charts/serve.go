//go:build !slim

package charts

import (
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provenance"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/playbook-operator/playbook-operator/modules/internal/isolate"
)

func init() {
	chartJob.Serve(renderChart)
	kustomizeJob.Serve(buildKustomization)
}

// buildKustomization is `kustomize build` with its defaults: no plugins, and no files outside a kustomization's own folder.
func buildKustomization(dir string) (string, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		// kustomize keeps only the text of the errors that it wraps.
		if text := err.Error(); strings.Contains(text, isolate.ErrNoNetwork.Error()) || strings.Contains(text, "no 'git' program") {
			return "", fmt.Errorf("%w; copy the remote resources into the project, or name a program that may fetch them in binary_path", err)
		}
		return "", err
	}
	manifests, err := built.AsYaml()
	// kustomize takes this program's version for its own, and "(devel)" or "+dirty" is no label's value.
	const managedBy = konfig.ManagedbyLabelKey + ": kustomize-"
	return strings.ReplaceAll(string(manifests), managedBy+provenance.GetProvenance().Semver()+"\n", managedBy+"v5\n"), err
}
