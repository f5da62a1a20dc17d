package playbook

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// A configuration is the entries of ansible.cfg, and the environment.
type configuration struct {
	entries map[string]iniLine
	getenv  func(string) string
}

// A givenSetting has a position if it is from the file.
type givenSetting struct {
	name, text string
	at         Position
}

func (g givenSetting) warning(format string, args ...any) *Error {
	return &Error{Position: cmp.Or(g.at, Position{File: "environment"}), Err: fmt.Errorf("%s %w", g.name, fmt.Errorf(format, args...))}
}

func (c configuration) find(keys, variables string) (givenSetting, bool) {
	for name := range strings.FieldsSeq(variables) {
		if text := c.getenv("ANSIBLE_" + name); text != "" {
			return givenSetting{name: "ANSIBLE_" + name, text: text}, true
		}
	}
	for key := range strings.FieldsSeq(keys) {
		if line, ok := c.entries[key]; ok {
			return givenSetting{key, unquote(line.text), line.at}, true
		}
	}
	return givenSetting{}, false
}

// readConfig returns each entry under "section.key", with its value as text.
func readConfig(path string) (map[string]iniLine, error) {
	entries := map[string]iniLine{}
	if path == "" {
		return entries, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return entries, parseConfig(entries, path, string(text))
}

func parseConfig(entries map[string]iniLine, path, text string) error {
	last := ""
	for line := range iniLines(path, text) {
		line.text, _, _ = strings.Cut(line.text, " ;")
		previous, continues := entries[last]
		separator := strings.IndexAny(line.text, "=:")
		switch {
		case line.text == "":
			last = ""
		case continues && line.indented && !previous.indented:
			previous.text += "\n" + strings.TrimSpace(line.text)
			entries[last] = previous
		case separator < 0 || line.section == "":
			return malformed(line.at, "want key = value under a section such as [defaults], got %q", line.text)
		default:
			last = line.section + "." + strings.ToLower(strings.TrimSpace(line.text[:separator]))
			line.text = strings.TrimSpace(line.text[separator+1:])
			entries[last] = line
		}
	}
	return nil
}
