package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
)

// Dial implements hosting.Cluster. Another cluster has no cache and no ownership.
func (s *Session) Dial(_ context.Context, connection hosting.Connection) (hosting.Cluster, error) {
	if s.IsOwnCluster(connection) {
		return s, nil
	}
	if s.programs.isGranted(connection.Kubeconfig) {
		connection.Kubeconfig = ""
	}
	if s.onlyImpersonates(connection) {
		// The way that programs take applies ownership, and keeps the cache informed.
		grant, err := s.programs.openGrant()
		if err != nil {
			return nil, err
		}
		connection = hosting.Connection{Kubeconfig: grant.Kubeconfig, ImpersonateUser: connection.ImpersonateUser, ImpersonateGroups: connection.ImpersonateGroups}
	}
	if s.options.Secrets != nil {
		s.options.Secrets.Add(connection.Token)
		s.options.Secrets.Add(connection.Password)
	}
	config, err := s.configFor(connection)
	if err != nil {
		return nil, err
	}
	other, err := s.client.others.connect(config, connection)
	if err != nil {
		return nil, err
	}
	s.Prompt() // it may be this cluster by another name
	return other.Session(SessionOptions{Secrets: s.options.Secrets, Idle: s.options.Idle, Wait: s.options.Wait, ReadOnly: s.options.ReadOnly}), nil
}

// IsOwnCluster reports whether Dial would return this session. It sees through the
// arguments that, under ansible-operator, still lead to its proxy and so keep ownership.
func (s *Session) IsOwnCluster(connection hosting.Connection) bool {
	if s.options.Owner != nil {
		connection.Insecure, connection.CAFile, connection.NoProxy, connection.ProxyHeaders = false, "", "", nil
		if connection.Kubeconfig == kubeconfigFromEnvironment() || s.programs.isGranted(connection.Kubeconfig) {
			connection.Kubeconfig = ""
		}
	}
	return reflect.ValueOf(connection).IsZero()
}

func (s *Session) onlyImpersonates(connection hosting.Connection) bool {
	connection.ImpersonateUser, connection.ImpersonateGroups = "", nil
	return s.options.Owner != nil && s.IsOwnCluster(connection)
}

func (s *Session) configFor(connection hosting.Connection) (*rest.Config, error) {
	config, err := s.baseConfig(connection)
	if err != nil {
		return nil, err
	}
	if connection.Token != "" || connection.Username != "" || connection.CertFile != "" {
		config = rest.AnonymousClientConfig(config)
		config.BearerToken, config.CertFile, config.KeyFile = connection.Token, connection.CertFile, connection.KeyFile
		if connection.Token == "" {
			config.Username, config.Password = connection.Username, connection.Password
		}
	}
	if config.Host = cmp.Or(connection.Host, config.Host); config.Host == "" {
		return nil, errors.New("no cluster is configured: give the task a host or a kubeconfig, or set KUBECONFIG")
	}
	if connection.Insecure {
		config.Insecure, config.CAFile, config.CAData = true, "", nil
	} else if connection.CAFile != "" {
		config.Insecure, config.CAFile, config.CAData = false, connection.CAFile, nil
	}
	if connection.ImpersonateUser != "" || len(connection.ImpersonateGroups) > 0 {
		config.Impersonate = rest.ImpersonationConfig{UserName: connection.ImpersonateUser, Groups: connection.ImpersonateGroups}
	}
	if connection.Proxy != "" {
		config.Proxy = proxyFor(connection)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			if transport, ok := next.(*http.Transport); ok { // client-go shares none that has a proxy
				transport.ProxyConnectHeader = connection.ProxyHeaders
			}
			return next
		})
	}
	return config, nil
}

// baseConfig returns the settings that a connection's other fields amend.
func (s *Session) baseConfig(connection hosting.Connection) (*rest.Config, error) {
	var kubeconfig *clientcmdapi.Config
	var err error
	switch own := s.client.config; {
	case connection.KubeconfigData != nil:
		if kubeconfig, err = clientcmd.Load(connection.KubeconfigData); err != nil {
			return nil, fmt.Errorf("the kubeconfig is invalid: %w", err)
		}
	case connection.Kubeconfig != "" || connection.Context != "":
		if kubeconfig, err = readKubeconfig(cmp.Or(connection.Kubeconfig, s.client.others.kubeconfig, kubeconfigFromEnvironment())); err != nil {
			return nil, err
		}
	case connection.Host != "" && connection.Host != own.Host && s.options.Owner != nil:
		// The host may come from a resource, and must not get the operator's credentials.
		return &rest.Config{}, nil
	default:
		return rest.CopyConfig(own), nil
	}
	return selectContext(kubeconfig, connection.Context)
}

// proxyFor copies basic credentials from the headers to the proxy's address,
// which is the only way that exec's own dialler has to send them.
func proxyFor(connection hosting.Connection) func(*http.Request) (*url.URL, error) {
	choose := (&httpproxy.Config{HTTPProxy: connection.Proxy, HTTPSProxy: connection.Proxy, NoProxy: connection.NoProxy}).ProxyFunc()
	credentials := http.Request{Header: http.Header{"Authorization": connection.ProxyHeaders.Values("Proxy-Authorization")}}
	return func(request *http.Request) (*url.URL, error) {
		address, err := choose(request.URL)
		if user, password, ok := credentials.BasicAuth(); ok && address != nil {
			withUser := *address
			withUser.User = url.UserPassword(user, password)
			address = &withUser
		}
		return address, err
	}
}

// A client for another cluster is kept this long.
const (
	otherClusterAge = 5 * time.Minute
	mostClusters    = 64
)

// otherClusters keeps the connections and the discovery of dialled clusters.
type otherClusters struct {
	// kubeconfig, unless it is empty, takes the place of KUBECONFIG for a task that names only a context.
	kubeconfig string

	mu      sync.Mutex
	clients map[identity]dialled
}

type dialled struct {
	client *Client
	since  time.Time
}

func (o *otherClusters) connect(config *rest.Config, connection hosting.Connection) (*Client, error) {
	key := identifyConfig(config, connection)
	o.mu.Lock()
	defer o.mu.Unlock()
	for other, kept := range o.clients {
		if time.Since(kept.since) > otherClusterAge || len(o.clients) > mostClusters {
			kept.client.Close() // it has no watches, so a run may go on using it
			delete(o.clients, other)
		}
	}
	if kept, ok := o.clients[key]; ok {
		return kept.client, nil
	}
	client, err := Connect(config, Options{})
	if err != nil {
		return nil, err
	}
	if o.clients == nil {
		o.clients = map[identity]dialled{}
	}
	o.clients[key] = dialled{client, time.Now()}
	return client, nil
}

func (o *otherClusters) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, kept := range o.clients {
		kept.client.Close()
	}
	o.clients = nil
}
