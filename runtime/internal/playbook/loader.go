package playbook

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/internal/vault"
	"github.com/playbook-operator/playbook-operator/runtime/internal/authorship"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Loader reads a project's files, each once until it changes. It is safe for
// concurrent use, and what it returns is shared: never change it.
type Loader struct {
	// Commands names the actions whose text is a command line, in which a=b is no
	// argument. It is set before anything is read.
	Commands []string

	settings *Settings
	keyring  *keyring
	folders  folderList
	authors  *authorship.Files

	playbooks   cache[string, *Playbook]
	taskFiles   cache[string, []*Task]
	varsFiles   cache[string, *value.Map]
	files       cache[string, []byte]
	roles       cache[roleKey, *Role]
	inventories cache[inventoryKey, *Inventory]
}

// NewLoader returns a loader. settings must not change afterwards.
func NewLoader(settings *Settings) *Loader {
	authors := authorship.New(settings.Dir)
	for _, path := range slices.Concat(settings.RolesPath, settings.CollectionsPath) {
		authors.Admit(settings.Abs(path))
	}
	return &Loader{settings: settings, keyring: newKeyring(settings), folders: folderList{folders: []string{settings.Dir}}, authors: authors}
}

// Authors tells whose text each file holds.
func (l *Loader) Authors() *authorship.Files { return l.authors }

// Settings returns the loader's settings.
func (l *Loader) Settings() *Settings { return l.settings }

// Playbook reads a playbook that the command line or a watch names, which makes it
// the author's. A relative path starts at the project's folder.
func (l *Loader) Playbook(path string) (*Playbook, error) {
	path = l.settings.Abs(path)
	l.authors.Admit(filepath.Dir(path))
	return l.playbook(path)
}

func (l *Loader) playbook(path string) (*Playbook, error) {
	return l.playbooks.get(path, func(t *trail) (*Playbook, error) {
		l.folders.add(filepath.Dir(path))
		text, _, err := l.read(t, path)
		if err != nil {
			return nil, err
		}
		document, source, err := l.parseYAML(path, string(text))
		if err != nil {
			return nil, err
		}
		plays, err := parsePlays(source, document)
		return &Playbook{Path: path, Dir: filepath.Dir(path), Plays: plays}, err
	})
}

// RolePlaybook returns the playbook that runs one role on localhost. As with
// Role, it may come with an error.
func (l *Loader) RolePlaybook(roleDir string) (*Playbook, error) {
	roleDir = l.settings.Abs(roleDir)
	role, err := l.Role(roleDir, RoleSearch{PlaybookDir: l.settings.Dir}, EntryFiles{})
	if role == nil {
		return nil, err
	}
	here := Definition{Position: Position{File: roleDir}, Source: &Source{File: roleDir}}
	play := &Play{
		Definition: here,
		Hosts:      Localhost,
		Gather:     gatherTask(here),
		Roles:      []*RoleUse{{Definition: here, Name: taint.Data(roleDir)}},
	}
	return &Playbook{Path: roleDir, Dir: l.settings.Dir, IsRole: true, Plays: []*Play{play}}, err
}

// Reread returns a playbook as its file is now.
func (l *Loader) Reread(p *Playbook) (*Playbook, error) {
	if p.IsRole {
		return p, nil // it only names the role, which each run finds for itself
	}
	return l.playbook(p.Path)
}

// Tasks reads a file of tasks, by its absolute path.
func (l *Loader) Tasks(path string) ([]*Task, error) {
	return l.taskFiles.get(path, func(t *trail) ([]*Task, error) { return l.readTasks(t, path) })
}

func (l *Loader) readTasks(t *trail, path string) ([]*Task, error) {
	document, source, err := l.parseFile(t, path)
	if err != nil || !value.Truth(document) {
		return nil, err
	}
	return parseTasks(source, document, Position{File: path, Line: 1})
}

// Vars reads a YAML or JSON file of variables. The map is frozen.
func (l *Loader) Vars(path string) (*value.Map, error) {
	path = l.settings.Abs(path)
	return l.varsFiles.get(path, func(t *trail) (*value.Map, error) { return l.readVars(t, path) })
}

func (l *Loader) readVars(t *trail, path string) (*value.Map, error) {
	text, encrypted, err := l.read(t, path)
	if err != nil {
		return nil, err
	}
	vars, err := l.parseVars(path, string(text))
	if err != nil {
		return nil, err
	}
	if encrypted {
		l.keyring.remember(vars)
		vars = taint.MarkOrigin(vars, trait.Secret).(*value.Map)
	}
	return l.contentOf(t, path, text).Attribute(vars).(*value.Map), nil
}

// contentOf tells whose text is. A task can make a file the author's without changing it, so only then is it cached.
func (l *Loader) contentOf(t *trail, path string, text []byte) authorship.Content {
	content := l.authors.Of(path, string(text))
	t.unsettled = t.unsettled || !content.IsAuthors()
	return content
}

// Document reads a YAML file anew, with the positions that Vars does not keep.
func (l *Loader) Document(path string) (value.Value, *Source, error) {
	return l.parseFile(&trail{}, path)
}

// File reads any file, and decrypts it if it is a vault.
func (l *Loader) File(path string) ([]byte, error) {
	path = l.settings.Abs(path)
	return l.files.get(path, func(t *trail) ([]byte, error) {
		text, encrypted, err := l.read(t, path)
		if encrypted {
			l.keyring.remember(string(text))
		}
		return text, err
	})
}

// ExtraVars reads the argument of one -e: @file, a YAML or JSON mapping, or key=value pairs.
func (l *Loader) ExtraVars(argument string) (*value.Map, error) {
	const origin = "--extra-vars"
	switch {
	case strings.HasPrefix(argument, "@"):
		l.authors.Admit(l.settings.Abs(argument[1:]))
		return l.Vars(argument[1:])
	case strings.HasPrefix(argument, "{"), strings.HasPrefix(argument, "["):
		return l.parseVars(origin, argument)
	}
	vars, rest, err := parseKeyValues(argument, anyKey)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	if rest = strings.TrimSpace(rest); rest != "" {
		return nil, fmt.Errorf("%s: %q is not key=value: quote a value that has spaces, and put @ before a file's name", origin, rest)
	}
	return deep.Freeze(vars), nil
}

// Combine lays over on base, as hash_behaviour says. The result is frozen.
func (l *Loader) Combine(base, over *value.Map) *value.Map {
	switch {
	case over.Len() == 0:
		return base
	case base.Len() == 0:
		return deep.Freeze(over)
	}
	return deep.Freeze(py.Merge(base, over, l.settings.MergeHashes))
}

func (l *Loader) read(t *trail, path string) (text []byte, encrypted bool, err error) {
	info := t.stat(path)
	file, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()
	if text, err = io.ReadAll(io.LimitReader(file, int64(limit.RenderedBytes.Max())+1)); err != nil {
		return nil, false, err
	}
	t.bytes += len(text)
	if info == nil || info.Size() != int64(len(text)) {
		t.unsettled = true // it is being written, or the kernel makes it up on each read
	}
	err = limit.RenderedBytes.Check(len(text))
	if encrypted = vault.IsEncrypted(text); encrypted && err == nil {
		text, err = l.keyring.decrypt(string(text))
	}
	if err != nil {
		return nil, false, &Error{Position: Position{File: path}, Err: err}
	}
	return text, encrypted, nil
}

// parseFile reads YAML that is code as a whole, and so must be the author's.
func (l *Loader) parseFile(t *trail, path string) (value.Value, *Source, error) {
	text, _, err := l.read(t, path)
	if err == nil {
		err = l.contentOf(t, path, text).Vouch(path)
	}
	if err != nil {
		return nil, nil, err
	}
	return l.parseYAML(path, string(text))
}

func (l *Loader) parseYAML(path, text string) (value.Value, *Source, error) {
	document, positions, err := codec.YAMLSource{Tag: func(tag string, v value.Value) (value.Value, error) {
		switch tag {
		case "!unsafe":
			return taint.Inert(v), nil
		case "!vault", "!vault-encrypted":
			return l.keyring.seal(path, value.Str(v)), nil
		}
		return nil, fmt.Errorf("the tag %s is not known: quote a value that starts with '!'", tag)
	}}.Parse(text)
	if syntax, ok := errors.AsType[*codec.SyntaxError](err); ok {
		return nil, nil, malformed(Position{File: path, Line: syntax.Line, Column: syntax.Column}, "%s", syntax.Problem)
	}
	if err != nil {
		return nil, nil, malformed(Position{File: path}, "invalid YAML: %w", err)
	}
	return deep.Freeze(document), &Source{File: path, positions: positions, commands: l.Commands}, nil
}

// parseVars tries JSON before YAML, as Ansible does: they read 1e3 differently.
func (l *Loader) parseVars(path, text string) (*value.Map, error) {
	document, err := codec.ParseJSON(strings.TrimPrefix(text, byteOrderMark))
	if err == nil {
		document = l.reviveJSON(path, document)
	} else if document, _, err = l.parseYAML(path, text); err != nil {
		return nil, err
	}
	vars, ok := asVars(document)
	if !ok {
		return nil, malformed(Position{File: path, Line: 1}, "variables must be stored as a dictionary/hash, got %s", describe(document))
	}
	return deep.Freeze(vars), nil
}

// reviveJSON restores the values that JSON has no tags for.
func (l *Loader) reviveJSON(path string, v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = l.reviveJSON(path, item)
		}
		return value.NewList(items...)
	case *value.Map:
		if text, ok := v.Get("__ansible_unsafe"); ok {
			return taint.Inert(text)
		}
		if v.Has("__ansible_vault") {
			return l.keyring.seal(path, v.String("__ansible_vault"))
		}
		revived := value.NewMap(v.Len())
		for key, item := range v.All() {
			revived.Set(key, l.reviveJSON(path, item))
		}
		return revived
	}
	return v
}

// asVars accepts a mapping, a list of mappings, or nothing.
func asVars(v value.Value) (*value.Map, bool) {
	if vars, ok := v.(*value.Map); ok {
		return vars, true
	}
	vars := value.NewMap(0)
	for _, item := range AsList(v) {
		m, ok := item.(*value.Map)
		if !ok {
			return nil, false
		}
		vars.Update(m)
	}
	return deep.Freeze(vars), true
}

// AsList returns the items of a list, nothing for nil, and any other value alone.
func AsList(v value.Value) []value.Value {
	switch v := v.(type) {
	case nil:
		return nil
	case *value.List:
		return v.Items()
	}
	return []value.Value{v}
}

// describe names v's type in YAML's words.
func describe(v value.Value) string {
	switch v.(type) {
	case nil:
		return "nothing"
	case *value.Map:
		return "a mapping"
	case *value.List:
		return "a list"
	case string, value.Text:
		return "text"
	}
	return "the value " + value.Repr(v)
}
