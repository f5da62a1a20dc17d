// Command demo runs the example operator on a local control plane, and shows
// what it makes of the samples.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

const (
	resources = "myapinames,kopfexamples,demos,appdeployments,copyrators"
	children  = "pods,deployments,services,configmaps"
)

func main() {
	binary := flag.String("binary", "bin/playbook-operator", "the operator to run")
	stay := flag.Bool("stay", false, "stay up until interrupted")
	flag.Parse()
	if err := run(*binary, *stay); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func step(title string) { fmt.Printf("\n==> %s\n", title) }

func run(binary string, stay bool) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	step("Starting etcd and kube-apiserver")
	plane, err := controlplane.Start()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, plane.Stop()) }()

	step("Installing the CRDs")
	if err := plane.Apply(ctx, filepath.Join("config", "crd")); err != nil {
		return err
	}

	step("Playing the kubelet and the workload controllers: no container runs, but each Pod and Deployment is reported ready")
	stopKubelet, err := playKubelet(ctx, plane)
	if err != nil {
		return err
	}
	defer stopKubelet()

	log := filepath.Join(filepath.Dir(binary), "demo.log")
	step("Starting the operator, which logs to " + log + ", and applying config/samples")
	stopOperator, err := startOperator(binary, plane.Kubeconfig, log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopOperator()) }()
	if err := reconcileSamples(ctx, plane); err != nil {
		return fmt.Errorf("%w; see %s", err, log)
	}
	if err := show(ctx, plane); err != nil || !stay {
		return err
	}
	return linger(ctx, plane, log)
}

func playKubelet(ctx context.Context, plane *controlplane.Plane) (stop func(), err error) {
	api, err := client.New(plane.Config, client.Options{})
	if err != nil {
		return nil, err
	}
	ctx, stop = context.WithCancel(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := kubelet.ReportReady(ctx, api); err != nil && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "Warning:", err)
		}
	}, 250*time.Millisecond)
	return stop, nil
}

func startOperator(binary, kubeconfig, logPath string) (stop func() error, err error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // the operator has its own copy
	operator := exec.Command(binary, "run", "--metrics-bind-address=0", "--health-probe-bind-address=0",
		"--zap-encoder=console", "--ansible-log-events=nothing")
	operator.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig, "K8S_AUTH_KUBECONFIG="+kubeconfig, "WATCH_NAMESPACE=")
	operator.Stdout, operator.Stderr = log, log
	operator.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us; we pass it on
	return func() error {
		_ = operator.Process.Signal(syscall.SIGTERM) // Wait says how it ended
		return operator.Wait()
	}, operator.Start()
}

func reconcileSamples(ctx context.Context, plane *controlplane.Plane) error {
	for _, command := range []string{
		"create configmap motd --from-literal=text=hello", // for the Copyrator sample to copy
		"label configmap motd sample.example.com/copy=true",
		"apply --kustomize " + filepath.Join("config", "samples"),
		"wait " + resources + " --all --for=condition=Ready --timeout=2m",
	} {
		if _, err := plane.Kubectl(ctx, strings.Fields(command)...); err != nil {
			return err
		}
	}
	return nil
}

func show(ctx context.Context, plane *controlplane.Plane) error {
	const outcome = `.status.conditions[?(@.type=="Running")]`
	for _, view := range [][3]string{
		{"The objects made", children,
			"NAMESPACE:.metadata.namespace,KIND:.kind,NAME:.metadata.name,OWNER:.metadata.ownerReferences[0].name," +
				`OWNER ELSEWHERE:.metadata.annotations.operator-sdk/primary-resource`},
		{"Each resource's status", resources,
			"KIND:.kind,NAME:.metadata.name,PHASE:.status.phase,RESULT:" + outcome + ".reason,TASKS OK:" + outcome + ".ansibleResult.ok," +
				"CHANGED:" + outcome + ".ansibleResult.changed,MESSAGE:.status.message"},
	} {
		table, err := plane.Kubectl(ctx, "get", view[1], "--all-namespaces", "--field-selector=metadata.name!=kubernetes", "--output=custom-columns="+view[2])
		if err != nil {
			return err
		}
		step(view[0])
		fmt.Print(table)
	}
	return nil
}

func linger(ctx context.Context, plane *controlplane.Plane, log string) error {
	if err := plane.StartControllers("garbagecollector", "namespace"); errors.Is(err, controlplane.ErrNoControllerManager) {
		fmt.Println("\nChildren will outlive their owners here:", err)
	} else if err != nil {
		return err
	}
	step("Ready. In another terminal, try this; Ctrl-C here stops everything")
	fmt.Printf("export KUBECONFIG=%s PATH=$PATH:%s\nkubectl edit appdeployment appdeployment-sample\ntail %s\n\n",
		plane.Kubeconfig, plane.Assets, log)
	<-ctx.Done()
	return nil
}
