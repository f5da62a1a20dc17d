// Package project loads a folder of playbooks and roles, and runs it: as an
// operator, as one playbook, or as one template.
package project

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Options adjust Load. Relative paths start at the project's folder.
type Options struct {
	// Registry holds the plugins. It is required: modules.Registry returns the shipped ones.
	Registry *plugin.Registry
	// Getenv supplies the ANSIBLE_ settings. It defaults to os.Getenv.
	Getenv func(name string) string
	// RolesPath, CollectionsPath and Inventory replace Ansible's settings of those names.
	// An inventory is a file, a folder, or a list of hosts such as "localhost,".
	RolesPath, CollectionsPath, Inventory []string
	// VaultPasswordFiles are tried before those of the settings.
	VaultPasswordFiles []string
}

// A Project is a folder with its settings and plugins. It is safe for concurrent use.
type Project struct {
	dir      string
	settings *playbook.Settings
	loader   *playbook.Loader
	engine   *engine.Engine
	registry *plugin.Registry
	leave    func()
	// options are those of Load.
	options Options
	// configErr is a mistake in the folder's ansible.cfg, which fails only what reads that file.
	configErr error
}

// Load reads the settings of the project in dir. Its other files are read when they are needed.
//
// An ansible.cfg in dir applies to Play and Eval. As under ansible-operator it does not
// apply to Run, and to what models Run only if the project's image installs it.
func Load(dir string, options Options) (*Project, error) {
	if options.Registry == nil {
		return nil, errors.New("project.Load needs a Registry: pass modules.Registry()")
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("cannot open the project: %w", err)
	}
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	settings, configErr := playbook.LoadSettings(dir, options.Getenv)
	if configErr != nil {
		var err error
		if settings, err = playbook.LoadOperatorSettings(dir, options.Getenv); err != nil {
			return nil, configErr
		}
	}
	p := assemble(settings, options)
	p.configErr = configErr
	return p, nil
}

// forOperator returns the project as Run reads it, with a further inventory or
// vault passwords. It must be closed.
func (p *Project) forOperator(further Options) (*Project, error) {
	settings, err := playbook.LoadOperatorSettings(p.dir, p.options.Getenv)
	if err != nil {
		return nil, err
	}
	options := p.options
	if len(further.Inventory) > 0 {
		options.Inventory = further.Inventory
	}
	options.VaultPasswordFiles = slices.Concat(further.VaultPasswordFiles, options.VaultPasswordFiles)
	return assemble(settings, options), nil
}

// assemble takes over settings.
func assemble(settings *playbook.Settings, options Options) *Project {
	override := func(setting *[]string, paths []string) {
		if len(paths) > 0 {
			*setting = make([]string, len(paths))
			for i, path := range paths {
				(*setting)[i] = settings.Abs(path)
			}
		}
	}
	override(&settings.RolesPath, options.RolesPath)
	override(&settings.CollectionsPath, options.CollectionsPath)
	if len(options.Inventory) > 0 {
		settings.Inventory = slices.Clone(options.Inventory)
	}
	settings.VaultPasswordFiles = slices.Concat(options.VaultPasswordFiles, settings.VaultPasswordFiles)
	loader := playbook.NewLoader(settings)
	registry, leave := options.Registry.Visit(plugin.Places{
		Folders: loader.Folders, Config: settings.File, Collections: settings.CollectionsPath,
		Modules: settings.LibraryPath, ModuleUtils: settings.ModuleUtilsPath, Actions: settings.ActionPath,
		Filters: settings.FilterPath, Tests: settings.TestPath, Lookups: settings.LookupPath,
	})
	return &Project{dir: settings.Dir, settings: settings, loader: loader, engine: engine.New(loader, registry), registry: registry, leave: leave, options: options}
}

// Close ends the programs that the project's plugins keep running, such as Python workers.
func (p *Project) Close() {
	p.leave()
	p.loader.Authors().Close()
}

// extraVars combines the arguments of -e. A later one wins.
func (p *Project) extraVars(arguments []string) (*value.Map, error) {
	var all *value.Map
	for _, argument := range arguments {
		vars, err := p.loader.ExtraVars(argument)
		if err != nil {
			return nil, err
		}
		all = p.loader.Combine(all, vars)
	}
	if all == nil {
		return nil, nil
	}
	// They are no part of the project, and are how a password is often given.
	return value.MarkOrigin(all, value.Outside).(*value.Map), nil
}
