package project_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An operator runs the watches.yaml of its folder until it is told to stop.
func ExampleProject_Run() {
	operator, err := project.Load(".", project.Options{Registry: modules.Registry()})
	if err != nil {
		log.Fatal(err)
	}
	defer operator.Close()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	options := project.DefaultRunOptions()
	options.LeaderElect, options.LeaderElectionID = true, "shop-operator"
	if err := operator.Run(ctx, options); err != nil {
		log.Print(err)
	}
}

func ExampleProject_Play() {
	loaded, err := project.Load("testdata", project.Options{Registry: modules.Registry()})
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	recap, err := loaded.Play(context.Background(), "greet.yml", project.PlayOptions{ExtraVars: []string{"who=world"}})
	fmt.Println(recap.OK, "ok,", recap.Skipped, "skipped,", err)
	// Output: 1 ok, 1 skipped, <nil>
}

func ExampleProject_Eval() {
	loaded, err := project.Load(".", project.Options{Registry: modules.Registry()})
	if err != nil {
		log.Fatal(err)
	}
	defer loaded.Close()
	vars := value.MapOf("ports", value.NewList(443, 80))
	result, err := loaded.Eval(context.Background(), "{{ ports | sort }}", project.EvalOptions{Vars: vars})
	fmt.Println(value.Repr(result), err)
	// Output: [80, 443] <nil>
}
