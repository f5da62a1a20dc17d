package lookups

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/ini"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var iniOptions = []plugin.Arg{
	{Name: "type", Type: plugin.String, Default: "ini", Choices: []value.Value{"ini", "properties"}},
	{Name: "file", Type: plugin.String, Default: "ansible.ini"},
	{Name: "section", Type: plugin.String, Default: "global"},
	{Name: "re", Type: plugin.Bool, Default: false},
	{Name: "encoding", Type: plugin.String, Default: "utf-8"},
	{Name: "default", Default: ""},
	{Name: "case_sensitive", Type: plugin.Bool, Default: false},
	{Name: "allow_no_value", Aliases: []string{"allow_none"}, Type: plugin.Bool, Default: false},
	{Name: "interpolation", Type: plugin.Bool, Default: true},
}

var iniLookup = &plugin.Lookup{
	Name:    "ansible.builtin.ini",
	Doc:     "Reads values from an INI or Java properties file.",
	Options: iniOptions,
	Run:     eachTerm(readINI),
}

var iniOption = regexp.MustCompile(`\s+(\w+)=`)

// splitINITerm is splitInline for terms in which a value runs, spaces and all,
// up to the next option.
func splitINITerm(term string) (key string, inline *value.Map) {
	texts := iniOption.Split(strings.TrimSpace(term), -1)
	inline = value.NewMap(0)
	for i, match := range iniOption.FindAllStringSubmatch(strings.TrimSpace(term), -1) {
		inline.Set(match[1], texts[i+1])
	}
	return texts[0], inline
}

func readINI(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error) {
	key, inline := splitINITerm(term)
	options, text, err := readTable(scope, iniOptions, options, inline)
	if err != nil {
		return nil, err
	}
	name := options.String("section")
	if options.String("type") == "properties" {
		name = "java_properties"
		text = "[" + name + "]\n" + text
	}
	syntax := ini.Options{KeepCase: options.Bool("case_sensitive"), BareKeys: options.Bool("allow_no_value"), Literal: !options.Bool("interpolation")}
	sections, err := ini.Parse(text, syntax)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.String("file"), err)
	}
	section := sections.Map(name)
	switch {
	case section == nil && name != ini.Defaults:
		return nil, failf("No section '%s' in %s", name, options.String("file"))
	case options.Bool("re"):
		return matchingValues(syntax, section, key)
	case !section.Has(syntax.Key(key)):
		return valuesOf(options.Dig("default")), nil
	}
	found, err := syntax.Expand(section, syntax.Key(key))
	return valuesOf(found), err
}

func matchingValues(syntax ini.Options, section *value.Map, pattern string) ([]value.Value, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return nil, err
	}
	var values []value.Value
	for key := range section.All() {
		match, err := re.Match(value.Str(key))
		if err != nil {
			return nil, err
		}
		if match != nil {
			found, err := syntax.Expand(section, value.Str(key))
			if err != nil {
				return nil, err
			}
			values = append(values, found)
		}
	}
	return values, nil
}

var csvfileOptions = []plugin.Arg{
	{Name: "file", Type: plugin.String, Default: "ansible.csv"},
	{Name: "col", Type: plugin.Int, Default: 1},
	{Name: "keycol", Type: plugin.Int, Default: 0},
	{Name: "delimiter", Type: plugin.String, Default: "TAB"},
	{Name: "encoding", Type: plugin.String, Default: "utf-8"},
	{Name: "default"},
}

var csvfileLookup = &plugin.Lookup{
	Name:    "ansible.builtin.csvfile",
	Doc:     "Reads a cell from the row of a CSV or TSV file that has a key.",
	Options: csvfileOptions,
	Run: func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
		if len(terms) == 0 {
			terms = []value.Value{""}
		}
		return eachTerm(readCSV)(scope, terms, options)
	},
}

func readCSV(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error) {
	key, inline := splitInline(term)
	if key == "" {
		return nil, failf("Search key is required but was not found")
	}
	options, text, err := readTable(scope, csvfileOptions, options, inline)
	if err != nil {
		return nil, err
	}
	delimiter := []rune(strings.Replace(options.String("delimiter"), "TAB", "\t", 1))
	if len(delimiter) != 1 {
		return nil, errors.New("delimiter must be one character, or TAB")
	}
	for row := range csvRows(text, delimiter[0]) {
		if candidate, err := cell(row, options.Int("keycol")); err != nil {
			return nil, err
		} else if candidate == key {
			found, err := cell(row, options.Int("col"))
			return []value.Value{found}, err
		}
	}
	return valuesOf(options.Dig("default")), nil
}

// cell returns a column of row; negative ones count from the end.
func cell(row []string, column int) (string, error) {
	if column < -len(row) || column >= len(row) {
		return "", fmt.Errorf("list index out of range: a row has %d columns, and so no column %d", len(row), column)
	}
	return row[(column+len(row))%len(row)], nil
}

// readTable returns the options in force for a term, and the text of their file.
func readTable(scope plugin.Scope, declared []plugin.Arg, options, inline *value.Map) (*value.Map, string, error) {
	options, err := withInline(scope, declared, options, inline)
	if err != nil {
		return nil, "", err
	}
	raw, err := readFile(scope, options.String("file"))
	if err != nil {
		return nil, "", err
	}
	text, err := files.Decode(raw, options.String("encoding"))
	return options, strings.TrimPrefix(text, "\ufeff"), err
}

// valuesOf is asList, in which None is nothing.
func valuesOf(v value.Value) []value.Value {
	if v == nil {
		return nil
	}
	return asList(v)
}
