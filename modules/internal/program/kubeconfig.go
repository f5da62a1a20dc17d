package program

import (
	"os"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Reading one of these opens the run's access for programs.
var kubeconfigVariables = []string{"KUBECONFIG", "K8S_AUTH_KUBECONFIG"}

// Variable returns an environment variable as a playbook sees it. Those that
// name the kubeconfig are the run's, so that a program which is handed one in an
// argument reaches the cluster as it would by default.
func Variable(host *hosting.Host, name string) (text string, found bool, err error) {
	var ofRun []string
	if host.ProgramEnv != nil && slices.Contains(kubeconfigVariables, name) {
		ofRun, err = host.ProgramEnv()
	}
	if text, found = lookupEnv(ofRun, name); !found {
		text, found = lookupEnv(host.Env, name)
	}
	return text, found, err
}

// Variables returns all that Variable gives, with own laid over it, as a dict of unsafe text.
func Variables(host *hosting.Host, own []string) (value.Value, error) {
	if host.Resource == nil || host.ProgramEnv == nil {
		settings, err := environment(host, own)
		return asMap(settings), err
	}
	known := asMap(slices.Concat(host.Env, os.Environ()))
	for _, name := range kubeconfigVariables {
		known.Set(taint.Unsafe(name), nil)
	}
	known.Update(asMap(own))
	return &runVariables{host, deep.Freeze(known)}, nil
}

func asMap(settings []string) *value.Map {
	variables := value.NewMap(len(settings))
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		variables.Set(taint.Unsafe(name), taint.Unsafe(text))
	}
	return variables
}

// runVariables is a value.Mapping that asks for the run's kubeconfig only when that is read.
type runVariables struct {
	host *hosting.Host
	// known holds nil for the variables that name the kubeconfig.
	known *value.Map
}

func (*runVariables) TypeName() string { return "dict" }

func (r *runVariables) Repr() string {
	all := r.known.Clone()
	for _, name := range kubeconfigVariables {
		text, _, _ := r.Lookup(name) // reading it by name reports the error
		all.Set(name, text)
	}
	return value.Repr(all)
}

func (r *runVariables) Held() []value.Value { return []value.Value{r.known} }

func (r *runVariables) Items() ([]value.Value, error) { return r.known.Keys(), nil }

func (r *runVariables) Lookup(key value.Value) (value.Value, bool, error) {
	if v, found := r.known.Lookup(key); v != nil || !found {
		return v, found, nil
	}
	text, found, err := Variable(r.host, value.Str(key))
	return taint.Unsafe(text), found, err
}
