package project

import (
	"context"
	"io"
	"os"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
)

// standaloneHost returns the world for a run outside an operator, and what to call
// after it. Its cluster has no cache and no owner, and is looked for on each use.
func standaloneHost(kubeconfig string, warnings io.Writer) (host *hosting.Host, release func()) {
	host = &hosting.Host{}
	host.Logger = display.Warnings(warnings, host.Secrets.Mask)
	cluster := kube.NewStandalone(kubeconfig, kube.Options{Logger: host.Logger})
	host.Connect = func(context.Context) (hosting.Cluster, error) {
		// A session without an owner holds nothing that needs closing.
		return cluster.Client().Session(kube.SessionOptions{Secrets: &host.Secrets}), nil
	}
	if kubeconfig != "" {
		settings := []string{"KUBECONFIG=" + kubeconfig}
		if os.Getenv("K8S_AUTH_KUBECONFIG") != "" { // or it would win in a Python module
			settings = append(settings, "K8S_AUTH_KUBECONFIG="+kubeconfig)
		}
		host.ProgramEnv = func() ([]string, error) { return settings, nil }
	}
	return host, cluster.Close
}
