package program

import (
	"os"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A lentKubeconfig is the key under which a run remembers a path that Variable gave it.
type lentKubeconfig string

// Variable returns an environment variable as a playbook sees it. Those that
// name the kubeconfig are the run's, so that a program which is handed one in an
// argument reaches the cluster as it would by default.
func Variable(host *plugin.Host, name string) (text string, found bool, err error) {
	if host.ProgramEnv == nil || name != "KUBECONFIG" && name != "K8S_AUTH_KUBECONFIG" {
		text, found = os.LookupEnv(name)
		return text, found, nil
	}
	ofRun, err := host.ProgramEnv()
	if err != nil {
		return "", false, err
	}
	if text, found = lookupEnv(ofRun, name); found {
		host.Memory.Store(lentKubeconfig(text), true)
	}
	return text, found, nil
}

// IsRunKubeconfig reports whether path came from Variable, and so stands for the run's own cluster.
func IsRunKubeconfig(host *plugin.Host, path string) bool {
	_, lent := host.Memory.Load(lentKubeconfig(path))
	return lent
}
