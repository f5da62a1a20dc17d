package plugin_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// eval prints what a template gives with the plugins of registry.
func eval(registry *plugin.Registry, template string) {
	loaded, err := project.Load(".", project.Options{Registry: registry})
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	result, err := loaded.Eval(context.Background(), template, project.EvalOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(value.Str(result))
}

func ExampleModule() {
	var registry plugin.Registry
	registry.Modules.Add(&plugin.Module{
		Name: "acme.tools.greet",
		Doc:  "Greets someone.",
		Args: []plugin.Arg{
			{Name: "who", Type: plugin.String, Required: true},
			{Name: "times", Type: plugin.Int, Default: 1},
		},
		CheckMode: true,
		Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
			for range call.Args.Int("times") {
				fmt.Println("Hello,", call.Args.String("who"))
			}
			return value.MapOf("changed", false), nil
		},
	})

	// The playbook's one task is `greet: who=world times=2`.
	loaded, err := project.Load("testdata", project.Options{Registry: &registry})
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	if _, err := loaded.Play(context.Background(), "greet.yml", project.PlayOptions{}); err != nil {
		fmt.Println(err)
	}
	// Output:
	// Hello, world
	// Hello, world
}

func ExampleFilter() {
	var registry plugin.Registry
	registry.Filters.Add(&plugin.Filter{
		Name:      "acme.tools.shout",
		Doc:       "Turns text to upper case, and adds a mark.",
		Signature: plugin.Signature{Params: []plugin.Param{{Name: "mark", Default: "!"}}},
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			return strings.ToUpper(value.Str(input)) + value.Str(args.Values[0]), nil
		},
	})
	eval(&registry, "{{ 'stop' | shout }} {{ 'why' | acme.tools.shout(mark='?') }}")
	// Output: STOP! WHY?
}

func ExampleTest() {
	var registry plugin.Registry
	registry.Tests.Add(&plugin.Test{
		Name: "acme.tools.port",
		Doc:  "Tells whether a value is a TCP port.",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (bool, error) {
			n, isInt := value.AsInt(input)
			return isInt && 0 < n && n < 1<<16, nil
		},
	})
	eval(&registry, "{{ 8080 is port }} {{ 70000 is port }}")
	// Output: True False
}

func ExampleLookup() {
	var registry plugin.Registry
	registry.Lookups.Add(&plugin.Lookup{
		Name:    "acme.tools.address",
		Doc:     "Returns the DNS name of each Service.",
		Options: []plugin.Arg{{Name: "namespace", Type: plugin.String, Default: "default"}},
		Run: func(_ plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
			var found []value.Value
			for _, term := range terms {
				found = append(found, value.Str(term)+"."+options.String("namespace")+".svc")
			}
			return found, nil
		},
	})
	eval(&registry, "{{ query('address', 'web', 'db', namespace='shop') }}")
	// Output: ['web.shop.svc', 'db.shop.svc']
}

func ExampleFromYAML() {
	parsed, err := plugin.FromYAML("{name: web, public: yes, ports: [80]}")
	if err != nil {
		log.Fatal(err)
	}
	text, err := plugin.ToJSON(parsed)
	fmt.Println(string(text), err)
	// Output: {"name":"web","public":true,"ports":[80]} <nil>
}
