package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// clusterOptions pairs the options of a connection with the modules' arguments that mean the same.
var clusterOptions = [][2]string{
	{"kubeconfig", "kubeconfig"}, {"config", "kubeconfig"}, {"context", "context"}, {"host", "host"}, {"server", "host"},
	{"username", "username"}, {"user", "username"}, {"password", "password"}, {"token", "api_key"}, {"api_key", "api_key"},
	{"cert_file", "client_cert"}, {"client_cert", "client_cert"}, {"key_file", "client_key"}, {"client_key", "client_key"},
	{"ssl_ca_cert", "ca_cert"}, {"ca_cert", "ca_cert"}, {"verify_ssl", "validate_certs"}, {"validate_certs", "validate_certs"},
}

// podConnector returns a connection to a Pod, whose variables are named after the first of names. It starts no program.
func podConnector(names ...string) *hosting.Connector {
	prefix := "ansible_" + names[0] + "_"
	connector := &hosting.Connector{Names: names, Rights: execRights}
	for _, option := range []string{"pod", "container", "namespace", "extra_args", "local_env_vars"} {
		connector.Variables = append(connector.Variables, prefix+option)
	}
	for _, option := range clusterOptions {
		connector.Variables = append(connector.Variables, prefix+option[0])
	}
	connector.Open = func(ctx context.Context, scope plugin.Scope, address string, variables *value.Map) (hosting.Runner, error) {
		if variables.Bool(prefix + "extra_args") {
			return nil, fmt.Errorf("%sextra_args is not supported, as no %s is run; use %[1]snamespace, %[1]scontainer or %[1]scontext", prefix, names[0])
		}
		options := value.NewMap(variables.Len())
		for name, v := range variables.All() {
			options.Set(value.Str(name)[len(prefix):], v)
		}
		c, err := openContainer(ctx, scope, address, options)
		if err != nil {
			return nil, err
		}
		return c.runner, nil
	}
	return connector
}

func openContainer(ctx context.Context, scope plugin.Scope, address string, options *value.Map) (*container, error) {
	args := value.NewMap(0)
	for _, option := range clusterOptions {
		if v, given := options.Get(option[0]); given {
			args.Set(option[1], v)
		}
	}
	var environment []string
	for name, v := range options.Map("local_env_vars").All() {
		environment = append(environment, value.Str(name)+"="+value.Str(v))
	}
	if hosting.Of(scope).Distrusts(options.Dig("local_env_vars")) {
		return nil, kubeapi.Distrusted("local_env_vars")
	}
	cluster, err := kubeapi.ConnectGuarded(ctx, scope, args, environment)
	if err != nil {
		return nil, err
	}
	option := func(name, variable string) string {
		if options.Bool(name) {
			return value.Str(options.Dig(name))
		}
		return program.Getenv(nil, variable)
	}
	c := &container{cluster: cluster, name: option("container", "K8S_AUTH_CONTAINER")}
	c.pod = plugin.Ref{Namespace: option("namespace", "K8S_AUTH_NAMESPACE"), Name: cmp.Or(option("pod", "K8S_AUTH_POD"), address)}
	if c.pod.Namespace == "" {
		if c.pod.Namespace, err = defaultNamespace(scope, args); err != nil {
			return nil, fmt.Errorf("the connection names no namespace, and the kubeconfig gives none: %w", err)
		}
	}
	if c.pod.Kind, err = kubeapi.Resolve(ctx, cluster, "v1", "Pod"); err != nil {
		return nil, &hosting.Unreachable{Err: err}
	}
	if c.name == "" {
		// The right to exec is enough: without the Pod, the API server chooses.
		if pod, err := cluster.Get(ctx, c.pod); err == nil {
			c.name = cmp.Or(pod.String("metadata", "annotations", "kubectl.kubernetes.io/default-container"), first(mapsAt(pod, "spec", "containers")).String("name"))
		}
	}
	return c, nil
}

// defaultNamespace is the one that kubectl would take: the context's, or in a Pod, that Pod's.
func defaultNamespace(scope plugin.Scope, args *value.Map) (string, error) {
	if inline := args.Map("kubeconfig"); inline != nil {
		for _, entry := range mapsAt(inline, "contexts") {
			if entry.String("name") == cmp.Or(args.String("context"), inline.String("current-context")) {
				return cmp.Or(entry.String("context", "namespace"), "default"), nil
			}
		}
	}
	ofRun, _, err := program.Variable(hosting.Of(scope), "KUBECONFIG")
	if err != nil {
		return "", err
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	if paths := cmp.Or(args.String("kubeconfig"), ofRun); paths != "" {
		rules.Precedence = filepath.SplitList(paths)
	}
	namespace, _, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: args.String("context")}).Namespace()
	return namespace, err
}

// runner is a hosting.Runner.
func (c *container) runner(ctx context.Context, command hosting.Exec) (int, error) {
	command.Container = c.name
	code, err := c.cluster.Exec(ctx, c.pod, command)
	if _, withheld := errors.AsType[*hosting.Withheld](err); err != nil && !withheld {
		return 0, &hosting.Unreachable{Err: err}
	}
	return code, err
}
