package possible

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Documents reads text that Concat made as YAML. A repeated key is a choice, and
// what does not parse is Unknown. Each field of a manifest is read by itself, so
// that its kind is known whatever the rest looks like.
func Documents(text string) []value.Value {
	var documents []value.Value
	var lines []string
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff") + "\n---") {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(line, "---"):
			documents, lines = append(documents, document(lines)...), nil
		case trimmed != "" && trimmed[0] != '#':
			lines = append(lines, strings.TrimRight(line, " \t\r\n"))
		}
	}
	return documents
}

// document may return several manifests: those of an if and its else need no "---" between them.
func document(lines []string) []value.Value {
	if len(lines) == 0 {
		return nil
	}
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " "))]
	keyOf := func(line string) string {
		key, _, ok := strings.Cut(strings.TrimPrefix(line, margin), ":")
		if !ok || key == "" || strings.ContainsAny(key[:1], " -{["+Unknown) {
			return ""
		}
		return strings.Trim(key, `"' `)
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return keyOf(line) == "kind" }) {
		return []value.Value{parse(lines)}
	}
	manifest, previous := value.NewMap(0), ""
	manifests := []value.Value{manifest}
	for start, end := 0, 1; start < len(lines); start, end = end, end+1 {
		for end < len(lines) && keyOf(lines[end]) == "" {
			end++
		}
		key := keyOf(lines[start])
		if (key == "kind" || key == "apiVersion") && key != previous && manifest.Has("kind") && manifest.Has("apiVersion") {
			manifest = value.NewMap(0)
			manifests = append(manifests, manifest)
		}
		if previous = key; key != "" {
			add(manifest, key, field(key, lines[start:end]))
		}
	}
	return manifests
}

// field reads the lines of one field of a manifest. Its bulk is of no interest.
func field(key string, lines []string) value.Value {
	switch key {
	case "apiVersion", "kind", "metadata", "roleRef":
		lines = slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Trim(line, " "+Unknown) == "" })
	case "rules", "items":
	default:
		return Unknown
	}
	return Item(parse(lines), key)
}

func parse(lines []string) value.Value {
	var root yaml.Node
	if yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root) != nil || len(root.Content) == 0 {
		return Unknown
	}
	return convert(root.Content[0])
}

func convert(node *yaml.Node) value.Value {
	switch node.Kind {
	case yaml.ScalarNode:
		if node.Tag == "!!null" {
			return nil
		}
		return node.Value
	case yaml.SequenceNode:
		list := value.NewList()
		for _, item := range node.Content {
			list.Append(convert(item))
		}
		return list
	case yaml.MappingNode:
		m := value.NewMap(len(node.Content) / 2)
		for pair := range slices.Chunk(node.Content, 2) {
			add(m, pair[0].Value, convert(pair[1]))
		}
		return m
	default:
		return Unknown
	}
}

func add(m *value.Map, key string, v value.Value) {
	if old, ok := m.Get(key); ok {
		v = Join(old, v)
	}
	m.Set(key, v)
}
