// Package workspace is a loaded project: its settings, its files and its engine. It checks the
// project, previews it and finds its rights. Package project, which is public, runs it.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Options are project.Options, which describes them.
type Options struct {
	Registry                              *plugin.Registry
	Getenv                                func(name string) string
	RolesPath, CollectionsPath, Inventory []string
	VaultPasswordFiles                    []string
}

// A Project is a folder with its settings and plugins. It is safe for concurrent use.
type Project struct {
	Settings *playbook.Settings
	Loader   *playbook.Loader
	Engine   *engine.Engine
	// ConfigErr is a mistake in the folder's ansible.cfg, which fails only what reads that file.
	ConfigErr error
	// Model is nil unless the project is from ForImage, as are arguments and env, which are the operator's.
	Model     *model.Project
	arguments *AnsibleArgs
	env       map[string]string

	dir      string
	registry *plugin.Registry
	leave    func()
	// options are those of Load.
	options Options
}

// Load is project.Load.
func Load(dir string, options Options) (*Project, error) {
	if options.Registry == nil {
		return nil, errors.New("project.Load needs a Registry: pass modules.Registry()")
	}
	if err := limit.Validate(); err != nil {
		return nil, err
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
	p.ConfigErr = configErr
	return p, nil
}

// ForOperator returns the project as Run reads it, with a further inventory or
// vault passwords. It must be closed.
func (p *Project) ForOperator(further Options) (*Project, error) {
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
	registry, leave := hosting.Visit(options.Registry, hosting.Places{
		Folders: loader.Folders, Config: settings.File, Collections: settings.CollectionsPath,
		Modules: settings.LibraryPath, ModuleUtils: settings.ModuleUtilsPath, Actions: settings.ActionPath,
		Filters: settings.FilterPath, Tests: settings.TestPath, Lookups: settings.LookupPath,
	})
	return &Project{dir: settings.Dir, Settings: settings, Loader: loader, Engine: engine.New(loader, registry), registry: registry, leave: leave, options: options}
}

// Close ends the programs that the project's plugins keep running, such as Python workers.
func (p *Project) Close() {
	p.leave()
	p.Loader.Authors().Close()
}

// ExtraVars combines the arguments of -e. A later one wins.
func (p *Project) ExtraVars(arguments []string) (*value.Map, error) {
	var all *value.Map
	for _, argument := range arguments {
		vars, err := p.Loader.ExtraVars(argument)
		if err != nil {
			return nil, err
		}
		all = p.Loader.Combine(all, vars)
	}
	if all == nil {
		return nil, nil
	}
	// They are no part of the project, and are how a password is often given.
	return taint.MarkOrigin(all, trait.Outside).(*value.Map), nil
}
