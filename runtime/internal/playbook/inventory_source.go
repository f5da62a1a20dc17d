package playbook

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// readSource reads a file, a folder of files, or a list of hosts such as "localhost,".
func (b *inventoryBuilder) readSource(source string) error {
	path := b.settings.Abs(source)
	info := b.trail.stat(path)
	switch {
	case info == nil && strings.Contains(source, ","):
		for _, name := range splitList(source, ",") {
			b.addHost(name, "all", "", nil)
		}
		return nil
	case info == nil:
		return nil // as in Ansible, where images name a default that is not there; MissingInventory tells of it
	case info.IsDir():
		b.dirs = append(b.dirs, path)
		b.authors.Admit(path)
		return b.readFolder(path)
	}
	b.dirs = append(b.dirs, filepath.Dir(path))
	b.authors.Admit(path, filepath.Join(filepath.Dir(path), "group_vars"), filepath.Join(filepath.Dir(path), "host_vars"))
	return b.readFile(path)
}

// MissingInventory lists the inventory files that the settings name and that do not exist.
func (l *Loader) MissingInventory() []string {
	return slices.DeleteFunc(slices.Clone(l.settings.Inventory), func(source string) bool {
		return strings.Contains(source, ",") || Exists(l.settings.Abs(source))
	})
}

func (b *inventoryBuilder) readFolder(dir string) error {
	b.trail.stat(dir)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range slices.DeleteFunc(entries, isClutter) {
		switch path := filepath.Join(dir, entry.Name()); {
		case slices.Contains([]string{"group_vars", "host_vars", "vars_plugins"}, entry.Name()):
		case slices.Contains([]string{".bak", ".cfg", ".md", ".orig", ".pyc", ".retry", ".rst", ".swp", ".txt"}, filepath.Ext(path)):
		case entry.IsDir():
			err = b.readFolder(path)
		default:
			err = b.readFile(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *inventoryBuilder) readFile(path string) error {
	if isScript(path, b.trail.stat(path)) {
		return b.addProgram(path)
	}
	data, _, err := b.read(b.trail, path)
	if err == nil && deep.IsTemplate(string(data)) {
		err = b.contentOf(b.trail, path, data).Vouch(path)
	}
	if err != nil {
		return err
	}
	text, start := string(data), Position{File: path, Line: 1}
	if strings.HasPrefix(text, "#!") {
		return start.Errorf("the inventory script is not executable: chmod +x it")
	}
	isYAML := slices.Contains(dataExtensions, filepath.Ext(path))
	document, source, err := b.parseYAML(path, text)
	groups, isMapping := document.(*value.Map)
	switch {
	case !isYAML && !isMapping:
		return b.readINI(path, text)
	case err != nil:
		return err
	case groups.Has("plugin"):
		return b.addProgram(path)
	case !isMapping && document != nil:
		return malformed(start, "an inventory must be a mapping of groups, got %s", describe(document))
	}
	return b.readGroups(source, groups, "")
}

// isScript tells a program from a static inventory that is executable by accident.
func isScript(path string, info fs.FileInfo) bool {
	if info == nil || info.Mode()&0o111 == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, 4)
	_, _ = io.ReadFull(file, head) // what is shorter is no program
	return string(head[:2]) == "#!" || string(head) == "\x7fELF"
}

func (b *inventoryBuilder) addProgram(path string) error {
	b.programs = append(b.programs, path)
	return nil
}

func (b *inventoryBuilder) readGroups(source *Source, groups *value.Map, parent string) error {
	for key, body := range groups.All() {
		name := value.Str(key)
		group := b.group(name)
		if parent != "" {
			b.nest(name, parent)
		}
		raw, ok := body.(*value.Map)
		if !ok && body != nil {
			return malformed(source.Key(groups, name), "the group '%s' must be a mapping of hosts, vars and children, got %s", name, describe(body))
		}
		r := &reader{Definition: &Definition{Source: source, Raw: raw}}
		group.vars = b.Combine(group.vars, r.mapping("vars"))
		hosts, children := r.names("hosts"), r.names("children")
		if r.rejectRest("a group"); r.Problem != nil {
			return r.Problem
		}
		for pattern := range hosts.All() {
			if err := b.addHosts(value.Str(pattern), name, source.Key(raw, "hosts"), hosts.Map(value.Str(pattern))); err != nil {
				return err
			}
		}
		if err := b.readGroups(source, children, name); err != nil {
			return err
		}
	}
	return nil
}

// names reads a mapping, for which one name alone may stand.
func (r *reader) names(key string) *value.Map {
	if name, ok := r.take(key).(string); ok {
		return value.MapOf(name, nil)
	}
	return r.mapping(key)
}

func (b *inventoryBuilder) readINI(path, text string) error {
	for line := range iniLines(path, text) {
		name, part, _ := strings.Cut(line.section, ":")
		if name == "" {
			name = "ungrouped"
		}
		group := b.group(name)
		switch {
		case part != "" && part != "vars" && part != "children":
			return malformed(line.at, "a section must be [group], [group:vars] or [group:children], got [%s]", line.section)
		case line.text == "":
		case part == "children":
			b.nest(strings.Fields(line.text)[0], name)
		case part == "vars":
			key, text, ok := strings.Cut(line.text, "=")
			if !ok {
				return malformed(line.at, "want key=value, got %q", line.text)
			}
			group.vars = b.Combine(group.vars, value.MapOf(strings.TrimSpace(key), iniValue(strings.TrimSpace(text))))
		default:
			if err := b.readHostLine(line, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *inventoryBuilder) readHostLine(line iniLine, groupName string) error {
	words, err := splitWords(strings.ReplaceAll(line.text, "\t", " "))
	if err != nil || len(words) == 0 {
		return malformed(line.at, "want a host's name and key=value pairs with balanced quotes, got %q", line.text)
	}
	vars := value.NewMap(0)
	for _, w := range words[1:] {
		if strings.HasPrefix(w.text, "#") {
			break
		}
		key, text, ok := strings.Cut(w.text, "=")
		if !ok {
			return malformed(line.at, "want key=value after the host's name, got %q", w.text)
		}
		vars.Set(key, iniValue(unquote(text)))
	}
	return b.addHosts(words[0].text, groupName, line.at, vars)
}

var (
	pythonNumber = regexp.MustCompile(`^[-+]?(0|[1-9][0-9]*|[0-9]*\.[0-9]+)$`)
	pythonToken  = regexp.MustCompile(`'[^'\\]*'|"(?:[^"\\]|\\.)*"|[A-Za-z]+`)
	hostRange    = regexp.MustCompile(`^(.*?)\[([0-9]*|[a-zA-Z]):([0-9]+|[a-zA-Z])(?::([0-9]+))?\](.*)$`)
)

// iniValue reads text as a Python literal if it is one, by respelling it as JSON.
func iniValue(text string) value.Value {
	if pythonNumber.MatchString(text) {
		if number, err := codec.ParseYAML(text); err == nil {
			return number
		}
	}
	literal, err := codec.ParseJSON(pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		switch {
		case token == "True", token == "False":
			return strings.ToLower(token)
		case token == "None":
			return "null"
		case token[0] == '\'':
			return strconv.Quote(token[1 : len(token)-1])
		case token[0] == '"':
			return token
		}
		return "?"
	}))
	if err != nil {
		return text
	}
	return literal
}

// addHosts adds the hosts of a name that may hold ranges, such as web[01:12], web[1:9:2] or db-[a:c].
func (b *inventoryBuilder) addHosts(pattern, groupName string, at Position, vars *value.Map) error {
	parts := hostRange.FindStringSubmatch(pattern)
	if parts == nil {
		b.addHost(pattern, groupName, at.File, vars)
		return nil
	}
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	first, _ := strconv.Atoi(parts[2])
	last, notNumber := strconv.Atoi(parts[3])
	stride, _ := strconv.Atoi(parts[4])
	spell := func(n int) string { return fmt.Sprintf("%0*d", len(parts[2]), n) }
	if notNumber != nil {
		first, last = strings.Index(letters, parts[2]), strings.Index(letters, parts[3])
		spell = func(n int) string { return letters[n : n+1] }
	}
	if first < 0 || last < first {
		return malformed(at, "the range in '%s' must go upwards, over numbers or over letters", pattern)
	}
	for n := first; n <= last; n += min(max(stride, 1), last-n+1) {
		if err := limit.SequenceLength.Check(len(b.hostOrder) + last - n); err != nil {
			return &Error{Position: at, Err: err}
		}
		if err := b.addHosts(parts[1]+spell(n)+parts[5], groupName, at, vars); err != nil {
			return err
		}
	}
	return nil
}
