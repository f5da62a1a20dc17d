package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yamlnode "gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// options are all that decides what a side makes.
type options struct {
	Dir, Watches, Resource            string
	Setup, Kinds, Env, Answers, After []string
	OpenShift                         bool
}

// A subject is the operator and the resource under comparison.
type subject struct {
	options
	scratch     string
	resource    *unstructured.Unstructured
	watch       watch
	watchesFile string
	// standIns are the manifests that Kinds and OpenShift ask for.
	standIns []string
	// earlier has a subject for each of After.
	earlier []*subject
}

// A watch is an entry of watches.yaml. It is read here, not by the runtime, so
// that Ansible's side cannot inherit the runtime's mistakes.
type watch struct {
	schema.GroupVersionKind
	target
	SnakeCaseParameters, ManageStatus *bool
	MarkUnsafe                        bool
	Finalizer                         *struct {
		Name string
		target
	}
}

type target struct {
	Playbook, Role string
	Vars           map[string]any
}

func onByDefault(setting *bool) bool { return setting == nil || *setting }

func loadSubject(o options, scratch string) (s *subject, err error) {
	s = &subject{options: o, scratch: scratch, resource: &unstructured.Unstructured{}}
	if s.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(o.Resource)
	if err != nil {
		return nil, err
	}
	if err := yaml.Unmarshal(text, s.resource); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Resource, err)
	}
	s.resource.SetNamespace(cmp.Or(s.resource.GetNamespace(), "default")) // ignored for a cluster-scoped kind
	for _, o.Resource = range s.After {
		o.After = nil
		earlier, err := loadSubject(o, scratch)
		if err != nil {
			return nil, err
		}
		s.earlier = append(s.earlier, earlier)
	}
	return s, errors.Join(s.loadWatch(), s.writeStandIns())
}

func (s *subject) writeStandIns() error {
	kinds, objects := s.Kinds, ""
	if s.OpenShift {
		kinds, objects = slices.Concat(openShiftKinds, kinds), openShiftObjects
	}
	watched := []schema.GroupVersionKind{s.resource.GroupVersionKind()}
	for _, earlier := range s.earlier {
		watched = append(watched, earlier.resource.GroupVersionKind())
	}
	definitions, err := permissiveCRDs(kinds, watched)
	for i, manifest := range []string{definitions, objects} {
		if manifest != "" {
			path := filepath.Join(s.scratch, fmt.Sprintf("stand-ins-%d.yaml", i))
			s.standIns, err = append(s.standIns, path), errors.Join(err, os.WriteFile(path, []byte(manifest), 0o600))
		}
	}
	return err
}

// loadWatch finds the resource's watch, and writes a file with that entry alone, as
// Ansible's side runs no other. The operator's folder has the place of the image's home.
func (s *subject) loadWatch() error {
	path := filepath.Join(s.Dir, s.Watches)
	original, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := strings.NewReplacer("/opt/ansible/", s.Dir+"/", "${HOME}/", s.Dir+"/").Replace(string(original))
	expanded := []byte(os.Expand(text, s.expand))
	var watches []watch
	var entries []yamlnode.Node
	if err := cmp.Or(yaml.Unmarshal(expanded, &watches), yamlnode.Unmarshal(expanded, &entries)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	kind := s.resource.GroupVersionKind()
	i := slices.IndexFunc(watches, func(w watch) bool { return w.GroupVersionKind == kind })
	if i < 0 {
		return fmt.Errorf("%s does not watch %s", path, kind)
	}
	s.watch, s.watchesFile = watches[i], filepath.Join(s.scratch, "watches-"+kind.GroupKind().String()+".yaml")
	inline(&entries[i])
	entry, err := yamlnode.Marshal(entries[i : i+1])
	return errors.Join(err, os.WriteFile(s.watchesFile, entry, 0o600))
}

// inline replaces aliases, whose anchors may be in other entries.
func inline(node *yamlnode.Node) {
	if node.Alias != nil {
		*node = *node.Alias
	}
	node.Anchor = ""
	for _, child := range node.Content {
		inline(child)
	}
}

func (s *subject) expand(name string) string {
	for _, setting := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(setting, name+"="); ok {
			return value
		}
	}
	return "${" + name + "}"
}

// settings are the operator's variables. Little of the caller's environment is
// among them, so that nothing leads a playbook to the caller's own cluster.
func (s *subject) settings() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return !strings.HasPrefix(setting, "ANSIBLE_") && !strings.HasPrefix(setting, "PLAYBOOK_OPERATOR_")
	})
	return slices.Concat(inherited, s.Env)
}

func (s *subject) environment(kubeconfig string) []string {
	return slices.Concat(
		[]string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "TZ=UTC", "PYTHONDONTWRITEBYTECODE=1", "HOME=" + s.scratch, "TMPDIR=" + s.scratch},
		s.settings(),
		[]string{"KUBECONFIG=" + kubeconfig},
	)
}

// sideFormat changes whenever a side that was kept can no longer be compared with a new one.
const sideFormat = 2

// fingerprint changes with the options, the settings and any file of the input.
func (s *subject) fingerprint() (string, error) {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%d %#v %q", sideFormat, s.options, s.settings())
	for _, root := range slices.Concat([]string{s.Dir + "/", s.Resource}, s.Setup, s.After) {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() && entry.Name() != ".git" {
				return err
			}
			if entry.IsDir() {
				return fs.SkipDir
			}
			content, _ := os.ReadFile(path) // what cannot be read is no input
			_, err = fmt.Fprintf(sum, "%q %x", path, sha256.Sum256(content))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), nil
}
