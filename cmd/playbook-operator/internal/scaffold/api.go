package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/flosch/pongo2/v6"
	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/util/validation"
)

// An API is a kind to add to a project.
type API struct {
	// Group comes before the project's domain, and may be empty.
	Group, Version, Kind string
	// Plural defaults to the kind's, in lower case.
	Plural        string
	ClusterScoped bool
	// Playbook and Role say what to generate. With both, the playbook runs the
	// role. With neither, it is a role that the project has, or else a playbook.
	Playbook, Role bool
}

// CreateAPI adds a kind to the project in dir: its CRD, sample, RBAC and watch.
func CreateAPI(dir string, api API) ([]Change, error) {
	project, err := ReadProject(dir)
	if err != nil {
		return nil, err
	}
	p := newPlan(dir)
	p.createAPI(project, api)
	return p.apply()
}

func (p *plan) createAPI(project Project, api API) {
	singular := strings.ToLower(api.Kind)
	group := api.Group + "." + project.Domain
	if api.Group == "" || project.Domain == "" {
		group = api.Group + project.Domain
	}
	api.Plural = cmp.Or(api.Plural, pluralOf(singular))
	if err := api.validate(group); err != nil {
		p.fail(err)
		return
	}
	crd := fmt.Sprintf("bases/%s_%s.yaml", group, api.Plural)
	if p.exists("config/crd/" + crd) {
		p.fail(fmt.Errorf("config/crd/%s exists already: to add a version or change the kind, edit that file", crd))
		return
	}
	if p.watches(group, api.Kind) {
		p.fail(fmt.Errorf("watches.yaml has %s in %s already: choose another kind or group", api.Kind, group))
		return
	}

	playbook, role := "playbooks/"+singular+".yml", "roles/"+singular
	if !api.Playbook && !api.Role {
		api.Role = p.exists(role)
		api.Playbook = !api.Role
	}
	if p.exists(role) && api.Role {
		p.changes = append(p.changes, Change{Kept, role})
	}
	data := pongo2.Context{"project": project, "api": api, "group": group, "singular": singular}
	// The starter tasks are the same in a role and in a playbook.
	tasks := strings.TrimSuffix(string(p.render("api/tasks.yml", data)), "\n")
	data["tasks"], data["play_tasks"] = tasks, strings.TrimSuffix(indent(tasks+"\n", 4), "\n")

	sample := fmt.Sprintf("%s_%s_%s.yaml", cmp.Or(api.Group, group), api.Version, singular)
	p.create("config/crd/"+crd, "api/crd.yaml", data)
	p.create("config/samples/"+sample, "api/sample.yaml", data)
	if api.Playbook {
		p.create(playbook, "api/playbook.yml", data)
	}
	if api.Role && !p.exists(role) {
		p.createTree(role+"/", "api/role", data)
	}

	p.extend(p.kustomization("config/crd"), "resources", []byte(crd))
	p.extend(p.kustomization("config/samples"), "resources", []byte(sample))
	for _, rule := range []string{"resource", "status", "children"} {
		p.extend("config/rbac/role.yaml", "rules", p.render("api/rule_"+rule+".yaml", data))
	}
	p.extend("watches.yaml", "", p.render("api/watch.yaml", data))
	p.extend("PROJECT", "resources", p.render("api/project.yaml", data))
}

func (api API) validate(group string) error {
	switch {
	case !regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,55}$`).MatchString(api.Kind):
		return fmt.Errorf("kind %q must be up to 56 letters and digits, starting with a capital, such as Memcached", api.Kind)
	case !regexp.MustCompile(`^v[0-9]+((alpha|beta)[0-9]+)?$`).MatchString(api.Version):
		return fmt.Errorf("version %q must look like v1, v1alpha1 or v2beta3", api.Version)
	case len(validation.IsDNS1123Subdomain(group)) > 0 || !strings.Contains(group, "."):
		return fmt.Errorf("group %q must be a lower-case DNS name with a dot: it is --group, then the project's domain", group)
	case len(validation.IsDNS1035Label(api.Plural)) > 0:
		return fmt.Errorf("plural %q must be lower-case letters, digits and dashes, starting with a letter", api.Plural)
	}
	return nil
}

// watches reports whether watches.yaml has the kind. What is wrong with that
// file is reported when it is extended.
func (p *plan) watches(group, kind string) bool {
	content, _ := p.read("watches.yaml")
	var watches []struct{ Group, Kind string }
	_ = yaml.Unmarshal(content, &watches)
	for _, watch := range watches {
		if watch.Group == group && watch.Kind == kind {
			return true
		}
	}
	return false
}

// pluralOf follows the regular rules of English; --plural is for the rest.
func pluralOf(word string) string {
	switch {
	case regexp.MustCompile(`(s|x|z|ch|sh)$`).MatchString(word):
		return word + "es"
	case regexp.MustCompile(`[^aeiou]y$`).MatchString(word):
		return strings.TrimSuffix(word, "y") + "ies"
	}
	return word + "s"
}
