package cli_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/cli"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// With its own registry, a program's check, rbac and render know its own plugins.
func ExampleNew() {
	registry := modules.Registry()
	registry.Filters.Add(&plugin.Filter{
		Name: "acme.tools.shout",
		Apply: func(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
			return strings.ToUpper(value.Str(input)), nil
		},
	})
	root := cli.New(registry)
	root.SetArgs([]string{"eval", "{{ 'hello' | shout }}"}) // os.Args, without this
	fmt.Println("exit code", cli.Execute(context.Background(), root))
	// Output:
	// "HELLO"
	// exit code 0
}
