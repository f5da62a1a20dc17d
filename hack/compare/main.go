// Command compare shows whether an operator does the same under playbook-operator
// as under real Ansible. docs/migration.md is its manual.
//
// Each side reconciles one resource on a control plane of its own. Then the
// objects are compared, and each side is given the cluster that the other made.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

const usage = `Usage: compare [options] OPERATOR-FOLDER RESOURCE-FILE

Reconciles the resource under real Ansible and under playbook-operator, each on a
local control plane, and lists how the objects differ. Then each takes over from
the other. The operator's tasks run on this machine, as you.

Exits with 1 on a difference, and with 2 if it cannot tell.
`

var errDifferent = errors.New("the two sides differ")

func main() {
	klog.SetLogger(logr.Discard()) // libraries log each connection that ends
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		if errors.Is(err, errDifferent) {
			os.Exit(1)
		}
		os.Exit(2)
	}
}

func run() error {
	var o options
	flag.StringVar(&o.Watches, "watches", "watches.yaml", "the watches `file`, within the operator's folder")
	flag.Func("setup", "apply this `path` first: the CRDs, and whatever else the playbook expects; may be repeated", appendTo(&o.Setup))
	flag.Func("crd", "define `group/version/Kind`[/Cluster] with a schema that takes anything; may be repeated", appendTo(&o.Kinds))
	flag.Func("env", "give the operator `NAME=value`; may be repeated", appendTo(&o.Env))
	flag.Func("exec", "answer commands in Pods that hold the text, as `text=>output`; others print nothing; may be repeated", appendTo(&o.Answers))
	flag.Func("after", "first let playbook-operator reconcile the resource in this `file` on both sides, as a backup needs its database; may be repeated", appendTo(&o.After))
	flag.BoolVar(&o.OpenShift, "openshift", false, "make the cluster look like OpenShift: its common kinds, its configuration objects, and Routes with a host")
	binary := flag.String("binary", "bin/playbook-operator", "the `program` to compare with Ansible")
	work := flag.String("keep", "", "keep the logs in this `folder`, and Ansible's side, which is reused while its inputs stay the same")
	alone := flag.Bool("alone", false, "run only playbook-operator, to get the set-up right quickly")
	back := flag.Bool("back", true, "check going back and the finalizer, which takes more runs of Ansible")
	costs := flag.Bool("cost", false, "measure playbook-operator's first run and a settled one, and compare nothing")
	var peers []string
	flag.Func("peer", "with -cost, also measure this `program`, such as an earlier release; may be repeated", appendTo(&peers))
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage, "\n")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() != 2 {
		flag.Usage()
		return errors.New("want an operator's folder and a resource's file")
	}
	o.Dir, o.Resource = flag.Arg(0), flag.Arg(1)

	scratch, err := os.MkdirTemp("", "compare-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	subject, err := loadSubject(o, scratch)
	if err != nil {
		return err
	}
	t, err := newTrial(subject, *binary, *work, os.Stdout)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if *costs {
		return measureCosts(ctx, subject, append([]string{*binary}, peers...), os.Stdout)
	}
	if *alone {
		return t.runAlone(ctx)
	}
	return t.compare(ctx, *back)
}

func appendTo(list *[]string) func(string) error {
	return func(item string) error {
		*list = append(*list, item)
		return nil
	}
}
