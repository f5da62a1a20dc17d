package lookups

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var syntaxOptions = []string{"variable_start_string", "variable_end_string", "comment_start_string", "comment_end_string"}

var templateLookup = &plugin.Lookup{
	Name: "ansible.builtin.template",
	Doc:  "Renders template files.",
	Options: []plugin.Arg{
		{Name: "template_vars", Type: plugin.Dict},
		{Name: "convert_data", Type: plugin.Bool, Default: true},
		{Name: "jinja2_native", Type: plugin.Bool, Default: false},
		{Name: "trim_blocks", Type: plugin.Bool, Default: true},
		{Name: "variable_start_string", Type: plugin.String},
		{Name: "variable_end_string", Type: plugin.String},
		{Name: "comment_start_string", Type: plugin.String},
		{Name: "comment_end_string", Type: plugin.String},
	},
	Relays: true,
	Terms:  plugin.Template,
	Run:    eachTerm(renderTemplate),
}

func renderTemplate(scope plugin.Scope, name string, options *value.Map) ([]value.Value, error) {
	path, err := scope.FindFile("templates", name)
	if err != nil {
		return nil, failf("the template file %s could not be found for the lookup: %w", name, err)
	}
	render := plugin.RenderOptions{
		Vars:        options.Map("template_vars"),
		ConvertData: options.Bool("convert_data") || hosting.Of(scope).Ansible.Has(release.NativeTypes),
		Native:      options.Bool("jinja2_native"),
	}
	if !render.Vars.Has("template_path") {
		render.Vars = render.Vars.With(taint.Inert(name), "template_path")
	}
	for _, name := range syntaxOptions {
		if options.Bool(name) {
			render.Syntax = render.Syntax.With(options.String(name), name)
		}
	}
	if !options.Bool("trim_blocks") && isNewer(scope) {
		render.Syntax = render.Syntax.With(false, "trim_blocks")
	}
	rendered, err := scope.RenderFile(path, render)
	return []value.Value{rendered}, err
}

var fileLookup = &plugin.Lookup{
	Name: "ansible.builtin.file",
	Doc:  "Reads files.",
	Options: []plugin.Arg{
		{Name: "lstrip", Type: plugin.Bool, Default: false},
		{Name: "rstrip", Type: plugin.Bool, Default: true},
	},
	Terms:  plugin.File,
	Relays: true,
	Run: eachTerm(func(scope plugin.Scope, name string, options *value.Map) ([]value.Value, error) {
		whole, err := readAttributed(scope, name)
		if err != nil {
			return nil, unreadable(scope, name, err)
		}
		text := value.Str(whole)
		if options.Bool("lstrip") {
			text = strings.TrimLeftFunc(text, unicode.IsSpace)
		}
		if options.Bool("rstrip") {
			text = strings.TrimRightFunc(text, unicode.IsSpace)
		}
		return []value.Value{taint.Derive(text, whole)}, nil
	}),
}

func unreadable(scope plugin.Scope, name string, err error) error {
	phrase, missing := "The 'file' lookup had an issue accessing the file", "file not found"
	if isNewer(scope) {
		phrase, missing = "Unable to access the file", "File not found"
	}
	if errors.Is(err, fs.ErrNotExist) {
		return failf("%s '%s': %s: %w", phrase, name, missing, err)
	}
	return failf("%s '%s': %w", phrase, name, err)
}

var unvaultLookup = &plugin.Lookup{
	Name:   "ansible.builtin.unvault",
	Doc:    "Reads files whole, decrypting those that are vaults.",
	Terms:  plugin.File,
	Relays: true,
	Run: eachTerm(func(scope plugin.Scope, name string, _ *value.Map) ([]value.Value, error) {
		text, err := readAttributed(scope, name)
		if errors.Is(err, fs.ErrNotExist) {
			err = failf("Unable to find file matching %q: %w", name, err)
		}
		return []value.Value{text}, err
	}),
}

func readFile(scope plugin.Scope, name string) (string, error) {
	text, err := readAttributed(scope, name)
	return value.Str(text), err
}

// readAttributed returns a file's text with its taint and its origin.
func readAttributed(scope plugin.Scope, name string) (value.Value, error) {
	path, err := scope.FindFile("files", name)
	if err != nil {
		return "", err
	}
	data, err := scope.ReadFile(path)
	return hosting.ScopeOf(scope).Attribute(path, string(data)), err
}

var fileglobLookup = &plugin.Lookup{
	Name: "ansible.builtin.fileglob",
	Doc:  "Lists the files of one folder that match a pattern, in the order of their names.",
	Run:  eachTerm(fileglob),
}

func fileglob(scope plugin.Scope, term string, _ *value.Map) ([]value.Value, error) {
	dir, pattern := filepath.Split(term)
	var folders []string
	if dir == "" {
		for _, folder := range scope.SearchPath() {
			folders = append(folders, filepath.Join(folder, "files"), folder)
		}
	} else if folder, err := scope.FindFile("files", filepath.Clean(dir)); err == nil {
		folders = []string{folder}
	}
	for _, folder := range folders {
		if matches := files.Glob(filepath.Clean(folder)+"/", pattern); len(matches) > 0 {
			return value.Strings(matches).Items(), nil
		}
	}
	return nil, nil
}
