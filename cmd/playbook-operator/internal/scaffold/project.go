package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/flosch/pongo2/v6"
	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// maxNameLength leaves room for "-system" and "-metrics" in a 63-byte name,
// and for a version in the ClusterServiceVersion's.
const maxNameLength = 50

// ErrNoProject says that a folder has no PROJECT file.
var ErrNoProject = errors.New("there is no PROJECT file here: run `playbook-operator init` first")

// A Project is what the PROJECT file says.
type Project struct {
	// Name is the operator's, and that of its OLM package.
	Name string `yaml:"projectName"`
	// Domain ends the name of every API group.
	Domain string `yaml:"domain"`
}

// group returns the full name of an API group.
func (p Project) group(short string) string {
	if short == "" || p.Domain == "" {
		return short + p.Domain
	}
	return short + "." + p.Domain
}

// ReadProject reads the PROJECT file in dir.
func ReadProject(dir string) (Project, error) {
	var project Project
	content, err := os.ReadFile(filepath.Join(dir, "PROJECT"))
	if errors.Is(err, fs.ErrNotExist) {
		return project, ErrNoProject
	} else if err != nil {
		return project, err
	}
	if err := yaml.Unmarshal(content, &project); err != nil {
		return project, fmt.Errorf("PROJECT: %w", err)
	}
	return project, nil
}

// InitOptions describe a new project.
type InitOptions struct {
	// Project's name defaults to the folder's.
	Project
	// Plugins are operator-sdk's. Only ansible is known.
	Plugins []string
	// API is a first kind to add, or nil.
	API *API
}

// Init starts a project in dir.
func Init(dir string, options InitOptions) (Result, error) {
	for _, plugin := range options.Plugins {
		name, _, _ := strings.Cut(plugin, "/")
		if name != "ansible" && name != "ansible.sdk.operatorframework.io" {
			return Result{}, fmt.Errorf("plugin %q is not supported: use --plugins=ansible, or leave it out", plugin)
		}
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Result{}, err
	}
	project := options.Project
	project.Name = cmp.Or(project.Name, nameFromFolder(filepath.Base(absolute)))
	if len(validation.IsDNS1035Label(project.Name)) > 0 || len(project.Name) > maxNameLength {
		return Result{}, fmt.Errorf("project name %q must be up to %d lower-case letters, digits and dashes, from a letter to a letter or digit: choose one with --project-name",
			project.Name, maxNameLength)
	}
	if len(validation.IsDNS1123Subdomain(project.Domain)) > 0 {
		return Result{}, fmt.Errorf("domain %q must be a lower-case DNS name, such as example.com", project.Domain)
	}

	p := newPlan(dir)
	if p.exists("PROJECT") {
		return Result{}, errors.New("this folder has a PROJECT file already: add to it with `playbook-operator create api`")
	}
	p.createTree("", "init", pongo2.Context{"project": project})
	p.createManifests(project.Name)
	p.next = "playbook-operator create api --group GROUP --version v1 --kind KIND"
	if options.API != nil {
		p.createAPI(project, *options.API)
	}
	return p.apply()
}

// nameFromFolder turns "My_Operator" into "my-operator", and "2048" into "operator-2048".
func nameFromFolder(folder string) string {
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(folder), "-")
	name = strings.Trim(name, "-")
	if name != "" && name[0] <= '9' {
		return "operator-" + name
	}
	return name
}

// CompleteManifests adds to config/manifests what a bundle of the named package
// needs and does not find there. operator-sdk asks questions at this point.
func CompleteManifests(dir, name string) (Result, error) {
	p := newPlan(dir)
	p.createManifests(name)
	return p.apply()
}

// BasePath is where a package's hand-written ClusterServiceVersion is kept.
func BasePath(name string) string {
	return "config/manifests/bases/" + name + ".clusterserviceversion.yaml"
}

func (p *plan) createManifests(name string) {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' })
	for i, word := range words {
		words[i] = strings.ToUpper(word[:1]) + word[1:]
	}
	data := pongo2.Context{"name": name, "title": strings.Join(words, " ")}
	for _, folder := range []string{"samples", "scorecard"} {
		data[folder] = p.exists(p.kustomization("config/" + folder))
	}
	if path := BasePath(name); !p.exists(path) {
		p.create(path, "manifests/clusterserviceversion.yaml", data)
	}
	if path := p.kustomization("config/manifests"); !p.exists(path) {
		p.create(path, "manifests/kustomization.yaml", data)
	}
}

// kustomization returns the path of a folder's kustomization, under whichever
// of kustomize's names it has.
func (p *plan) kustomization(folder string) string {
	for _, name := range []string{"kustomization.yml", "Kustomization"} {
		if path := folder + "/" + name; p.exists(path) {
			return path
		}
	}
	return folder + "/kustomization.yaml"
}
