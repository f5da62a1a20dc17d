// Package kubeapi holds what the modules of kubernetes.core and
// operator_sdk.util share: how a task reaches its cluster, and how the API
// server's refusals are reported.
package kubeapi

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var connectionArgs = []plugin.Arg{
	{Name: "kubeconfig"},
	{Name: "context", Type: plugin.String},
	{Name: "host", Type: plugin.String},
	{Name: "api_key", Type: plugin.String, Secret: true},
	{Name: "username", Type: plugin.String},
	{Name: "password", Type: plugin.String, Secret: true},
	{Name: "validate_certs", Aliases: []string{"verify_ssl"}, Type: plugin.Bool},
	{Name: "ca_cert", Aliases: []string{"ssl_ca_cert"}, Type: plugin.Path},
	{Name: "client_cert", Aliases: []string{"cert_file"}, Type: plugin.Path},
	{Name: "client_key", Aliases: []string{"key_file"}, Type: plugin.Path},
	{Name: "proxy", Type: plugin.String},
	{Name: "no_proxy", Type: plugin.String},
	{Name: "proxy_headers", Type: plugin.Dict, Options: []plugin.Arg{
		{Name: "proxy_basic_auth", Type: plugin.String, Secret: true},
		{Name: "basic_auth", Type: plugin.String, Secret: true},
		{Name: "user_agent", Type: plugin.String},
	}},
	{Name: "persist_config", Type: plugin.Bool},
	{Name: "impersonate_user", Type: plugin.String},
	{Name: "impersonate_groups", Type: plugin.List, Elements: plugin.String},
}

// Args joins sets of arguments, and adds those that name a cluster.
func Args(sets ...[]plugin.Arg) []plugin.Arg {
	return slices.Concat(append(sets, connectionArgs)...)
}

// A setting is a connection argument, and a variable that stands in for it.
type setting struct {
	path     []string
	variable string
}

var settings = listSettings(connectionArgs, nil)

func listSettings(args []plugin.Arg, parent []string) []setting {
	var list []setting
	for _, arg := range args {
		path := append(slices.Clone(parent), arg.Name)
		if arg.Options != nil {
			list = append(list, listSettings(arg.Options, path)...)
			continue
		}
		for _, name := range append([]string{strings.Join(path, "_")}, arg.Aliases...) {
			list = append(list, setting{path, "K8S_AUTH_" + strings.ToUpper(name)})
		}
	}
	return list
}

// Connect returns the run's cluster, or the one that the connection arguments
// and their K8S_AUTH_ variables name. environment is the task's, as NAME=value.
func Connect(ctx context.Context, scope plugin.Scope, args *value.Map, environment []string) (hosting.Cluster, error) {
	return connect(ctx, scope, givenSettings(args, environment), false)
}

// ConnectGuarded is Connect for a host's connection, which a resource must not choose.
func ConnectGuarded(ctx context.Context, scope plugin.Scope, args *value.Map, environment []string) (hosting.Cluster, error) {
	return connect(ctx, scope, givenSettings(args, environment), hosting.Of(scope).Resource != nil)
}

func connect(ctx context.Context, scope plugin.Scope, given *value.Map, guarded bool) (hosting.Cluster, error) {
	cluster, err := hosting.Of(scope).WholeCluster(ctx)
	if err != nil {
		return nil, err
	}
	if given.Len() == 0 {
		return cluster, nil
	}
	connection, err := newConnection(scope, given)
	if err != nil {
		return nil, err
	}
	if guarded {
		if err := checkChoice(scope, given, connection); err != nil {
			return nil, err
		}
	}
	return cluster.Dial(ctx, connection)
}

// givenSettings returns the connection arguments that are not blank, taken from
// the task, or else its environment, or else the process's.
func givenSettings(args *value.Map, environment []string) *value.Map {
	var given *value.Map
	for _, s := range settings {
		v := args.Dig(s.path...)
		if isBlank(v) {
			text := getenv(environment, s.variable)
			if text == "" {
				continue
			}
			v = text
		}
		if given.Dig(s.path...) == nil {
			given = given.With(v, s.path...)
		}
	}
	if isBlank(args.Dig("kubeconfig")) {
		given = given.Without("kubeconfig")
		if path := taskKubeconfig(environment); path != "" {
			given = given.With(path, "kubeconfig")
		}
	}
	return given
}

func isBlank(v value.Value) bool { return v != false && !value.Truth(v) }

// taskKubeconfig returns the kubeconfig that a task's environment chooses, or ""
// if that is the process's, for which the run's own cluster stands.
func taskKubeconfig(environment []string) string {
	for _, name := range []string{"K8S_AUTH_KUBECONFIG", "KUBECONFIG"} {
		switch path := getenv(environment, name); path {
		case "":
		case os.Getenv(name):
			return ""
		default:
			return path
		}
	}
	return ""
}

func getenv(environment []string, name string) string {
	if text := taskVariable(environment, name); text != "" {
		return text
	}
	return os.Getenv(name)
}

func taskVariable(environment []string, name string) string {
	for _, entry := range slices.Backward(environment) {
		if key, text, _ := strings.Cut(entry, "="); key == name {
			return text
		}
	}
	return ""
}

func newConnection(scope plugin.Scope, given *value.Map) (hosting.Connection, error) {
	c := hosting.Connection{
		Context:         given.String("context"),
		Host:            strings.TrimRight(given.String("host"), "/"),
		Token:           given.String("api_key"),
		Username:        given.String("username"),
		Password:        given.String("password"),
		CAFile:          given.String("ca_cert"),
		CertFile:        given.String("client_cert"),
		KeyFile:         given.String("client_key"),
		Proxy:           given.String("proxy"),
		NoProxy:         given.String("no_proxy"),
		ProxyHeaders:    proxyHeaders(given.Map("proxy_headers")),
		ImpersonateUser: given.String("impersonate_user"),
	}
	if verify, ok := binding.Boolean(given.Dig("validate_certs")); ok && given.Has("validate_certs") {
		c.Insecure = !verify
	}
	if groups := given.String("impersonate_groups"); groups != "" {
		c.ImpersonateGroups = strings.FieldsFunc(groups, func(r rune) bool { return r == ',' })
	} else if given.Has("impersonate_groups") {
		c.ImpersonateGroups = given.Strings("impersonate_groups")
	}
	// The declarations hide only what came as an argument.
	for _, secret := range []string{c.Token, c.Password, given.String("proxy_headers", "proxy_basic_auth"), given.String("proxy_headers", "basic_auth")} {
		scope.Host().AddSecret(secret)
	}
	var err error
	switch kubeconfig := given.Dig("kubeconfig").(type) {
	case nil:
	case *value.Map:
		c.KubeconfigData, err = inlineKubeconfig(hosting.Of(scope), kubeconfig)
	case string, value.Text:
		c.Kubeconfig, c.KubeconfigData, err = findKubeconfig(scope, value.Str(kubeconfig))
	default:
		err = fmt.Errorf("got %s, want a path or a dict", value.TypeName(kubeconfig))
	}
	if err != nil {
		return c, fmt.Errorf("kubeconfig: %w", err)
	}
	return c, nil
}

func proxyHeaders(given *value.Map) http.Header {
	if given.Len() == 0 {
		return nil
	}
	headers := http.Header{}
	for option, header := range map[string]string{"proxy_basic_auth": "Proxy-Authorization", "basic_auth": "Authorization"} {
		if credentials := given.String(option); credentials != "" {
			headers.Set(header, "Basic "+base64.StdEncoding.EncodeToString([]byte(credentials)))
		}
	}
	if agent := given.String("user_agent"); agent != "" {
		headers.Set("User-Agent", agent)
	}
	return headers
}

func inlineKubeconfig(host *hosting.Host, kubeconfig *value.Map) ([]byte, error) {
	for _, entry := range kubeconfig.List("users") {
		named, _ := entry.(*value.Map)
		user := named.Map("user")
		for _, field := range []string{"token", "password", "client-key-data"} {
			host.Secrets.Add(user.String(field))
		}
		// These start a program or read a file with the operator's rights.
		for _, field := range []string{"exec", "auth-provider", "tokenFile", "client-key"} {
			if host.Distrusts(user.Dig(field)) {
				return nil, errors.New("text from a resource, a module or a lookup may not be a user's " + field + ": the kubeconfig must hold its own credentials, as a token or client-key-data")
			}
		}
	}
	return codec.AppendJSON(nil, kubeconfig)
}

// findKubeconfig looks each of a list of paths up as a role's file. A vault
// comes back as its contents, which are never written to disk.
func findKubeconfig(scope plugin.Scope, list string) (paths string, data []byte, err error) {
	names := filepath.SplitList(list)
	for i, name := range names {
		if names[i], err = scope.FindFile("files", name); err != nil {
			return "", nil, err
		}
	}
	if raw, err := os.ReadFile(names[0]); err == nil && len(names) == 1 && bytes.HasPrefix(raw, []byte("$ANSIBLE_VAULT;")) {
		data, err = scope.ReadFile(names[0])
		return "", data, err
	}
	return strings.Join(names, string(filepath.ListSeparator)), nil, nil
}
