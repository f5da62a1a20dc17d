package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/playbook-operator/playbook-operator/runtime/internal/workdir"
)

const name = "playbook-operator"

// selfSigned returns a certificate for loopback, whose key never leaves memory, and its PEM.
func selfSigned() (tls.Certificate, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(10, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA: true, BasicConstraintsValid: true,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return tls.Certificate{}, nil, err
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

// kubeconfig names no namespace, as ansible-operator's does not: in a Pod, kubectl
// then defaults to the operator's own.
func kubeconfig(address string, certificate []byte, token string) []byte {
	text, _ := json.Marshal(clientcmdv1.Config{ // it holds only text
		Kind: "Config", APIVersion: "v1", CurrentContext: name,
		Clusters:  []clientcmdv1.NamedCluster{{Name: name, Cluster: clientcmdv1.Cluster{Server: address, CertificateAuthorityData: certificate}}},
		AuthInfos: []clientcmdv1.NamedAuthInfo{{Name: name, AuthInfo: clientcmdv1.AuthInfo{Token: token}}},
		Contexts:  []clientcmdv1.NamedContext{{Name: name, Context: clientcmdv1.Context{Cluster: name, AuthInfo: name}}},
	})
	return text
}

// writePrivate puts text in a temporary file of mode 0600. Its name is never used
// again, because a program that outlives its run still holds the path.
func writePrivate(text []byte) (path string, err error) {
	var failures []error
	for _, folder := range []string{os.TempDir(), workdir.SharedMemory} {
		path = filepath.Join(folder, "kubeconfig-"+rand.Text())
		if err = os.WriteFile(path, text, 0o600); err == nil {
			return path, nil
		}
		_ = os.Remove(path) // a full disk leaves an empty file
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}
