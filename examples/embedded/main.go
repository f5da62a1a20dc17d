// Command embedded is an operator that adds a module and a filter of its own to
// the runtime. Run it in a folder that has a watches.yaml.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	operator, err := load(".")
	if err != nil {
		return err
	}
	defer operator.Close()
	return operator.Run(ctx, project.DefaultRunOptions())
}

func load(dir string) (*project.Project, error) {
	registry := modules.Registry()
	registry.Filters.Add(dnsLabel)
	registry.Modules.Add(countObjects)
	return project.Load(dir, project.Options{Registry: registry})
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// The runtime carries taint across a filter, so this one needs to know nothing of it.
var dnsLabel = &plugin.Filter{
	Name:      "example.tools.dns_label",
	Doc:       "Turns any text into a name that Kubernetes accepts.",
	Signature: plugin.Signature{Params: []plugin.Param{{Name: "length", Default: 63}}},
	Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
		length, ok := value.AsInt(args.Values[0])
		if !ok || length < 1 {
			return nil, fmt.Errorf("length: got %s, want a positive integer", value.Repr(args.Values[0]))
		}
		label := notInLabel.ReplaceAllString(strings.ToLower(value.Str(input)), "-")
		return strings.Trim(label[:min(length, len(label))], "-"), nil
	},
}

// Args are checked and converted before Run, and the cluster's reads are cached.
var countObjects = &plugin.Module{
	Name: "example.tools.count_objects",
	Doc:  "Counts the objects of a kind in a namespace.",
	Args: []plugin.Arg{
		{Name: "api_version", Type: plugin.String, Default: "v1"},
		{Name: "kind", Type: plugin.String, Required: true},
		{Name: "namespace", Type: plugin.String},
	},
	CheckMode: true,
	Run: func(ctx context.Context, call *plugin.Call) (*value.Map, error) {
		cluster, err := call.Host().Cluster(ctx)
		if err != nil {
			return nil, err
		}
		kind, err := cluster.Resolve(ctx, call.Args.String("api_version"), call.Args.String("kind"))
		if err != nil {
			return nil, err
		}
		objects, err := cluster.List(ctx, plugin.Query{Ref: plugin.Ref{Kind: kind, Namespace: call.Args.String("namespace")}})
		return value.MapOf("total", len(objects)), err
	},
}
