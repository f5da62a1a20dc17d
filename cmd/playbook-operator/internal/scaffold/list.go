package scaffold

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

var errLayout = errors.New("cannot add to a list that is written this way: put each item on a line of its own, after a dash")

// A list is a YAML sequence, located in its file.
type list struct {
	// key is nil for a list that is the whole file, or whose key is missing.
	key *yaml.Node
	// node is nil or a null when the list has yet to be started.
	node *yaml.Node
	// end is the 1-based line of whatever follows the list, or 0 at the file's end.
	end int
}

// appendItem adds item, a YAML value, to the list under key, such as rules or
// spec.versions, or to the list that is the whole file when key is empty. It
// edits the text, so that comments, indentation and line endings stay as the
// author had them. An item that is there already is not added again.
func appendItem(source []byte, key string, item []byte) (result []byte, changed bool, err error) {
	var added any
	if err := yaml.Unmarshal(item, &added); err != nil {
		return nil, false, err
	}
	text, restore := normalize(source)
	found, items, err := findList(text, key)
	if err != nil {
		return nil, false, err
	}
	if slices.ContainsFunc(items, func(item any) bool { return reflect.DeepEqual(item, added) }) {
		return source, false, nil
	}
	text = found.insert(slices.Collect(strings.Lines(text)), key, strings.TrimSpace(string(item)))
	if _, after, err := findList(text, key); err != nil || !reflect.DeepEqual(after, append(items, added)) {
		return nil, false, errLayout
	}
	return restore(text), true, nil
}

// addEntry adds "key: value" to one mapping of the list that is the whole file,
// and keeps the rest of the text as appendItem does.
func addEntry(source []byte, index int, key, value string) ([]byte, error) {
	text, restore := normalize(source)
	found, want, err := findList(text, "")
	if err != nil {
		return nil, err
	}
	var added any
	mapping, isMapping := want[index].(map[string]any)
	if !isMapping || yaml.Unmarshal([]byte(value), &added) != nil {
		return nil, errLayout
	}
	mapping[key] = added

	lines, item := slices.Collect(strings.Lines(text)), found.node.Content[index]
	if item.Style == yaml.FlowStyle {
		line := []rune(lines[item.Line-1])
		lines[item.Line-1] = string(line[:item.Column-1]) + strings.Replace(string(line[item.Column-1:]), "{", "{"+key+": "+value+", ", 1)
	} else if len(item.Content) > 0 {
		if index+1 < len(found.node.Content) {
			found.end = dashLine(lines, found.node.Content[index+1])
		}
		end := beforeComments(lines, found.lastLine(lines), found.node.Column-1)
		lines = slices.Insert(lines, end, indent(key+": "+value+"\n", item.Content[0].Column-1))
	}
	text = strings.Join(lines, "")
	if _, after, err := findList(text, ""); err != nil || !reflect.DeepEqual(after, want) {
		return nil, errLayout
	}
	return restore(text), nil
}

// dashLine returns the 1-based line of an item's dash, which may be above the item.
func dashLine(lines []string, item *yaml.Node) int {
	line := item.Line
	for line > 1 && !strings.HasPrefix(strings.TrimSpace(lines[line-1]), "-") {
		line--
	}
	return line
}

// normalize returns a file's text with no byte order mark and a newline after
// each line, and a function that gives an edit of it the file's own form.
func normalize(source []byte) (text string, restore func(string) []byte) {
	text, bom := strings.CutPrefix(string(source), "\ufeff")
	crlf := strings.Contains(text, "\r\n")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text, func(edited string) []byte {
		if crlf {
			edited = strings.ReplaceAll(edited, "\n", "\r\n")
		}
		if bom {
			edited = "\ufeff" + edited
		}
		return []byte(edited)
	}
}

// findList returns the first list under key in any document, and its items.
func findList(text, key string) (found list, items []any, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return list{}, nil, err
		}
		root := document.Content[0]
		switch {
		case found.node != nil:
			if found.end == 0 {
				found.end = document.Line
			}
		case key == "":
			found.node = root
		case root.Kind == yaml.MappingNode:
			found = listUnder(root, key)
		}
	}
	if found.node != nil {
		if err := found.node.Decode(&items); err != nil {
			return list{}, nil, fmt.Errorf("line %d: want a list", found.node.Line)
		}
	}
	return found, items, nil
}

func listUnder(mapping *yaml.Node, path string) list {
	key, rest, nested := strings.Cut(path, ".")
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value != key {
			continue
		}
		found := list{key: mapping.Content[i], node: mapping.Content[i+1]}
		if nested {
			found = listUnder(found.node, rest)
		}
		if found.end == 0 && i+2 < len(mapping.Content) {
			found.end = mapping.Content[i+2].Line
		}
		return found
	}
	return list{}
}

// lastLine returns the 1-based line before whatever follows the list.
func (l list) lastLine(lines []string) int {
	if l.end > 0 {
		return l.end - 1
	}
	return len(lines)
}

// insert returns the file's text with item at the end of the list.
func (l list) insert(lines []string, key, item string) string {
	end := l.lastLine(lines)
	isSequence := l.node != nil && l.node.Kind == yaml.SequenceNode
	depth := 0
	switch {
	case isSequence && l.node.Style != yaml.FlowStyle:
		depth = l.node.Column - 1
		end = beforeComments(lines, end, depth)
	case isSequence && len(l.node.Content) > 0:
		return appendToFlow(lines, l.node, item)
	case key != "":
		depth = 2
		if l.key == nil {
			lines = append(lines, key+":\n")
			end = len(lines)
		} else {
			end = l.key.Line
		}
	default:
		// The file has only comments. operator-sdk adds its items above a marker.
		if marker := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "+kubebuilder:scaffold:") }); marker >= 0 {
			end = marker
		}
	}
	if isSequence && len(l.node.Content) == 0 {
		before, after, _ := strings.Cut(lines[l.node.Line-1], "[]")
		lines[l.node.Line-1] = strings.TrimRight(before, " ") + after
	}
	block := indent("- "+strings.TrimLeft(indent(item+"\n", 2), " "), depth)
	return strings.Join(slices.Insert(lines, end, block), "")
}

// beforeComments moves end up over blank lines, and over comments that are not
// inside the list's last item: they belong to what follows.
func beforeComments(lines []string, end, depth int) int {
	for ; end > 0; end-- {
		line := lines[end-1]
		content := strings.TrimLeft(line, " ")
		isComment := strings.HasPrefix(content, "#") && len(line)-len(content) <= depth
		if !isComment && strings.TrimSpace(line) != "" && line != "...\n" {
			break
		}
	}
	return end
}

// appendToFlow adds to a list of the form [a, b] that ends on its last item's line.
func appendToFlow(lines []string, sequence *yaml.Node, item string) string {
	var node yaml.Node
	var flow bytes.Buffer
	if yaml.Unmarshal([]byte(item), &node) == nil {
		node.Content[0].Style = yaml.FlowStyle
		_ = yaml.NewEncoder(&flow).Encode(&node) // a failure shows when the result is read back
	}
	last := sequence.Content[len(sequence.Content)-1].Line - 1
	code, _, _ := strings.Cut(lines[last], " #")
	if closing := strings.LastIndex(code, "]"); closing >= 0 {
		lines[last] = lines[last][:closing] + ", " + strings.TrimSpace(flow.String()) + lines[last][closing:]
	}
	return strings.Join(lines, "")
}

// indent moves the lines of text right, leaving blank ones empty.
func indent(text string, depth int) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			indented.WriteString(strings.Repeat(" ", depth))
		}
		indented.WriteString(line)
	}
	return indented.String()
}
