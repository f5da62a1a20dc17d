package preview

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Manifest is an object in a file.
type Manifest struct {
	Object *value.Map
	// Place is "file:line".
	Place string
}

// ReadManifests reads a file as kubectl does, or the manifests in a folder.
// Messages call it name.
func ReadManifests(path, name string) (all []Manifest, err error) {
	files, notFolder := os.ReadDir(path)
	if notFolder != nil {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
		}
		return ParseManifests(text, name)
	}
	for _, file := range files {
		if isManifest(file) {
			found, err := ReadManifests(filepath.Join(path, file.Name()), filepath.Join(name, file.Name()))
			if err != nil {
				return nil, err
			}
			all = append(all, found...)
		}
	}
	return all, nil
}

func isManifest(file fs.DirEntry) bool {
	return !file.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(file.Name())) && !strings.HasPrefix(file.Name(), "kustomization.")
}

// ParseManifests reads YAML documents, or JSON. A List stands for its items.
func ParseManifests(text []byte, name string) (all []Manifest, err error) {
	// PowerShell's > writes UTF-16.
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	line := 1
	for _, document := range documents(string(text)) {
		place := fmt.Sprintf("%s:%d", name, line+strings.Count(document[:len(document)-len(strings.TrimLeft(document, "\r\n"))], "\n"))
		// The empty lines make the parser count from the top of the file.
		asJSON, err := yaml.YAMLToJSON([]byte(strings.Repeat("\n", line-1) + document))
		if err != nil {
			return nil, fmt.Errorf("%s: invalid YAML: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
		}
		// The parser would let the second object's keys replace those of the first.
		if kinds := regexp.MustCompile(`(?m)^kind:`).FindAllStringIndex(document, 2); len(kinds) > 1 {
			return nil, fmt.Errorf("%s:%d: this document has a kind already; put a line of --- between objects", name, line+strings.Count(document[:kinds[1][0]], "\n"))
		}
		line += strings.Count(document, "\n")
		parsed, err := codec.ParseUnsafeJSON(asJSON)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		} else if parsed == nil {
			continue
		}
		items := []value.Value{parsed}
		if list, _ := parsed.(*value.Map); strings.HasSuffix(list.String("kind"), "List") && list.Has("items") {
			items = list.List("items")
		}
		for _, item := range items {
			object, _ := item.(*value.Map)
			if object.String("apiVersion") == "" || object.String("kind") == "" || object.String("metadata", "name") == "" {
				return nil, fmt.Errorf("%s: this is not a Kubernetes object; give it an apiVersion, a kind and a metadata.name", place)
			}
			all = append(all, Manifest{object, place})
		}
	}
	return all, nil
}

// documents splits JSON values in a row, as jq prints them, or else YAML documents. It drops no line break.
func documents(text string) (all []string) {
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		start := decoder.InputOffset()
		switch err := decoder.Decode(new(json.RawMessage)); {
		case errors.Is(err, io.EOF):
			return all
		case err != nil:
			return regexp.MustCompile(`(?m)^(?:---|\.\.\.)(?:[ \t]+|\r?$)|^%YAML .*`).Split(text, -1)
		}
		all = append(all, text[start:decoder.InputOffset()])
	}
}

// Matches reports whether a label selector matches the object.
func (m Manifest) Matches(selector string) bool {
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(standin.Labels(m.Object))
}

// IsDefinition reports whether a manifest is a CustomResourceDefinition.
func (m Manifest) IsDefinition() bool {
	return m.Object.String("kind") == "CustomResourceDefinition" && m.Object.String("apiVersion") == "apiextensions.k8s.io/v1"
}

// FindDefinitions returns the CRDs that are installed with the project in dir: all
// those in config/crd and, while a watched kind lacks one, those of the watched
// groups in other folders, nearest first.
func FindDefinitions(dir string, jobs []reconcile.Job) (found []Manifest) {
	add := func(path string, wanted func(group string) bool) {
		text, _ := os.ReadFile(filepath.Join(dir, path)) // what cannot be read defines nothing
		if !bytes.Contains(text, []byte("CustomResourceDefinition")) {
			return
		}
		manifests, _ := ParseManifests(text, path)
		for _, m := range manifests {
			isNew := !slices.ContainsFunc(found, func(old Manifest) bool {
				return old.Object.String("metadata", "name") == m.Object.String("metadata", "name")
			})
			// A kustomize patch for a CRD has no versions.
			if m.IsDefinition() && m.Object.Bool("spec", "names") && m.Object.Bool("spec", "versions") && isNew && wanted(m.Object.String("spec", "group")) {
				found = append(found, m)
			}
		}
	}
	paths := manifestsUnder(dir)
	for _, path := range paths {
		if strings.HasPrefix(path, "config/crd/") {
			add(path, func(string) bool { return true })
		}
	}
	lacksDefinition := func(job reconcile.Job) bool {
		return strings.Contains(job.Group, ".") && !slices.ContainsFunc(found, func(m Manifest) bool {
			return m.Object.String("spec", "group") == job.Group && m.Object.String("spec", "names", "kind") == job.Kind
		})
	}
	for i, path := range paths {
		if (i == 0 || filepath.Dir(path) != filepath.Dir(paths[i-1])) && !slices.ContainsFunc(jobs, lacksDefinition) {
			break
		}
		add(path, func(group string) bool {
			return slices.ContainsFunc(jobs, func(job reconcile.Job) bool { return job.Group == group })
		})
	}
	return found
}

// manifestsUnder leaves out the folders from which playbooks install things themselves.
func manifestsUnder(dir string) (paths []string) {
	const deepest = 6
	depth := func(path string) int { return strings.Count(path, "/") }
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, file fs.DirEntry, err error) error { // it skips what it cannot read
		switch {
		case err != nil || path == ".":
		case file.IsDir() && (depth(path) >= deepest || strings.HasPrefix(file.Name(), ".") ||
			slices.Contains([]string{"files", "templates", "vendor", "node_modules", "ansible_collections"}, file.Name())):
			return fs.SkipDir
		case isManifest(file):
			paths = append(paths, path)
		}
		return nil
	})
	slices.SortStableFunc(paths, func(a, b string) int { return cmp.Compare(depth(a), depth(b)) })
	return paths
}
