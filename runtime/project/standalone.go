package project

import (
	"context"
	"io"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// standaloneHost returns the world for a run outside an operator, and what to call
// after it. Its cluster has no cache and no owner, and is looked for on first use.
func standaloneHost(kubeconfig string, warnings io.Writer) (host *plugin.Host, release func()) {
	host = &plugin.Host{}
	host.Logger = display.Warnings(warnings, host.Secrets.Mask)
	lifetime, release := context.WithCancel(context.Background())
	connect := sync.OnceValue(func() plugin.Cluster {
		client := kube.Open(kubeconfig, kube.Options{Logger: host.Logger})
		session := client.Session(kube.SessionOptions{Secrets: &host.Secrets})
		context.AfterFunc(lifetime, func() {
			session.Close()
			client.Close()
		})
		return session
	})
	host.Connect = func(context.Context) (plugin.Cluster, error) { return connect(), nil }
	if kubeconfig != "" {
		host.ProgramEnv = func() ([]string, error) { return []string{"KUBECONFIG=" + kubeconfig}, nil }
	}
	return host, release
}
