package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Manifest is an object in a file.
type Manifest struct {
	Object *value.Map
	// Place is "file:line".
	Place string
}

// Position returns the two parts of Place.
func (m Manifest) Position() (file string, line int) {
	colon := strings.LastIndexByte(m.Place, ':')
	line, _ = strconv.Atoi(m.Place[colon+1:])
	return m.Place[:max(colon, 0)], line
}

// A Fault is a syntax error in a file of manifests.
type Fault struct {
	File    string
	Line    int
	Problem string
}

func (f *Fault) Error() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem) }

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
func ParseManifests(text []byte, name string) ([]Manifest, error) {
	all, err := parseDocuments(text, name)
	for _, m := range all {
		if m.Object.String("apiVersion") == "" || m.Object.String("kind") == "" || m.Object.String("metadata", "name") == "" {
			return nil, fmt.Errorf("%s: this is not a Kubernetes object; give it an apiVersion, a kind and a metadata.name", m.Place)
		}
	}
	return all, err
}

// parseDocuments is ParseManifests for any documents. Object is nil for one that is no mapping.
func parseDocuments(text []byte, name string) (all []Manifest, err error) {
	// PowerShell's > writes UTF-16.
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	line := 1
	for _, document := range documents(string(text)) {
		place := fmt.Sprintf("%s:%d", name, line+strings.Count(document[:len(document)-len(strings.TrimLeft(document, "\n"))], "\n"))
		// The empty lines make the parser count from the top of the file.
		asJSON, err := yaml.YAMLToJSON([]byte(strings.Repeat("\n", line-1) + document))
		if err != nil {
			return nil, placeFault(name, line, document, err)
		}
		// The parser would let the second object's keys replace those of the first.
		if parts := strings.SplitN("\n"+document, "\nkind:", 3); len(parts) == 3 {
			return nil, &Fault{name, line + strings.Count(parts[0]+"\n"+parts[1], "\n"), "this document has a kind already; put a line of --- between objects"}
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
			all = append(all, Manifest{object, place})
		}
	}
	return all, nil
}

// placeFault gives every fault in a document a line, which kubectl's parser does only for some.
func placeFault(name string, firstLine int, document string, err error) error {
	line, problem := firstLine, strings.TrimPrefix(err.Error(), "yaml: ")
	_, ours := codec.ParseYAML(document)
	if syntax, ok := errors.AsType[*codec.SyntaxError](ours); ok && syntax.Line > 0 {
		line, problem = firstLine+syntax.Line-1, syntax.Problem
	}
	if !strings.HasPrefix(problem, "invalid YAML") {
		problem = "invalid YAML: " + problem
	}
	return &Fault{name, line, problem}
}

// documents splits JSON values in a row, as jq prints them, or else YAML documents. It drops no line break.
func documents(text string) (all []string) {
	text = withLineFeeds(text)
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		start := decoder.InputOffset()
		switch err := decoder.Decode(new(json.RawMessage)); {
		case errors.Is(err, io.EOF):
			return all
		case err != nil:
			return yamlDocuments(text)
		}
		all = append(all, text[start:decoder.InputOffset()])
	}
}

// yamlDocuments cuts text at each marker and directive. What follows a marker on its line starts the next document.
func yamlDocuments(text string) (all []string) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if isDocumentMarker(line) {
			all, start = append(all, text[start:end]), end+len(line)-len(strings.TrimLeft(line[3:], " \t"))
		} else if strings.HasPrefix(line, "%YAML ") {
			all, start = append(all, text[start:end]), end+len(strings.TrimSuffix(line, "\n"))
		}
		end += len(line)
	}
	return append(all, text[start:])
}

func isDocumentMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || strings.ContainsAny(line[3:4], " \t\n"))
}

// withLineFeeds gives every line break that YAML knows one spelling.
func withLineFeeds(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Matches reports whether a label selector matches the object.
func (m Manifest) Matches(selector string) bool {
	set := labels.Set{}
	for name, text := range m.Object.Map("metadata", "labels").All() {
		set[value.Str(name)] = value.Str(text)
	}
	parsed, err := labels.Parse(selector)
	return err == nil && parsed.Matches(set)
}

// IsDefinition reports whether a manifest is a CustomResourceDefinition.
func (m Manifest) IsDefinition() bool {
	return m.Object.String("kind") == "CustomResourceDefinition" && m.Object.String("apiVersion") == "apiextensions.k8s.io/v1"
}
