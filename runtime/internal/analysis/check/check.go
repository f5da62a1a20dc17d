// Package check finds what will fail in a project, what probably misleads its
// author, and what it needs besides this program.
//
// An error must be sure: whatever depends on a guess is a warning at most.
package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/templar"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

type checker struct {
	*analysis.Project
	findings analysis.Findings
	needs    map[string]*need
	// templates and tasks have had the checks that do not depend on variables.
	templates map[placedTemplate]bool
	tasks     map[analysis.Position]bool
	// templateFolders are those of the playbooks and roles met.
	templateFolders map[string]*analysis.Scope
	// afterwards holds the checks that need to know every variable.
	afterwards []func()
	// topics holds the names of all handlers, and what they listen to.
	topics []string
	// notified holds what tasks notify.
	notified []string
	// pluginMissing says that some name was not that of a plugin.
	pluginMissing bool
	said          map[[2]string]bool
	// moving holds the watches that are checked under another version of Ansible than their own.
	moving map[*watches.Watch]bool
	// unread says that a run may reach something that was not checked.
	unread bool
	// usesInstalledRoles says that a role was read from outside the project.
	usesInstalledRoles bool
}

type placedTemplate struct {
	*analysis.Template
	at analysis.Position
}

// Project checks p, whose watches come from file. With a version, it checks them as if they had moved to it.
func Project(p *analysis.Project, file *watches.File, version *release.Version) Report {
	moving := map[*watches.Watch]bool{}
	for _, watch := range p.Watches {
		if version != nil && watch.Ansible != *version {
			watch.Ansible, moving[watch] = *version, true
		}
	}
	c := run(p, moving)
	if c.pluginMissing { // a role that was read later may have brought it
		c = run(p, moving)
	}
	c.requests()
	c.versions()
	for _, fault := range p.Model.Faults("CustomResourceDefinition", "Deployment", "Role") {
		c.addError(analysis.Position{File: fault.File, Line: fault.Line}, analysis.Warning, "unread-manifest", errors.New(fault.Problem), "correct it, so that the file is read")
	}
	for _, err := range file.Errors {
		c.watches(analysis.Error, err)
	}
	for _, warning := range file.Warnings {
		if err, ok := errors.AsType[*watches.Error](warning); ok {
			c.watches(analysis.Warning, err)
		}
	}
	for _, warning := range p.Loader.Settings().Warnings {
		if errors.Is(warning, playbook.ErrUnreadConfig) {
			c.addError(warning.Position, analysis.Note, "unread-config", warning.Err, "")
		}
	}
	return c.report()
}

func run(p *analysis.Project, moving map[*watches.Watch]bool) *checker {
	c := &checker{
		Project: p, findings: analysis.Findings{}, needs: map[string]*need{},
		templates: map[placedTemplate]bool{}, tasks: map[analysis.Position]bool{},
		templateFolders: map[string]*analysis.Scope{}, said: map[[2]string]bool{},
		moving: moving,
	}
	p.Tour(analysis.Visitor{Fault: c.fault, Task: c.task, Call: c.call, Template: c.template, Lookup: c.lookup, Missing: c.missingWhenRun, Unfollowed: c.unfollowed})
	for _, check := range c.afterwards {
		check()
	}
	for dir, scope := range c.templateFolders {
		c.otherTemplates(scope, dir)
	}
	return c
}

func (c *checker) watches(severity string, err *watches.Error) {
	at := analysis.Position{File: err.File, Line: err.Line, Column: err.Column}
	if err.MissingRole != "" && c.isRequiredRole(c.Dir(), err.MissingRole) {
		c.notInstalled(at, "the role '"+err.MissingRole+"'")
		return
	}
	c.addError(at, severity, "watches", errors.New(err.Problem), "")
}

func (c *checker) fault(s *analysis.Scope, fault *playbook.Error) {
	if absent, ok := errors.AsType[*playbook.NotFound](fault); ok {
		isOptional := s.Task != nil && s.Task.Kind == playbook.IncludeTasks && s.Guards(false)
		c.missing(s, analysis.Missing{At: fault.Position, NotFound: absent, Certain: !s.Tolerant() && !isOptional})
	} else if unknown, ok := errors.AsType[*plugin.NotFound](fault); ok {
		c.unknownPlugin(s, analysis.Error, fault.Position, unknown)
	} else if guest, ok := errors.AsType[*engine.GuestModule](fault); ok {
		c.guest(fault.Position, "module", guest.Name, guest.Needs)
	} else if _, ok := errors.AsType[*engine.GuestInventory](fault); ok {
		c.guest(fault.Position, "inventory", filepath.Base(fault.Position.File), "Python with ansible-core")
	} else if _, ok := errors.AsType[analysis.Partial](fault); ok {
		c.notFollowed(fault.Position, fault.Err.Error(), "")
	} else if fault.Malformed {
		c.addError(fault.Position, analysis.Error, "syntax", fault.Err, "check the indentation and the quotes here and just above")
	} else if errors.Is(fault, playbook.ErrNoVaultPassword) || errors.Is(fault, playbook.ErrVaultPasswordFile) {
		c.notFollowed(fault.Position, "this vault was not opened, so it was not checked", "pass --vault-password-file with a file that is not a script")
	} else {
		c.addError(fault.Position, analysis.Error, "invalid", fault.Err, "correct it or remove it")
	}
}

func (c *checker) task(s *analysis.Scope) {
	c.handlers(s)
	c.conditions(s)
}

func (c *checker) call(call analysis.Call) {
	c.noteFolders(call.Scope)
	if !c.tasks[call.Task.Position] {
		c.tasks[call.Task.Position] = true
		c.arguments(call)
	}
	c.replaced(call.Task.ActionAt, call.Module.Name, call.Module.Replaces)
	c.programs(call)
	c.beatenFacts(call)
	c.inlineTypes(call)
}

func (c *checker) noteFolders(s *analysis.Scope) {
	c.templateFolders[filepath.Join(s.Playbook.Dir, "templates")] = s
	if s.Role != nil {
		c.templateFolders[filepath.Join(s.Role.Dir, "templates")] = s
		c.usesInstalledRoles = c.usesInstalledRoles || filepath.IsAbs(c.Relative(s.Role.Dir+"/"))
	}
}

func (c *checker) template(s *analysis.Scope, t *analysis.Template, at analysis.Position) {
	if key := (placedTemplate{t, at}); !c.templates[key] {
		c.templates[key] = true
		c.plugins(s, analysis.Error, t, at)
		if t.Form == templar.File {
			c.fileTypes(s, t, at)
		}
	}
	c.spellings(s, t, at)
	c.request(s, t, at)
	c.readBack(s, t, at)
}

// otherTemplates looks at the files that no task is seen to render. They may be dead, or have other delimiters.
func (c *checker) otherTemplates(s *analysis.Scope, dir string) {
	// What cannot be read is not known to be needed.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable == nil && entry.Type().IsRegular() && !c.Rendered[path] && filepath.Ext(path) == ".j2" {
			if text, err := c.Loader.File(path); err == nil {
				c.plugins(s, analysis.Warning, c.Parse(string(text), templar.File), analysis.Position{File: path})
			}
		}
		return nil
	})
}

func (c *checker) missing(s *analysis.Scope, missing analysis.Missing) {
	severity, name := analysis.Warning, filepath.Base(missing.Tried[0])
	if missing.Certain {
		severity = analysis.Error
	}
	var folders, neighbours []string
	for _, path := range missing.Tried {
		entries, err := os.ReadDir(filepath.Dir(path))
		if folder := c.Relative(filepath.Dir(path) + "/"); err == nil && folder != "" && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
		for _, entry := range entries {
			neighbours = append(neighbours, entry.Name())
		}
	}
	cure := "add it, or correct the name"
	if near := spell.Nearest(name, neighbours); near != "" {
		cure = "did you mean '" + near + "'?"
	} else if len(folders) > 0 {
		cure = "add it to " + folders[0] + ", or correct the name"
	}
	if role, isRole := strings.CutPrefix(missing.What, "the role '"); isRole && c.isRequiredRole(s.Playbook.Dir, strings.TrimSuffix(role, "'")) {
		c.notInstalled(missing.At, missing.What)
		return
	}
	c.add(missing.At, severity, "missing-file", missing.What+" does not exist", cure)
}

func (c *checker) notFollowed(at analysis.Position, message, cure string) {
	c.unread = true
	c.addError(at, analysis.Warning, "not-followed", errors.New(message), cure)
}

func (c *checker) notInstalled(at analysis.Position, what string) {
	c.notFollowed(at, what+" is not installed, so it was not checked", "run ansible-galaxy install -r requirements.yml")
}

func (c *checker) unfollowed(_ *analysis.Scope, at analysis.Position, name string) {
	if name == "" {
		c.notFollowed(at, "this watch has too many templates to follow, so not all were checked", "")
		return
	}
	c.notFollowed(at, "no file of the project is seen to fit '"+strings.TrimSpace(name)+"', so it was not checked", "write out a part of the name, or loop over the names")
}
