package lookups

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var firstFoundOptions = []plugin.Arg{
	{Name: "files"},
	{Name: "paths"},
	{Name: "skip", Type: plugin.Bool, Default: false},
	// with_first_found sets this to suit the task's module.
	{Name: "_subdir", Type: plugin.String},
}

var firstFoundLookup = &plugin.Lookup{
	Name:    "ansible.builtin.first_found",
	Doc:     "Returns the path of the first file that exists.",
	Options: firstFoundOptions,
	Run:     firstFound,
}

func firstFound(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
	options, err := withTemplatedNames(scope, options)
	if err != nil {
		return nil, err
	}
	search := fileSearch{options: options}
	if len(terms) == 0 {
		terms = valuesOf(options.Dig("files"))
	}
	if err := search.add(hosting.Of(scope), terms); err != nil {
		return nil, err
	}
	subfolder := options.String("_subdir")
	if subfolder == "" && !isNewer(scope) {
		subfolder = "files"
	}
	for _, name := range search.names {
		if path, err := scope.FindFile(subfolder, name); err == nil {
			return []value.Value{path}, nil
		}
	}
	if search.options.Bool("skip") {
		return nil, nil
	}
	return nil, failf("No file was found when using first_found. Tried %s; give skip=true to allow that", value.Repr(value.Strings(search.names)))
}

// withTemplatedNames templates the files and paths in options, which unlike terms come as they
// were written. One that needs an undefined variable stays as it is, and so is not found.
func withTemplatedNames(scope plugin.Scope, options *value.Map) (*value.Map, error) {
	for _, option := range []string{"files", "paths"} {
		if options.Dig(option) == nil {
			continue
		}
		names := slices.Clone(valuesOf(options.Dig(option)))
		for i, name := range names {
			v, err := scope.Template(name)
			if err == nil {
				names[i] = v
			} else if _, undefined := errors.AsType[*value.UndefinedError](err); !undefined {
				return nil, err
			}
		}
		options = options.With(value.NewList(names...), option)
	}
	return options, nil
}

// A fileSearch collects the names to try. A term that is a mapping replaces the
// options, for itself and for the terms after it.
type fileSearch struct {
	options *value.Map
	names   []string
}

func (s *fileSearch) add(host *hosting.Host, terms []value.Value) (err error) {
	for _, term := range terms {
		switch term := term.(type) {
		case *value.Undefined: // A name made from an undefined variable is passed over.
		case string, value.Text:
			s.addNames(term)
		case *value.List:
			err = s.add(host, term.Items())
		case *value.Map:
			s.options, err = binding.Bind(firstFoundOptions, plugin.Rules{}, true, term, host)
			s.addNames(s.options.Dig("files"))
		default:
			err = failf("Invalid term supplied: got a term of type %s, want a string, a mapping or a list of them", value.TypeName(term))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *fileSearch) addNames(given value.Value) {
	names, folders := splitNames(given, ",;"), splitNames(s.options.Dig("paths"), ",:;")
	if len(folders) == 0 {
		s.names = append(s.names, names...)
	}
	for _, folder := range folders {
		for _, name := range names {
			if !filepath.IsAbs(name) {
				name = filepath.Join(folder, name)
			}
			s.names = append(s.names, name)
		}
	}
}

// splitNames returns the names in text, or in a list of it.
func splitNames(v value.Value, separators string) (names []string) {
	if list, ok := v.(*value.List); ok {
		for _, item := range list.Items() {
			names = append(names, splitNames(item, separators)...)
		}
		return names
	}
	text, _ := value.AsString(v)
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		names = append(names, strings.TrimSpace(name))
	}
	return names
}
