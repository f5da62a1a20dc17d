package controlplane

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Apply applies manifests in order, and waits until their CRDs are served.
// A path is a file, a folder of files, or a folder with a kustomization.yaml.
func (p *Plane) Apply(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		source := "--filename="
		if _, err := os.Stat(filepath.Join(path, "kustomization.yaml")); err == nil {
			source = "--kustomize="
		}
		names, err := p.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--validate=false", "--output=name", source+path)
		if err != nil {
			return err
		}
		var definitions []string
		for name := range strings.FieldsSeq(names) {
			if strings.HasPrefix(name, "customresourcedefinition.") {
				definitions = append(definitions, name)
			}
		}
		if len(definitions) > 0 {
			if _, err := p.Kubectl(ctx, append([]string{"wait", "--for=jsonpath={.status.conditions[?(@.type==\"Established\")].status}=True", "--timeout=2m"}, definitions...)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// KubeconfigFor returns the path of a kubeconfig that has only the rights of an
// existing ServiceAccount.
func (p *Plane) KubeconfigFor(ctx context.Context, namespace, serviceAccount string) (string, error) {
	core, err := corev1.NewForConfig(p.Config)
	if err != nil {
		return "", err
	}
	request, err := core.ServiceAccounts(namespace).CreateToken(ctx, serviceAccount, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	const name = "local"
	path := filepath.Join(p.scratch, namespace+"."+serviceAccount+".kubeconfig")
	return path, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: p.Config.Host, CertificateAuthorityData: p.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
