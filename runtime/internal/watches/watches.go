// Package watches reads watches.yaml, which says what to run for each kind.
package watches

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Watch ties one kind to a playbook or a role.
type Watch struct {
	schema.GroupVersionKind
	Target
	// Position is where the watch starts, as "file:line".
	Position string
	// Finalizer is nil when the watch has none.
	Finalizer *Finalizer
	// Validate, Mutate and Convert answer the API server's webhooks. Each may be nil.
	Validate, Mutate, Convert *Target

	// ReconcilePeriod is zero where the flag decides, and negative for never.
	ReconcilePeriod time.Duration
	// Timeout is zero where a run may take any time.
	Timeout time.Duration
	// Selector is a label selector in Kubernetes' syntax, or "".
	Selector string
	// Blacklist lists the kinds that are neither watched nor cached.
	Blacklist []schema.GroupVersionKind
	// Text says how the resource's text reaches the playbook.
	Text TextMode
	// Ansible is the release that its playbooks follow.
	Ansible release.Version

	InterruptWaits              bool
	ManageStatus                bool
	Prune                       bool
	ReadyStatus                 bool
	SnakeCaseParameters         bool
	TrackChanges                bool
	WatchAnnotationsChanges     bool
	WatchClusterScopedResources bool
	WatchDependentResources     bool
	WatchReads                  bool
}

// A Target is what to run. Exactly one of Playbook and Role is set, to an
// absolute path.
type Target struct {
	Playbook, Role string
	// Vars are frozen extra variables, or nil.
	Vars *value.Map
}

// A Finalizer is what runs before a resource may go.
type Finalizer struct {
	Name string
	Target
	// Missing says that its playbook or role is not there, so Target has only vars.
	Missing error
}

// TextMode is the meaning of markUnsafe.
type TextMode int

// The text modes.
const (
	TextIsData      TextMode = iota // markUnsafe is not given
	TextIsUnsafe                    // markUnsafe: true
	TextIsEvaluated                 // markUnsafe: false
)

// Options say where a watches file's names are looked up.
type Options struct {
	// Dir is the project's folder. Relative paths start there.
	Dir string
	// RolesPath and CollectionsPath are searched for roles.
	RolesPath, CollectionsPath []string
	// Relocate, if set, says where an absolute path is to be found.
	Relocate func(path string) string
	// LookupEnv gives the values of $VAR and ${VAR}. It defaults to os.LookupEnv.
	LookupEnv func(name string) (string, bool)
}

// A File is a watches file that has been read.
type File struct {
	Watches []*Watch
	// Warnings name what the file holds in vain, such as unknown keys.
	Warnings []error
	// Errors are all the mistakes in a file that came with an error, which is the first of them.
	Errors []*Error
}

// Load reads the watches file at path. Its error is an *Error when the file
// could be read. A file that is YAML is then returned too, for what it is worth.
func Load(path string, options Options) (*File, error) {
	whole := options.absolute(path)
	text, err := os.ReadFile(whole)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no watches file at %s; start in the operator's folder, or name the file with --watches-file", whole)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the watches file: %w", err)
	}
	return Parse(filepath.Clean(path), string(text), options)
}

// Parse reads the text of a watches file, which messages call name.
func Parse(name, text string, options Options) (*File, error) {
	source := &source{name: name, text: options.expand(text)}
	root, err := source.decode()
	if err != nil {
		return nil, err
	}
	file := &File{}
	seen := map[schema.GroupVersionKind]*Watch{}
	for _, entry := range root.items("a list of watches, each starting with '- '") {
		watch := options.watch(entry)
		if first := seen[watch.GroupVersionKind]; first != nil {
			entry.fail("%s is already watched at %s; merge the two watches, or remove one", watch, first.Position)
		}
		seen[watch.GroupVersionKind] = watch
		file.Watches = append(file.Watches, watch)
	}
	if len(source.errors) > 0 {
		file.Warnings, file.Errors = source.warnings, source.errors
		return file, file.Errors[0]
	}
	if len(file.Watches) == 0 {
		root.warn("nothing is watched; add an entry with a group, version, kind and playbook")
	}
	file.Warnings = source.warnings
	return file, nil
}

// String names the watched kind, as "Kind (group/version)".
func (w *Watch) String() string { return w.Kind + " (" + w.GroupVersion().String() + ")" }

// Webhooks returns those of Convert, Mutate and Validate that the watch has.
func (w *Watch) Webhooks() []*Target {
	return slices.DeleteFunc([]*Target{w.Convert, w.Mutate, w.Validate}, func(target *Target) bool { return target == nil })
}

// Find returns the watch of a kind.
func (f *File) Find(kind schema.GroupVersionKind) (*Watch, error) {
	var watched []string
	for _, watch := range f.Watches {
		if watch.GroupVersionKind == kind {
			return watch, nil
		}
		watched = append(watched, watch.String())
	}
	name := Default(kind).String()
	return nil, fmt.Errorf("no watch is for %s; add one, or correct the resource's apiVersion and kind%s", name, spell.Hint(name, watched))
}

// Default returns the watch that gives nothing but its kind.
func Default(kind schema.GroupVersionKind) *Watch {
	return &Watch{GroupVersionKind: kind, ManageStatus: true, SnakeCaseParameters: true, WatchDependentResources: true}
}

func (o Options) expand(text string) string {
	lookup := o.LookupEnv
	if lookup == nil {
		lookup = os.LookupEnv
	}
	return os.Expand(strings.TrimPrefix(text, "\ufeff"), func(name string) string {
		if found, ok := lookup(name); ok {
			return found
		}
		return "${" + name + "}"
	})
}

func (o Options) absolute(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.Dir, path)
	}
	if whole, err := filepath.Abs(path); err == nil {
		path = whole
	}
	if o.Relocate != nil {
		path = o.Relocate(path)
	}
	return path
}
