package scaffold

import (
	"fmt"
	"strings"

	"github.com/flosch/pongo2/v6"
)

// A Webhook says which of a kind's webhooks to add. With none of the three
// chosen, they are defaulting and validation.
type Webhook struct {
	// Group comes before the project's domain. Version may be empty: a webhook
	// is called with the version that is watched, whichever one a client wrote.
	Group, Version, Kind               string
	Defaulting, Validation, Conversion bool
}

// CreateWebhook adds webhooks to a kind of the project in dir: their playbooks,
// their keys in its watch, and manifests that get a certificate from cert-manager.
func CreateWebhook(dir string, webhook Webhook) (Result, error) {
	project, err := ReadProject(dir)
	if err != nil {
		return Result{}, err
	}
	p := newPlan(dir)
	p.createWebhook(project, webhook)
	return p.apply()
}

func (p *plan) createWebhook(project Project, webhook Webhook) {
	group, kind := project.group(webhook.Group), webhook.Kind
	watch, crd := p.findWatch(group, kind), p.findCRD(group, kind)
	switch {
	case watch == nil:
		p.fail(fmt.Errorf("watches.yaml has no %s in %s: check --group and --kind, or add the kind with `playbook-operator create api`", kind, group))
	case crd == nil:
		p.fail(fmt.Errorf("config has no CRD of %s in %s: put it in config/crd/bases", kind, group))
	case crd.version("name", watch.Version) == nil:
		p.fail(fmt.Errorf("watches.yaml has version %s of %s, which is not in %s: correct one of them", watch.Version, kind, crd.path))
	case webhook.Version != "" && crd.version("name", webhook.Version) == nil:
		p.fail(fmt.Errorf("%s has no version %s: add it with `playbook-operator create api`", kind, webhook.Version))
	default:
		p.fail(API{Version: watch.Version, Kind: kind, Plural: crd.Spec.Names.Plural}.validate(group))
	}
	if p.err != nil {
		return
	}

	singular, plural := strings.ToLower(kind), crd.Spec.Names.Plural
	data := pongo2.Context{
		"project": project, "group": group, "version": watch.Version, "kind": kind, "plural": plural,
		"path": strings.ReplaceAll(group, ".", "-") + "-" + watch.Version + "-" + singular,
	}
	p.createServing(data)
	unsaid := !webhook.Defaulting && !webhook.Validation && !webhook.Conversion
	for _, hook := range []struct {
		key, configuration string
		wanted             bool
	}{
		{"mutate", "Mutating", webhook.Defaulting || unsaid},
		{"validate", "Validating", webhook.Validation || unsaid},
	} {
		if hook.wanted {
			data["key"], data["configuration"] = hook.key, hook.configuration
			manifest := fmt.Sprintf("%s_%s_%s.yaml", group, plural, hook.key)
			p.createHook(watch, hook.key, data)
			p.create("config/webhook/"+manifest, "webhook/configuration.yaml", data)
			p.extend(p.kustomization("config/webhook"), "resources", []byte(manifest))
		}
	}
	if webhook.Conversion {
		patch := fmt.Sprintf("patches/%s_%s_convert.yaml", group, plural)
		p.createHook(watch, "convert", data)
		p.create("config/crd/"+patch, "webhook/conversion.yaml", data)
		p.extend(p.kustomization("config/crd"), "patches", []byte("path: "+patch))
	}
	p.next = "edit the playbooks, and try them with `playbook-operator render` and a sample.\n" +
		"`make deploy` now needs cert-manager in the cluster. Under OLM, `make bundle` is enough."
}

// createServing plans what all webhooks share: a Service, and a certificate in the Pod.
func (p *plan) createServing(data pongo2.Context) {
	p.create(p.kustomization("config/webhook"), "webhook/kustomization.yaml", data)
	for _, name := range []string{"service.yaml", "certificate.yaml"} {
		p.create("config/webhook/"+name, "webhook/"+name, data)
		p.extend(p.kustomization("config/webhook"), "resources", []byte(name))
	}
	deployed := p.kustomization("config/default")
	p.extend(deployed, "resources", []byte("../webhook"))
	for _, key := range []string{"patches", "replacements"} {
		name := "webhook_" + key + ".yaml"
		p.create("config/default/"+name, "webhook/"+key+".yaml", data)
		p.extend(deployed, key, []byte("path: "+name))
	}
}

// createHook plans a playbook and its key in the watch, unless the watch has that key.
func (p *plan) createHook(watch *watch, key string, data pongo2.Context) {
	if _, has := watch.Others[key]; has {
		return
	}
	playbook := fmt.Sprintf("playbooks/%s_%s.yml", strings.ToLower(watch.Kind), key)
	p.create(playbook, "webhook/"+key+".yml", data)
	content, _ := p.read("watches.yaml")
	extended, err := addEntry(content, watch.index, key, "{playbook: "+playbook+"}")
	if err != nil {
		p.fail(fmt.Errorf("watches.yaml: %w", err))
	}
	p.set(Extended, "watches.yaml", extended)
}
