package kube

import (
	"cmp"
	"os"
	"sync"
)

// A Standalone is the default cluster of a playbook outside an operator. Each of
// Ansible's modules reads the kubeconfig anew, so a task may write or rewrite it.
// It is safe for concurrent use.
type Standalone struct {
	kubeconfig string
	options    Options

	mu      sync.Mutex
	current *Client
	// identity is that of the settings from which current was made.
	identity identity
	// opened holds the earlier clients too, which an async job may still use.
	opened []*Client
}

// NewStandalone returns the cluster of the given kubeconfig, else that of
// K8S_AUTH_KUBECONFIG as for kubernetes.core, else the one that LoadConfig finds.
func NewStandalone(kubeconfig string, options Options) *Standalone {
	return &Standalone{kubeconfig: cmp.Or(kubeconfig, os.Getenv("K8S_AUTH_KUBECONFIG")), options: options}
}

// Client returns a client for the cluster that the kubeconfig names now. If it
// names none, each request fails, but Dial still works.
func (s *Standalone) Client() *Client {
	config, err := LoadConfig(s.kubeconfig)
	latest := identify(err)
	if err == nil {
		latest = identifyConfig(config)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil && latest == s.identity {
		return s.current
	}
	if err == nil {
		s.current, err = Connect(config, s.options)
	}
	if err != nil {
		s.current = unavailable(err, s.options)
	}
	s.current.others.kubeconfig = s.kubeconfig
	s.identity, s.opened = latest, append(s.opened, s.current)
	return s.current
}

// Close closes every client.
func (s *Standalone) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, client := range s.opened {
		client.Close()
	}
}
