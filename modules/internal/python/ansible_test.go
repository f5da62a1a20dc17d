//go:build ansible

package python_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// These need real Ansible: `make test-ansible` provides it.

const ownModule = `from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"text": {"type": "raw"}, "fail": {"type": "bool"}}, supports_check_mode=True)
if module.params["fail"]:
    module.fail_json(msg="as asked", code=7)
module.exit_json(changed=True, text=module.params["text"], dry=module.check_mode, ansible_facts={"learnt": 1})
`

const documentedLookup = `from ansible.plugins.lookup import LookupBase
DOCUMENTATION = """
name: greet
options:
  word: {default: hello, type: str}
"""
class LookupModule(LookupBase):
    def run(self, terms, variables=None, **keywords):
        self.set_options(var_options=variables, direct=keywords)
        return [self.get_option("word") + " " + term for term in terms]
`

const play = `- hosts: localhost
  gather_facts: false
  vars: {braces: !unsafe "{{ 6 * 7 }}"}
  roles: [own]
  tasks:
    - {echo: {text: {nested: ["{{ braces }}", 1, "2", "a\nb"]}}, register: echoed}
    - {echo: {}, check_mode: true, register: dry}
    - {echo: {fail: true}, register: refused, ignore_errors: true}
    - {shop.tools.echo: {text: a}, register: packaged}
    - {getent: {database: passwd, key: root}}
    - assert:
        that:
          - echoed is changed and echoed.text.nested[:3] == [braces, 1, '2'] and learnt == 1
          - echoed.text.nested[3].splitlines() == ['a', 'b']
          - dry.dry and not echoed.dry
          - refused is failed and refused.msg == 'as asked' and refused.code == 7
          - getent_passwd.root[1] == '0'
          - lookup('greet', 'you') == 'hello you' and lookup('greet', 'you', word='bye') == 'bye you'
          - "'a' | shop.tools.twice == 'aa' and lookup('shop.tools.greet', 'you') == 'hello you' and packaged.text == 'a'"
`

func TestPluginsThatNeedAnsible(t *testing.T) {
	const plugins = "collections/ansible_collections/shop/tools/plugins/"
	p := load(t, map[string]string{
		"play.yml": play, "roles/own/library/echo.py": ownModule, "lookup_plugins/greet.py": documentedLookup,
		plugins + "modules/echo.py": ownModule, plugins + "lookup/greet.py": documentedLookup,
		plugins + "filter/text.py": "class FilterModule:\n    def filters(self):\n        return {'twice': lambda text: text * 2}\n",
	})
	var output strings.Builder
	if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output}); err != nil {
		t.Errorf("%s\n%v", &output, err)
	}
}

func TestAFilterOfAPublicCollection(t *testing.T) {
	got, err := load(t, nil).Eval(t.Context(), "{{ '2m' | community.general.to_seconds == 120 }}", project.EvalOptions{})
	if err != nil || got != true {
		t.Errorf("got %v, %v; want true", got, err)
	}
}

const ownAction = `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"seen": [task_vars["town"], task_vars[self._task.args["of"]], task_vars["braces"]]}
`

const playWithAction = `- hosts: localhost
  gather_facts: false
  vars: {town: Ys, shop: {size: 1}, braces: !unsafe "{{ 6 * 7 }}", broken: "{{ absent }}"}
  tasks:
    - {peek: {of: shop, and: broken}, register: peeked}
    - assert: {that: "peeked.seen == ['Ys', {'size': 1}, braces]"}
`

func TestActionPluginsSeeVariables(t *testing.T) {
	p := load(t, map[string]string{"play.yml": playWithAction, "action_plugins/peek.py": ownAction})
	var output strings.Builder
	if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output}); err != nil {
		t.Errorf("%s\n%v", &output, err)
	}
}

const skippingModule = `from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.shared import OUTCOME
AnsibleModule({}).exit_json(**OUTCOME)
`

const inquisitiveAction = `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"seen": task_vars["size"], "text": self._templar.template("{{ braces }}"), "found": self._find_needle("files", "note")}
`

const roleOfModules = `- {skip: {}, register: asked}
- {skip: {}, check_mode: true, register: dry}
- {inquire: {}, register: action, vars: {size: "{{ [1 + 1] }}", braces: !unsafe "{{ 6 * 7 }}"}}
- assert:
    that:
      - asked is skipped and asked.why == 'shared' and dry is skipped and 'does not support check mode' in dry.msg
      - action.seen == [2] and action.text | length == 11 and action.found == role_path ~ '/files/note'
      - "'a' | encoded == 'YQ=='"
`

const borrowingFilter = `import jinja2
pass_environment = getattr(jinja2, "pass_environment", None) or jinja2.environmentfilter
class FilterModule:
    def filters(self):
        return {"encoded": pass_environment(lambda environment, text: environment.filters["b64encode"](text))}
`

func TestModulesSkipAndActionsSeeTheirTask(t *testing.T) {
	p := load(t, map[string]string{
		"ansible.cfg":               "[defaults]\nmodule_utils = shared\naction_plugins = actions\n",
		"shared/shared.py":          "OUTCOME = {'skipped': True, 'why': 'shared'}\n",
		"actions/inquire.py":        inquisitiveAction,
		"filter_plugins/own.py":     borrowingFilter,
		"play.yml":                  "- {hosts: localhost, gather_facts: false, roles: [own]}\n",
		"roles/own/library/skip.py": skippingModule,
		"roles/own/files/note":      "",
		"roles/own/tasks/main.yml":  roleOfModules,
	})
	var output strings.Builder
	if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output}); err != nil {
		t.Errorf("%s\n%v", &output, err)
	}
}

const inspectingFilters = `import sys
def is_undefined(value):
    from ansible.template import AnsibleUndefined
    return isinstance(value, AnsibleUndefined)
class FilterModule:
    def filters(self):
        return {"imported": lambda name, _: name in sys.modules, "is_undefined": is_undefined}
`

func TestAnsiblesTemplatingIsImportedOnlyWhenNeeded(t *testing.T) {
	p := load(t, map[string]string{"filter_plugins/own.py": inspectingFilters})
	got, err := p.Eval(t.Context(), "{{ 'ansible.template' | imported(absent) }} {{ absent | is_undefined }}", project.EvalOptions{})
	if err != nil || value.Str(got) != "False True" {
		t.Errorf("got %v, %v; want False True", got, err)
	}
}

func TestPluginsNeedNoWritableHome(t *testing.T) {
	t.Setenv("HOME", "/dev/null")
	p := load(t, map[string]string{"lookup_plugins/greet.py": documentedLookup})
	got, err := p.Eval(t.Context(), "{{ lookup('greet', 'you') }}", project.EvalOptions{})
	if err != nil || value.Str(got) != "hello you" {
		t.Errorf("got %v, %v; want hello you", got, err)
	}
}

func TestAnOwnModuleBeatsABuiltInOne(t *testing.T) {
	p := load(t, map[string]string{
		"library/ping.py": "from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(ping='ours')\n",
		"play.yml": `
- hosts: localhost
  gather_facts: false
  tasks:
    - {ping: {}, register: own}
    - {ansible.builtin.ping: {}, register: builtin}
    - assert: {that: "own.ping == 'ours' and builtin.ping == 'pong'"}`,
	})
	if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{}); err != nil {
		t.Error(err)
	}
}

func TestAModuleThatAnsibleLacksIsNotForgiven(t *testing.T) {
	_, err := load(t, map[string]string{"play.yml": forgivenTypo}).Play(t.Context(), "play.yml", project.PlayOptions{})
	wantIn(t, fmt.Sprint(err), "play.yml:4", "kubernets.core.k8s", "install its collection")
}

const inventoryPlugin = `from ansible.plugins.inventory import BaseInventoryPlugin
class InventoryModule(BaseInventoryPlugin):
    NAME = "pods"
    def parse(self, inventory, loader, path, cache=True):
        inventory.add_group("pods")
        inventory.set_variable("pods", "ansible_connection", "local")
        inventory.add_host(loader.load_from_file(path)["name"], "pods")
`

const inventoryScript = `#!/bin/sh
echo >>calls
echo '{"listed": {"hosts": ["n'$(wc -l <calls)'"]}, "_meta": {"hostvars": {"n1": {"text": "{{ 6 * 7 }}"}}}}'
`

func TestInventoryScriptsAndPlugins(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"inventory/1.ini":           "[fixed]\nold sum='{{ 1 + 1 }}'",
		"inventory/2.yml":           "{plugin: pods, name: web}",
		"inventory/3.sh":            inventoryScript,
		"inventory/4.yml":           "plugin: not.installed.anywhere",
		"inventory_plugins/pods.py": inventoryPlugin,
		"group_vars/pods.yml":       "product: '{{ 2 * 3 }}'",
		"play.yml": `- hosts: pods
  gather_facts: false
  tasks:
    - command: "true"
    - assert: {that: ["inventory_hostname == 'web'", product | int == 6, hostvars.old.sum | int == 2, hostvars.n1.text | length == 11]}
    - meta: refresh_inventory
    - assert: {that: "groups.listed == ['n2']"}
`,
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
			t.Fatal(err)
		}
	}
	p, err := project.Load(dir, project.Options{Registry: modules.Registry(), Inventory: []string{"inventory"}})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	var output strings.Builder
	recap, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output})
	if err != nil || recap.OK != 3 || !strings.Contains(output.String(), "not.installed.anywhere") {
		t.Errorf("%s\n%v", &output, err)
	}
}
