package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/flosch/pongo2/v6"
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
// To a kind that the project has, it adds a version.
func CreateAPI(dir string, api API) (Result, error) {
	project, err := ReadProject(dir)
	if err != nil {
		return Result{}, err
	}
	p := newPlan(dir)
	p.createAPI(project, api)
	return p.apply()
}

func (p *plan) createAPI(project Project, api API) {
	singular := strings.ToLower(api.Kind)
	group := project.group(api.Group)
	existing := p.findCRD(group, api.Kind)
	if existing != nil {
		api.Plural = cmp.Or(api.Plural, existing.Spec.Names.Plural)
	}
	api.Plural = cmp.Or(api.Plural, pluralOf(singular))
	if err := api.validate(group); err != nil {
		p.fail(err)
		return
	}
	if existing != nil {
		p.addVersion(project, api, existing)
		return
	}
	crd := fmt.Sprintf("bases/%s_%s.yaml", group, api.Plural)
	if p.exists("config/crd/" + crd) {
		p.fail(fmt.Errorf("config/crd/%s exists already, and does not define %s: correct that file, or choose another --plural", crd, api.Kind))
		return
	}
	if p.findWatch(group, api.Kind) != nil {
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
	// The starter tasks and their module_defaults are the same in a role and in a playbook.
	for name, depth := range map[string]int{"tasks": 4, "defaults": 2} {
		data[name] = strings.TrimSuffix(indent(string(p.render("api/"+name+".yml", data)), depth), "\n")
	}

	sample := api.sampleName(group, api.Version)
	p.create("config/crd/"+crd, "api/crd.yaml", data)
	p.create("config/samples/"+sample, "api/sample.yaml", data)
	if api.Playbook {
		p.create(playbook, "api/playbook.yml", data)
	}
	// A role that the project has already does not make the starter's object.
	if test := "tests/" + singular + ".yaml"; !p.exists(test) && (!api.Role || !p.exists(role)) {
		data["sample"] = sample
		p.create(test, "api/test.yaml", data)
	}
	if api.Role && !p.exists(role) {
		p.createTree(role+"/", "api/role", data)
	}

	p.extend(p.kustomization("config/crd"), "resources", []byte(crd))
	p.extend(p.kustomization("config/samples"), "resources", []byte(sample))
	for _, rule := range []string{"resource", "status", "finalizers", "children"} {
		p.extend("config/rbac/role.yaml", "rules", p.render("api/rule_"+rule+".yaml", data))
	}
	p.extend("watches.yaml", "", p.render("api/watch.yaml", data))
	p.extend("PROJECT", "resources", p.render("api/project.yaml", data))
	p.next = "make install run, then kubectl apply -k config/samples"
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

func (api API) sampleName(group, version string) string {
	return fmt.Sprintf("%s_%s_%s.yaml", cmp.Or(api.Group, group), version, strings.ToLower(api.Kind))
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
