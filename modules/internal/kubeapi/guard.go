package kubeapi

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Distrusted is the error for an option of a connection that only the author may set.
func Distrusted(option string) error {
	return fmt.Errorf("text from a resource, a module or a lookup cannot choose a connection, so it cannot be its %s; "+
		"write that in the playbook, or give a whole kubeconfig that holds its own credentials", option)
}

// checkChoice lets distrusted text bring credentials of its own, or a whole kubeconfig. It cannot
// pick among the operator's credentials, send them elsewhere, read a file or start a program.
func checkChoice(scope plugin.Scope, given *value.Map, connection hosting.Connection) error {
	foreign, err := distrustedKubeconfigs(scope, given.Dig("kubeconfig"), connection)
	if err != nil {
		return err
	}
	for key, v := range given.All() {
		switch name := value.Str(key); {
		case name == "kubeconfig":
		case foreign != nil && !slices.Contains([]string{"context", "validate_certs", "ca_cert"}, name):
			return fmt.Errorf("a kubeconfig from a resource, a module or a lookup names its own server, which must not get the connection's %s; remove that", name)
		case foreign == nil && hosting.Of(scope).Distrusts(v) && !slices.Contains([]string{"api_key", "username", "password"}, name):
			return Distrusted(name)
		}
	}
	for _, data := range foreign {
		if err := checkSelfContained(data); err != nil {
			return err
		}
	}
	return nil
}

// distrustedKubeconfigs returns the contents of the connection's kubeconfigs, or nil if all are the author's.
func distrustedKubeconfigs(scope plugin.Scope, given value.Value, connection hosting.Connection) (foreign [][]byte, err error) {
	host := hosting.Of(scope)
	if _, inline := given.(*value.Map); inline && host.Distrusts(given) {
		return [][]byte{connection.KubeconfigData}, nil
	}
	authors := connection.KubeconfigData != nil // inline, or a vault
	for _, path := range filepath.SplitList(connection.Kubeconfig) {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("kubeconfig: %w", err)
		}
		if host.Distrusts(hosting.ScopeOf(scope).Attribute(path, string(data))) {
			foreign = append(foreign, data)
		} else {
			authors = true
		}
	}
	if authors && (foreign != nil || host.Distrusts(given)) {
		return nil, Distrusted("choice among the author's kubeconfigs")
	}
	return foreign, nil
}

var errBorrows = errors.New("a kubeconfig from a resource, a module or a lookup must hold its own credentials: " +
	"give a token or client-key-data in place of exec, auth-provider, tokenFile, client-certificate and client-key")

func checkSelfContained(data []byte) error {
	kubeconfig, err := clientcmd.Load(data)
	if err != nil {
		return fmt.Errorf("the kubeconfig is invalid: %w", err)
	}
	for _, user := range kubeconfig.AuthInfos {
		startsProgram := user.Exec != nil || user.AuthProvider != nil
		if startsProgram || user.TokenFile+user.ClientCertificate+user.ClientKey != "" {
			return errBorrows
		}
	}
	return nil
}
