package python

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

//go:embed callback.py
var callbackSource []byte

// A moduleRunner runs one module as an ad-hoc task of the installed ansible-core.
type moduleRunner struct {
	finder *finder
	module found
	// on is nil for this machine.
	on *hosting.Remote
}

func (m moduleRunner) run(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	name := m.module.name
	if err := call.Host().Permit(plugin.StartProgram, "the Python module "+name); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "ansible-")
	if err != nil {
		return nil, fmt.Errorf("the Python module '%s' needs a writable folder: %w; mount an emptyDir at /tmp", name, err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	arguments, err := codec.AppendJSON(nil, spellUnsafe(m.variables(call)))
	if err != nil {
		return nil, err
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(scratch, "arguments.json"), arguments, 0o600),
		os.WriteFile(filepath.Join(scratch, "hand_back.py"), callbackSource, 0o600),
		os.WriteFile(filepath.Join(scratch, "ansible.cfg"), nil, 0o600),
	); err != nil {
		return nil, err
	}
	ended, err := m.start(ctx, call, scratch)
	if _, missing := errors.AsType[*program.StartError](err); missing && m.on != nil {
		return nil, m.unavailable("on another host, the module '%s' needs Python there and ansible-core here, which is not installed; use command, shell, script, raw, copy, template, fetch or slurp, or build on the image's python target", name)
	} else if missing {
		return nil, m.unavailable("the module '%s' has no Go version, and ansible-core is not installed to run it; build on the image's python target, and install ansible-core and the module's collection", name)
	} else if err != nil {
		return nil, err
	}
	recorded, _ := os.ReadFile(filepath.Join(scratch, "result.json")) // missing if the task never ran
	parsed, _ := codec.ParseJSON(string(recorded))
	result, ok := parsed.(*value.Map)
	if !ok {
		return nil, m.unavailable("ansible-core could not run the module '%s': %s", name, strings.TrimSpace(ended.Stderr+ended.Stdout))
	}
	if message := result.String("msg"); result.Bool("failed") && unknownModule.MatchString(message) {
		return nil, m.unavailable("%s; correct its name, or install its collection", message)
	}
	if result.Bool("failed") {
		return result, errors.New(cmp.Or(result.String("msg"), "the module '"+name+"' failed without a message"))
	}
	return result, nil
}

func (m moduleRunner) start(ctx context.Context, call *plugin.Call, scratch string) (program.Result, error) {
	command := m.command(call, scratch)
	if m.on == nil {
		command.Env = append(command.Env, call.Environment...)
		return program.Run(ctx, hosting.Of(call), command)
	}
	relay, err := startRelay(ctx, m.on, scratch)
	if err != nil {
		return program.Result{}, err
	}
	m.aim(&command, scratch)
	ended, err := program.Run(ctx, hosting.Of(call), command)
	return ended, cmp.Or(err, relay.stop())
}

// unknownModule matches what ansible-core says of a module that it cannot find.
var unknownModule = regexp.MustCompile(`^The module \S+ was (not found in configured module paths|redirected to \S+ which could not be loaded)`)

// An unavailableError is a *plugin.NotFound in other words. No rescue applies to one.
type unavailableError struct{ module, message string }

func (e *unavailableError) Error() string { return e.message }

func (e *unavailableError) Unwrap() error { return &plugin.NotFound{Kind: "module", Name: e.module} }

func (m moduleRunner) unavailable(format string, args ...any) error {
	return &unavailableError{m.module.name, fmt.Sprintf(format, args...)}
}

// variables returns the task's arguments, and the variables that an action plugin
// may read: those that its source or its arguments name. The rest stay unevaluated.
func (m moduleRunner) variables(call *plugin.Call) *value.Map {
	var mentioned []string
	for _, path := range m.finder.files(m.module, authorsFolders(call)) {
		text, _ := os.ReadFile(path) // an unreadable file names nothing
		if strings.Contains(string(text), "ActionModule") {
			mentioned = append(mentioned, word.FindAllString(string(text)+" "+value.Str(call.Args), -1)...)
		}
	}
	variables := value.NewMap(1)
	for _, name := range hosting.ScopeOf(call).VariableNames() {
		if !slices.Contains(mentioned, name) || isAnsiblesOwn(name) {
			continue
		}
		if v, err := call.Variable(name); err == nil && isData(v) {
			variables.Set(name, v)
		}
	}
	variables.Set("task_arguments", call.Args)
	if m.on != nil {
		variables.Update(m.on.Variables)
		environment := value.NewMap(0)
		for _, setting := range call.Environment {
			name, text, _ := strings.Cut(setting, "=")
			environment.Set(name, text)
		}
		variables.Set("task_environment", environment)
	}
	return variables
}

// isAnsiblesOwn picks the variables that steer Ansible, or that it makes itself.
func isAnsiblesOwn(name string) bool {
	return strings.HasPrefix(name, "ansible_") && name != "ansible_operator_meta" || slices.Contains([]string{"vars", "hostvars", "groups", "omit", "environment"}, name)
}

func isData(v value.Value) bool {
	_, err := codec.AppendJSON(nil, v)
	return err == nil
}

// spellUnsafe marks all text as Ansible's JSON does, so that it is not templated again.
func spellUnsafe(v value.Value) value.Value {
	switch v := v.(type) {
	case string, value.Text:
		return value.MapOf("__ansible_unsafe", v)
	case *value.List:
		items := value.NewList()
		for _, item := range v.Items() {
			items.Append(spellUnsafe(item))
		}
		return items
	case *value.Map:
		entries := value.NewMap(v.Len())
		for key, item := range v.All() {
			entries.Set(key, spellUnsafe(item))
		}
		return entries
	}
	return v
}

func (m moduleRunner) command(call *plugin.Call, scratch string) program.Command {
	nearby, playbookDir := authorsFolders(call), files.Abs(call, "")
	argv := []string{
		"ansible", "localhost", "--module-name", m.module.name, "--args", "{{ task_arguments }}",
		"--extra-vars", "@" + filepath.Join(scratch, "arguments.json"),
		"--playbook-dir", playbookDir,
	}
	if call.CheckMode {
		argv = append(argv, "--check")
	}
	if call.Diff {
		argv = append(argv, "--diff")
	}
	return program.Command{Argv: argv, Dir: playbookDir, Env: append(m.finder.environment(scratch),
		"ANSIBLE_LIBRARY="+paths(append(m.finder.beside(nearby, "library"), m.finder.places.Modules...)...),
		"ANSIBLE_MODULE_UTILS="+paths(append(m.finder.beside(nearby, "module_utils"), m.finder.places.ModuleUtils...)...),
		"ANSIBLE_ACTION_PLUGINS="+paths(append(m.finder.beside(nearby, "action_plugins"), m.finder.places.Actions...)...),
		"ANSIBLE_CALLBACK_PLUGINS="+scratch, "ANSIBLE_STDOUT_CALLBACK=hand_back", "ANSIBLE_LOAD_CALLBACK_PLUGINS=true", "ANSIBLE_CALLBACKS_ENABLED=",
		"PLAYBOOK_OPERATOR_SEARCH_PATH="+paths(call.SearchPath()...),
		// The run's own inventory has been read already, and may be slow.
		"ANSIBLE_INVENTORY="+os.DevNull, "ANSIBLE_INVENTORY_ENABLED=ini", "ANSIBLE_INVENTORY_UNPARSED_WARNING=false",
	)}
}

func paths(folders ...string) string { return strings.Join(folders, string(os.PathListSeparator)) }

// environment is what each of Ansible's programs gets. scratch must hold an empty ansible.cfg.
func (f *finder) environment(scratch string) []string {
	return []string{
		// Without a file of its own, ansible would read one from the playbook's folder.
		"ANSIBLE_CONFIG=" + cmp.Or(f.places.Config, filepath.Join(scratch, "ansible.cfg")),
		"ANSIBLE_COLLECTIONS_PATH=" + paths(f.collectionRoots()...),
		"ANSIBLE_COLLECTIONS_PATHS=" + paths(f.collectionRoots()...), // as Ansible 2.9 spells it
		"ANSIBLE_LOCAL_TEMP=" + scratch, "ANSIBLE_REMOTE_TEMP=" + scratch, "ANSIBLE_HOME=" + scratch,
		"ANSIBLE_LOCALHOST_WARNING=false", "ANSIBLE_NOCOLOR=true",
		"ANSIBLE_VERBOSITY=0", "ANSIBLE_NO_LOG=false", "LC_ALL=C.UTF-8", "PYTHONDONTWRITEBYTECODE=1",
	}
}
