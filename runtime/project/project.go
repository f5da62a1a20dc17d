// Package project loads a folder of playbooks and roles, and runs it: as an
// operator, as one playbook, or as one template. For check, rbac, render and diff, see package cli.
package project

import (
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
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
type Project struct{ files *workspace.Project }

// Load reads the settings of the project in dir. Its other files are read when they are needed.
//
// An ansible.cfg in dir applies to Play, and to Eval without a resource. As under ansible-operator it does not
// apply to Run, and to what models Run only if the project's image installs it.
//
// The limits are the process's. Load fails if a PLAYBOOK_OPERATOR_MAX_ variable is not a positive number.
func Load(dir string, options Options) (*Project, error) {
	files, err := workspace.Load(dir, workspace.Options(options))
	if err != nil {
		return nil, err
	}
	return &Project{files}, nil
}

// Close ends the programs that the project's plugins keep running, such as Python workers.
func (p *Project) Close() { p.files.Close() }
