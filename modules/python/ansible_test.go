//go:build ansible

package python_test

import (
	"strings"
	"testing"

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
    - {getent: {database: passwd, key: root}}
    - assert:
        that:
          - echoed is changed and echoed.text.nested[:3] == [braces, 1, '2'] and learnt == 1
          - echoed.text.nested[3].splitlines() == ['a', 'b']
          - dry.dry and not echoed.dry
          - refused is failed and refused.msg == 'as asked' and refused.code == 7
          - getent_passwd.root[1] == '0'
          - lookup('greet', 'you') == 'hello you' and lookup('greet', 'you', word='bye') == 'bye you'
          - "'2m' | community.general.to_seconds == 120"
`

func TestPluginsThatNeedAnsible(t *testing.T) {
	p := load(t, map[string]string{"play.yml": play, "roles/own/library/echo.py": ownModule, "lookup_plugins/greet.py": documentedLookup})
	var output strings.Builder
	if _, err := p.Play(t.Context(), "play.yml", project.PlayOptions{Output: &output}); err != nil {
		t.Errorf("%s\n%v", &output, err)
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
