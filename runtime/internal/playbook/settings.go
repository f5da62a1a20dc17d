package playbook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Settings are those of Ansible's configuration that bear on a run.
type Settings struct {
	// Dir is the project's folder, and File the ansible.cfg that was read, if any.
	Dir, File string

	// The folders that are searched.
	RolesPath, CollectionsPath                     []string
	ModuleUtilsPath, ActionPath                    []string
	LibraryPath, FilterPath, TestPath, LookupPath  []string
	Inventory, VaultPasswordFiles, Tags, SkipTags  []string
	JinjaExtensions                                []string
	BrokenConditions                               bool
	Native, MergeHashes, InjectFacts, PrivateRoles bool
	ForceHandlers, ErrorOnMissingHandler, NoLog    bool
	AnyErrorsFatal                                 bool
	// Connection is that of a host for which nothing names one. Empty means SSH, but for this machine's own names.
	Connection string
	// Gathering is "implicit", "explicit" or "smart".
	Gathering   string
	ManagedText string
	// TaskTimeout is in seconds; 0 is none.
	TaskTimeout int

	// These shape the output of the play command.
	Verbosity                                            int
	ForceColor, NoColor, DisplaySkipped, DisplayOK, Diff bool

	// Warnings name each setting that does not do what it was given for.
	Warnings []*Error

	// NoVaultScripts refuses a vault password file that would have to be run.
	NoVaultScripts bool

	home  string
	image *Image

	// publicIncludes says that private_role_vars is switched off, which is more than not being set.
	publicIncludes bool
}

// An Image is what is known of the operator's image, when the project is loaded outside it.
type Image struct {
	// Home is $HOME there.
	Home string
	// Locate returns the file here that an absolute path means there.
	Locate func(path string) string
	// Config is the file here that Ansible finds there by itself, if any.
	// Additions is the text that Dockerfile adds to it.
	Config, Additions, Dockerfile string
}

// A setting is one entry of the configuration. The environment beats the file,
// and of several names the first that is set wins.
type setting struct {
	keys, variables string
	fallback        string
	// store receives the text, and the folder from which relative paths start.
	store func(text, dir string) error
}

func (s *Settings) table(getenv func(string) string) []setting {
	lookup := func(name string) (string, bool) { return getenv(name), getenv(name) != "" }
	paths := func(field *[]string, separator string) func(text, dir string) error {
		return func(text, dir string) error {
			for _, path := range splitList(text, separator) {
				*field = append(*field, s.resolve(dir, expand.Variables(path, lookup)))
			}
			return nil
		}
	}
	return []setting{
		{"defaults.roles_path", "ROLES_PATH", "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles", paths(&s.RolesPath, ":")},
		{"defaults.collections_path defaults.collections_paths", "COLLECTIONS_PATH COLLECTIONS_PATHS", "~/.ansible/collections:/usr/share/ansible/collections", paths(&s.CollectionsPath, ":")},
		{"defaults.library", "LIBRARY", "~/.ansible/plugins/modules:/usr/share/ansible/plugins/modules", paths(&s.LibraryPath, ":")},
		{"defaults.module_utils", "MODULE_UTILS", "~/.ansible/plugins/module_utils:/usr/share/ansible/plugins/module_utils", paths(&s.ModuleUtilsPath, ":")},
		{"defaults.action_plugins", "ACTION_PLUGINS", "~/.ansible/plugins/action:/usr/share/ansible/plugins/action", paths(&s.ActionPath, ":")},
		{"defaults.filter_plugins", "FILTER_PLUGINS", "~/.ansible/plugins/filter:/usr/share/ansible/plugins/filter", paths(&s.FilterPath, ":")},
		{"defaults.test_plugins", "TEST_PLUGINS", "~/.ansible/plugins/test:/usr/share/ansible/plugins/test", paths(&s.TestPath, ":")},
		{"defaults.lookup_plugins", "LOOKUP_PLUGINS", "~/.ansible/plugins/lookup:/usr/share/ansible/plugins/lookup", paths(&s.LookupPath, ":")},
		{"defaults.inventory", "INVENTORY", "", paths(&s.Inventory, ",")},
		{"defaults.vault_password_file", "VAULT_PASSWORD_FILE", "", paths(&s.VaultPasswordFiles, "\n")},
		{"defaults.vault_identity_list", "VAULT_IDENTITY_LIST", "", func(text, _ string) error {
			for _, identity := range splitList(text, ",") {
				s.VaultPasswordFiles = append(s.VaultPasswordFiles, s.Abs(identity[strings.IndexByte(identity, '@')+1:]))
			}
			return nil
		}},
		{"tags.run", "RUN_TAGS", "", storeList(&s.Tags)},
		{"tags.skip", "SKIP_TAGS", "", storeList(&s.SkipTags)},
		{"defaults.jinja2_extensions", "JINJA2_EXTENSIONS", "", storeList(&s.JinjaExtensions)},
		{"defaults.jinja2_native", "JINJA2_NATIVE", "no", storeBool(&s.Native)},
		{"defaults.allow_broken_conditionals", "ALLOW_BROKEN_CONDITIONALS", "no", storeBool(&s.BrokenConditions)},
		{"defaults.hash_behaviour", "HASH_BEHAVIOUR", "replace", storeChoice(func(c string) { s.MergeHashes = c == "merge" }, "replace", "merge")},
		{"defaults.gathering", "GATHERING", "implicit", storeChoice(func(c string) { s.Gathering = c }, "implicit", "explicit", "smart")},
		{"defaults.inject_facts_as_vars", "INJECT_FACT_VARS", "yes", storeBool(&s.InjectFacts)},
		{"defaults.private_role_vars", "PRIVATE_ROLE_VARS", "", func(text, dir string) error {
			err := storeBool(&s.PrivateRoles)(text, dir)
			s.publicIncludes = text != "" && !s.PrivateRoles
			return err
		}},
		{"defaults.force_handlers", "FORCE_HANDLERS", "no", storeBool(&s.ForceHandlers)},
		{"defaults.error_on_missing_handler", "ERROR_ON_MISSING_HANDLER", "yes", storeBool(&s.ErrorOnMissingHandler)},
		{"defaults.any_errors_fatal", "ANY_ERRORS_FATAL", "no", storeBool(&s.AnyErrorsFatal)},
		{"defaults.transport", "TRANSPORT", "", func(text, _ string) error {
			if text != "ssh" && text != "smart" { // which only spell out the default
				s.Connection = text
			}
			return nil
		}},
		{"defaults.no_log", "NO_LOG", "no", storeBool(&s.NoLog)},
		{"defaults.ansible_managed", "", "Ansible managed", func(text, _ string) error { s.ManagedText = text; return nil }},
		{"defaults.task_timeout", "TASK_TIMEOUT", "0", storeInt(&s.TaskTimeout)},
		{"defaults.verbosity", "VERBOSITY", "0", storeInt(&s.Verbosity)},
		{"defaults.force_color", "FORCE_COLOR", "no", storeBool(&s.ForceColor)},
		{"defaults.nocolor", "NOCOLOR", "no", storeBool(&s.NoColor)},
		{"defaults.display_skipped_hosts", "DISPLAY_SKIPPED_HOSTS", "yes", storeBool(&s.DisplaySkipped)},
		{"defaults.display_ok_hosts", "DISPLAY_OK_HOSTS", "yes", storeBool(&s.DisplayOK)},
		{"diff.always", "DIFF_ALWAYS", "no", storeBool(&s.Diff)},
	}
}

// IsPublic reports whether an import_role or include_role that does not say so gives the play its role's variables.
func (s *Settings) IsPublic(include *Task) bool {
	return s.publicIncludes || include.Kind == ImportRole && !s.PrivateRoles
}

// LoadSettings reads the ANSIBLE_ variables and the first of $ANSIBLE_CONFIG,
// dir/ansible.cfg, ~/.ansible.cfg and /etc/ansible/ansible.cfg.
func LoadSettings(dir string, getenv func(string) string) (*Settings, error) {
	return loadSettings(dir, getenv, nil, LocalConfig, "~/.ansible.cfg", "/etc/ansible/ansible.cfg")
}

// LocalConfig is the file of settings that ansible-playbook looks for in its working directory.
const LocalConfig = "ansible.cfg"

// LoadOperatorSettings is LoadSettings without dir/ansible.cfg. ansible-operator runs
// ansible-playbook in a folder of the resource's own, so that file never applies there.
func LoadOperatorSettings(dir string, getenv func(string) string) (*Settings, error) {
	return LoadImageSettings(dir, getenv, nil)
}

// LoadImageSettings is LoadOperatorSettings for a project that is not in its image, unless that is nil.
func LoadImageSettings(dir string, getenv func(string) string, image *Image) (*Settings, error) {
	configs := []string{"~/.ansible.cfg", "/etc/ansible/ansible.cfg"}
	if image != nil && image.Config != "" {
		configs = []string{image.Config}
	}
	s, err := loadSettings(dir, getenv, image, configs...)
	if err != nil {
		return nil, err
	}
	path := s.Abs(LocalConfig)
	local, err := os.ReadFile(path)
	// An image may hold a copy of the file in a place that does apply.
	if read, _ := os.ReadFile(s.File); err == nil && !bytes.Equal(local, read) {
		s.Warnings = append(s.Warnings, &Error{Position: Position{File: path, Line: 1, Column: 1}, Err: ErrUnreadConfig})
	}
	return s, nil
}

// ErrUnreadConfig is the warning for a project's ansible.cfg that does not apply.
var ErrUnreadConfig = errors.New("an operator does not read this file, as ansible-operator does not; to use it, copy it to /etc/ansible/ansible.cfg in the image, or name it in ANSIBLE_CONFIG")

func loadSettings(dir string, getenv func(string) string, image *Image, configs ...string) (*Settings, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Settings{Dir: dir, home: cmp.Or(getenv("HOME"), dir), image: image}
	s.File = s.findConfig(getenv("ANSIBLE_CONFIG"), configs)
	entries, err := readConfig(s.File)
	if err == nil && image != nil && (getenv("ANSIBLE_CONFIG") == "" || s.File == image.Config) {
		err = parseConfig(entries, filepath.Join(dir, image.Dockerfile), image.Additions)
	}
	if err != nil {
		return nil, err
	}
	from := configuration{entries, getenv}
	for _, setting := range s.table(getenv) {
		given, ok := from.find(setting.keys, setting.variables)
		base, origin := dir, given.name
		if !ok {
			given.text = setting.fallback
		} else if given.at.File != "" {
			base, origin = filepath.Dir(s.File), fmt.Sprintf("%s: %s", given.at, given.name)
		}
		if err := setting.store(given.text, base); errors.Is(err, errNoBoolean) {
			s.Warnings = append(s.Warnings, given.warning("is %q: %w", given.text, err))
		} else if err != nil {
			return nil, fmt.Errorf("%s is %q: %w", origin, given.text, err)
		}
	}
	for _, setting := range ignoredSettings {
		if warning := setting.warning(from); warning != nil {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	return s, nil
}

// Abs makes path absolute, starting from the project's folder or from ~.
func (s *Settings) Abs(path string) string { return s.resolve(s.Dir, path) }

func (s *Settings) resolve(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return s.Locate(filepath.Clean(path))
	case path == "~" || strings.HasPrefix(path, "~/"):
		return s.Locate(filepath.Join(s.home, path[1:]))
	}
	return s.Locate(filepath.Join(dir, path))
}

// Locate returns the file here that a path means to the operator. $HOME is this machine's in both.
func (s *Settings) Locate(path string) string {
	if s.image == nil || Exists(path) {
		return path
	}
	if rest, inHome := strings.CutPrefix(path, s.home+"/"); inHome {
		if located := s.image.Locate(filepath.Join(s.image.Home, rest)); Exists(located) {
			return located
		}
	}
	return s.image.Locate(path)
}

func (s *Settings) findConfig(chosen string, candidates []string) string {
	if chosen != "" {
		candidates = append([]string{chosen, filepath.Join(chosen, "ansible.cfg")}, candidates...)
	}
	for _, candidate := range candidates {
		if path := s.Abs(candidate); isFile(path) {
			return path
		}
	}
	return ""
}

func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func storeList(field *[]string) func(text, dir string) error {
	return func(text, _ string) error {
		*field = splitList(text, ",")
		return nil
	}
}

var errNoBoolean = errors.New("that is read as false; write true or false, and start a comment after it with ';'")

// storeBool takes what is not a word for true as false, as Ansible does.
func storeBool(field *bool) func(text, dir string) error {
	return func(text, _ string) error {
		var ok bool
		if *field, ok = binding.Boolean(text); !ok && text != "" {
			return errNoBoolean
		}
		return nil
	}
}

func storeInt(field *int) func(text, dir string) error {
	return func(text, _ string) (err error) {
		if *field, err = strconv.Atoi(strings.TrimSpace(text)); err != nil {
			return fmt.Errorf("want a whole number: %w", strconv.ErrSyntax)
		}
		return nil
	}
}

func storeChoice(store func(string), choices ...string) func(text, dir string) error {
	return func(text, _ string) error {
		if !slices.Contains(choices, text) {
			return fmt.Errorf("want one of %s", strings.Join(choices, ", "))
		}
		store(text)
		return nil
	}
}

// Named returns the settings under Ansible's names, frozen.
func (s *Settings) Named() *value.Map {
	var file value.Value
	if s.File != "" {
		file = s.File
	}
	hashes := "replace"
	if s.MergeHashes {
		hashes = "merge"
	}
	return deep.Freeze(value.MapOf(
		"ALLOW_BROKEN_CONDITIONALS", s.BrokenConditions,
		"CONFIG_FILE", file,
		"COLLECTIONS_PATHS", value.Strings(s.CollectionsPath),
		"DEFAULT_FORCE_HANDLERS", s.ForceHandlers,
		"DEFAULT_GATHERING", s.Gathering,
		"DEFAULT_HASH_BEHAVIOUR", hashes,
		"DEFAULT_HOST_LIST", value.Strings(s.Inventory),
		"DEFAULT_JINJA2_NATIVE", s.Native,
		"DEFAULT_MANAGED_STR", s.ManagedText,
		"DEFAULT_MODULE_PATH", value.Strings(s.LibraryPath),
		"DEFAULT_NO_LOG", s.NoLog,
		"DEFAULT_PRIVATE_ROLE_VARS", s.PrivateRoles,
		"DEFAULT_ROLES_PATH", value.Strings(s.RolesPath),
		"DEFAULT_VERBOSITY", s.Verbosity,
		"ERROR_ON_MISSING_HANDLER", s.ErrorOnMissingHandler,
		"INJECT_FACTS_AS_VARS", s.InjectFacts,
		"TASK_TIMEOUT", s.TaskTimeout,
	))
}
