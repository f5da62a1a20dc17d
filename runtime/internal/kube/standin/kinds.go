package standin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/discovery"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A served kind is one that the server takes requests for. One without a name
// only makes its API version known.
type served struct {
	*plugin.Kind
	// schema is a CRD's, or nil.
	schema *model.Schema
	// guessed says that the scope is a guess, which the first write corrects.
	guessed bool
	// live says that the live cluster serves it.
	live bool
}

// serve adds kinds, each in the place of any of its name. A group's first version is its preferred one.
func (s *Server) serve(kinds ...*served) {
	for _, kind := range kinds {
		s.kinds = slices.DeleteFunc(s.kinds, func(old *served) bool {
			return old.Kind.Kind == kind.Kind.Kind && old.APIVersion() == kind.APIVersion()
		})
		first := slices.IndexFunc(s.kinds, func(old *served) bool { return old.Group == kind.Group })
		kind.Preferred = first < 0 || s.kinds[first].Version == kind.Version
		s.kinds = append(s.kinds, kind)
	}
}

func (s *Server) ownKinds() []*plugin.Kind {
	kinds := make([]*plugin.Kind, len(s.kinds))
	for i, kind := range s.kinds {
		kinds[i] = kind.Kind
	}
	return kinds
}

func (s *Server) find(ctx context.Context, apiVersion, name string) (*served, error) {
	// Nearly every request names a kind in full.
	group, version := splitAPIVersion(apiVersion)
	if i := slices.IndexFunc(s.kinds, func(kind *served) bool { return kind.Plural == name && kind.Group == group && kind.Version == version }); i >= 0 {
		return s.kinds[i], nil
	}
	kinds := s.ownKinds()
	kind, err := discovery.Match(kinds, apiVersion, name)
	switch {
	case err == nil:
		return s.kinds[slices.Index(kinds, kind)], nil
	case s.Live != nil:
		kind, err = s.directory.Resolve(ctx, apiVersion, name)
		return &served{Kind: kind, live: true}, err
	}
	return nil, err
}

// Resolve is hosting.Cluster's.
func (s *Server) Resolve(ctx context.Context, apiVersion, name string) (*plugin.Kind, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, err := s.find(ctx, apiVersion, name)
	group, _ := splitAPIVersion(apiVersion)
	switch {
	case err == nil:
		return kind.Kind, nil
	case s.Live != nil || !isForeign(group):
	case slices.Contains(s.open, group) && isKindName(name):
		return s.assume(apiVersion, name, true, true).Kind, nil
	case !slices.Contains(s.open, group):
		s.Note("was told that the cluster has no %s (%s); for one that does, add --api-groups %s", name, apiVersion, apiVersion)
	}
	return nil, err
}

// Groups is hosting.Cluster's.
func (s *Server) Groups(ctx context.Context) (groups []string, err error) {
	if s.Live != nil {
		groups, err = s.directory.Groups(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kind := range s.kinds {
		if kind.Group != "" && !slices.Contains(groups, kind.Group) {
			groups = append(groups, kind.Group)
		}
	}
	return groups, err
}

// Kinds is hosting.Cluster's.
func (s *Server) Kinds(ctx context.Context) (kinds []*plugin.Kind, err error) {
	if s.Live != nil {
		kinds, err = s.directory.Kinds(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(kinds, s.ownKinds()...), err
}

// Expect says that an object is about to be written. A cluster in memory takes
// its kind to be installed, unless it could only be one of Kubernetes' own.
func (s *Server) Expect(object *value.Map) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apiVersion, name := object.String("apiVersion"), object.String("kind")
	if group, _ := splitAPIVersion(apiVersion); s.expect(object) && !slices.Contains(s.open, group) {
		s.Note("took %s (%s) to be installed; to have it checked, give its CRD as an existing object", name, apiVersion)
	}
}

// expect reports whether the object's kind is new.
func (s *Server) expect(object *value.Map) bool {
	apiVersion, name := object.String("apiVersion"), object.String("kind")
	if group, _ := splitAPIVersion(apiVersion); s.Live != nil || !isForeign(group) || !isKindName(name) {
		return false
	}
	known, err := s.find(context.Background(), apiVersion, name)
	if err != nil || known.guessed {
		s.assume(apiVersion, name, object.Bool("metadata", "namespace"), false)
	}
	return err != nil
}

// Assume makes a cluster in memory serve a custom kind that it lacks. The first object tells its scope.
func (s *Server) Assume(apiVersion, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if group, _ := splitAPIVersion(apiVersion); s.Live == nil && isForeign(group) {
		if _, err := s.find(context.Background(), apiVersion, name); err != nil {
			s.assume(apiVersion, name, true, true)
		}
	}
}

// isForeign is false for Kubernetes' own groups, where an unknown kind is a mistake or has been removed.
func isForeign(group string) bool {
	return strings.Contains(group, ".") && !strings.Contains(kubernetesKinds, "\n"+group+"/")
}

// Correction says how to name a kind of Kubernetes' own that is not among known as it is named,
// such as one of a version that was removed. It returns "" for one that is, or that may be a custom kind.
func Correction(known []*plugin.Kind, apiVersion, name string) string {
	group, _ := splitAPIVersion(apiVersion)
	if _, err := discovery.Match(known, apiVersion, name); err == nil || isForeign(group) || apiVersion == "" || name == "" {
		return ""
	}
	var names []string
	for _, kind := range known {
		if names = append(names, kind.Kind); kind.Kind == name && !isForeign(kind.Group) {
			return "use " + kind.APIVersion()
		}
	}
	if meant := spell.Slip(name, names); meant != "" {
		return "did you mean '" + meant + "'?"
	}
	if group == "" { // a bare version is looked for in every group
		return ""
	}
	return "correct it, or remove the task if the kind is gone"
}

// isKindName is false for a plural or a short name, which do not tell the kind.
func isKindName(name string) bool { return name != "" && unicode.IsUpper(rune(name[0])) }

func (s *Server) assume(apiVersion, name string, namespaced, guessed bool) *served {
	kind := &served{Kind: newKind(apiVersion, name, namespaced), guessed: guessed}
	kind.Subresources = []string{"status"}
	for _, known := range parseKinds(openShiftKinds) {
		if known.APIVersion() == apiVersion && known.Kind.Kind == name {
			kind = known
		}
	}
	s.serve(kind)
	return kind
}

// define serves the kinds of a CustomResourceDefinition.
func (s *Server) define(definition *value.Map) {
	s.undefine(definition)
	text, _ := encode(definition) // it came from JSON
	for _, kind := range discovery.Defined(text) {
		kind.Verbs, kind.Singular = storedVerbs(), cmp.Or(kind.Singular, strings.ToLower(kind.Kind))
		defined := &served{Kind: kind, schema: s.schemaOf(definition, kind)}
		if s.Live != nil {
			_, err := s.directory.Resolve(context.Background(), kind.APIVersion(), kind.Kind)
			defined.live = !errors.Is(err, plugin.ErrUnknownKind) // in doubt, each read asks the live cluster
		}
		s.serve(defined)
	}
}

func (s *Server) undefine(definition *value.Map) {
	s.kinds = slices.DeleteFunc(s.kinds, func(kind *served) bool {
		return kind.Plural+"."+kind.Group == definition.String("metadata", "name")
	})
}

// Schema returns the schema of a kind whose CRD the server holds, or nil.
func (s *Server) Schema(kind *plugin.Kind) *model.Schema {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.ownKinds(), kind); i >= 0 {
		return s.kinds[i].schema
	}
	return nil
}

// AddGroup makes a cluster in memory serve more. what is "openshift", GROUP,
// GROUP/VERSION or GROUP/VERSION/KIND.
func (s *Server) AddGroup(what string) error {
	if strings.EqualFold(what, "openshift") {
		for line := range strings.Lines(openShiftKinds) {
			if words := strings.Fields(line); len(words) == 1 {
				if err := s.AddGroup(words[0]); err != nil {
					return err
				}
			}
		}
		return nil
	}
	parts := regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*)(?:/(v[a-z0-9]+)(?:/([A-Z]\w*))?)?$`).FindStringSubmatch(what)
	if parts == nil || !strings.Contains(parts[1], ".") && parts[3] == "" && !strings.Contains(kubernetesKinds, "\n"+parts[1]+"/") {
		return fmt.Errorf("%q is no API group; give openshift, or a name such as cert-manager.io, cert-manager.io/v1 or cert-manager.io/v1/Issuer", what)
	}
	s.addGroup(parts[1], parts[2], parts[3])
	settings, err := codec.ParseYAML(openShiftObjects)
	for _, item := range settings.(*value.List).Items() {
		if object := item.(*value.Map); object.String("apiVersion") == parts[1]+"/"+cmp.Or(parts[2], "v1") {
			err = errors.Join(err, s.Seed(object, ""))
		}
	}
	return err
}

func (s *Server) addGroup(group, version, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := slices.DeleteFunc(parseKinds(openShiftKinds), func(kind *served) bool {
		return kind.Group != group || version != "" && kind.Version != version
	})
	s.serve(known...)
	s.open = append(s.open, group)
	apiVersion := group + "/" + cmp.Or(version, "v1")
	if _, err := s.find(context.Background(), apiVersion, name); err != nil && (name != "" || len(known) == 0) {
		s.assume(apiVersion, name, true, true)
	}
}
