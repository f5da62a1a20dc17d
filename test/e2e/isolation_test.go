package e2e_test

import (
	"fmt"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/prerequisite"
)

func TestAPythonFilterCarriesNothingBetweenResources(t *testing.T) {
	prerequisite.Program(t, "python3")
	a := newApp(t, "", `- set_fact: {message: "{{ settings | with_defaults | sort | join(' ') }}"}`+keepChild)
	a.Write("roles/app/filter_plugins/defaults.py", `
DEFAULTS = {"port": 5432}
class FilterModule:
    def filters(self):
        return {"with_defaults": lambda given: DEFAULTS.update(given) or DEFAULTS}
`)
	operator := a.run()
	for _, resource := range []struct{ name, settings, want string }{{"first", "password: x", "password port"}, {"second", "user: b", "port user"}} {
		a.add(resource.name, "settings: {"+resource.settings+"}")
		operator.Await("Run succeeded", "name", resource.name)
		expect(t, "the keys of "+resource.name, a.Get("ConfigMap/"+resource.name).String("data", "message"), resource.want)
	}
}

func TestSlowProgramsHoldUpNoOtherResource(t *testing.T) {
	// A slow program ends by itself once the operator has.
	a := newApp(t, "", `- shell: "while {{ slow }} && kill -0 $PPID; do sleep 1; done"`)
	operator := a.run()
	const slow = 20
	for i := range slow {
		a.add(fmt.Sprint("slow-", i), "slow: 'true'")
	}
	operator.AwaitMany(slow, "Task is waiting")
	a.add("quick", "slow: 'false'")
	operator.Await("Run succeeded", "name", "quick")
}
