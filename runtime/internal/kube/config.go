package kube

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// LoadConfig finds the cluster: in the given kubeconfig, else in that of
// KUBECONFIG, else the one that this Pod runs in, else in ~/.kube/config.
func LoadConfig(kubeconfig string) (*rest.Config, error) {
	paths := cmp.Or(kubeconfig, kubeconfigFromEnvironment())
	if paths == "" {
		config, err := rest.InClusterConfig()
		if err == nil {
			return tuned(config), nil
		}
		if _, missing := os.Stat(clientcmd.RecommendedHomeFile); missing != nil {
			if errors.Is(err, rest.ErrNotInCluster) {
				return nil, errors.New("no cluster is configured: set KUBECONFIG to the path of a kubeconfig, or run in a Pod")
			}
			return nil, fmt.Errorf("this Pod has no credentials: %w; set automountServiceAccountToken to true", err)
		}
	}
	loaded, err := readKubeconfig(paths)
	if err != nil {
		return nil, err
	}
	return selectContext(loaded, "")
}

// LoadContext is LoadConfig for a person at a terminal, who may name a context.
// It also returns the context's namespace, or "".
func LoadContext(kubeconfig, name string) (config *rest.Config, namespace string, err error) {
	loaded, err := readKubeconfig(cmp.Or(kubeconfig, kubeconfigFromEnvironment()))
	if err != nil && name == "" {
		config, err = LoadConfig(kubeconfig)
		return config, "", err
	} else if err != nil {
		return nil, "", err
	}
	if chosen := loaded.Contexts[cmp.Or(name, loaded.CurrentContext)]; chosen != nil {
		namespace = chosen.Namespace
	}
	config, err = selectContext(loaded, name)
	return config, namespace, err
}

func kubeconfigFromEnvironment() string {
	return os.Getenv("KUBECONFIG")
}

// readKubeconfig merges a list of files, of which one must exist.
func readKubeconfig(paths string) (*clientcmdapi.Config, error) {
	paths = cmp.Or(paths, clientcmd.RecommendedHomeFile)
	var rules clientcmd.ClientConfigLoadingRules
	for _, path := range filepath.SplitList(paths) {
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		if _, err := os.Stat(path); err == nil {
			rules.Precedence = append(rules.Precedence, path)
		}
	}
	if len(rules.Precedence) == 0 {
		return nil, fmt.Errorf("the kubeconfig %s does not exist: correct the path, or KUBECONFIG", paths)
	}
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig is invalid: %w", err)
	}
	return loaded, nil
}

func selectContext(kubeconfig *clientcmdapi.Config, name string) (*rest.Config, error) {
	config, err := clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no cluster: give it a current-context")
	} else if err != nil {
		return nil, fmt.Errorf("the kubeconfig cannot be used: %w", err)
	}
	return tuned(config), nil
}

// tuned returns a copy without a rate limit, and without compression, which
// costs more CPU than the bytes are worth.
func tuned(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS, config.DisableCompression = -1, true
	config.UserAgent = cmp.Or(config.UserAgent, userAgent)
	return config
}

// An identity is equal for settings that reach the same cluster as the same user.
type identity [sha256.Size]byte

func identify(parts ...any) identity { return sha256.Sum256(fmt.Appendf(nil, "%q", parts)) }

// identifyConfig covers the files that config names too. more are further settings, which JSON can spell.
func identifyConfig(config *rest.Config, more ...any) identity {
	tls := &rest.Config{TLSClientConfig: config.TLSClientConfig}
	_ = rest.LoadTLSFiles(tls) // connecting reports a file that cannot be read
	var proxy *url.URL
	if server, _, err := rest.DefaultServerUrlFor(config); err == nil && config.Proxy != nil {
		proxy, _ = config.Proxy(&http.Request{URL: server})
	}
	settings, _ := json.Marshal([]any{ // all of these are plain data
		config.Host, config.Username, config.Password, config.BearerToken, config.BearerTokenFile,
		config.Impersonate, config.AuthProvider, config.ExecProvider, tls.TLSClientConfig, more,
	})
	return identify(settings, fmt.Sprint(proxy))
}
