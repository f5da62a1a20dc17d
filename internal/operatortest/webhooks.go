package operatortest

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Webhooks are a loopback address and a certificate, through which the API server calls an operator.
type Webhooks struct {
	Address, CertDir string
	// TimeoutSeconds is that of the webhooks registered from now on. At first it is the longest allowed.
	TimeoutSeconds int

	sandbox   *Sandbox
	authority []byte
}

// NewWebhooks returns webhooks that are neither served nor registered yet.
func (s *Sandbox) NewWebhooks() *Webhooks {
	s.t.Helper()
	w := &Webhooks{Address: FreeAddress(s.t), CertDir: s.t.TempDir(), TimeoutSeconds: 30, sandbox: s}
	w.authority = w.WriteCertificate()
	return w
}

// WriteCertificate puts a new certificate in CertDir, and returns it. The API server trusts only the first.
func (w *Webhooks) WriteCertificate() (chain []byte) {
	t := w.sandbox.t
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(w.CertDir, "tls.key"), key, 0o600))
	must(t, os.WriteFile(filepath.Join(w.CertDir, "tls.crt"), chain, 0o600))
	return chain
}

// Flags returns more, and the flags with which an operator serves the webhooks.
func (w *Webhooks) Flags(more ...string) []string {
	return append([]string{"--webhook-bind-address=" + w.Address, "--webhook-cert-dir=" + w.CertDir}, more...)
}

// Start runs the sandbox's project, and waits until it serves the webhooks.
func (w *Webhooks) Start(flags ...string) *Operator {
	w.sandbox.t.Helper()
	operator := w.sandbox.Start(w.Flags(flags...)...)
	operator.Await("Serving webhooks")
	return operator
}

// ClientConfig returns the clientConfig for a path, as YAML in flow style.
func (w *Webhooks) ClientConfig(path string) string {
	return fmt.Sprintf(`{url: "https://%s%s", caBundle: %s}`, w.Address, path, base64.StdEncoding.EncodeToString(w.authority))
}

// Conversion returns a CRD's spec.conversion, as YAML in flow style.
func (w *Webhooks) Conversion() string {
	return "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + w.ClientConfig("/convert") + "}}"
}

// Convert points the conversion of an installed CRD at the webhooks. Call it before the kind is used.
func (w *Webhooks) Convert(crd string) {
	w.sandbox.t.Helper()
	name := "apiextensions.k8s.io/v1 CustomResourceDefinition/" + crd
	w.sandbox.Patch(name, "{spec: {conversion: "+strings.Replace(w.Conversion(), "{url:", "{service: null, url:", 1)+"}}")
}

// Validate has the API server call a watch's validate in the sandbox's namespace, until
// the test ends. The operations default to CREATE and UPDATE.
func (w *Webhooks) Validate(apiVersion, kind, plural string, operations ...string) {
	w.sandbox.t.Helper()
	w.register("ValidatingWebhookConfiguration", "validate", apiVersion, kind, plural, operations)
}

// Mutate is Validate for a watch's mutate.
func (w *Webhooks) Mutate(apiVersion, kind, plural string, operations ...string) {
	w.sandbox.t.Helper()
	w.register("MutatingWebhookConfiguration", "mutate", apiVersion, kind, plural, operations)
}

// register adds a second webhook, which always fails, to tell when the API server has taken up the first.
func (w *Webhooks) register(configuration, verb, apiVersion, kind, plural string, operations []string) {
	s := w.sandbox
	s.t.Helper()
	group, version, _ := strings.Cut(s.Expand(apiVersion), "/")
	if version == "" {
		group, version = "", group
	}
	if operations == nil {
		operations = []string{"CREATE", "UPDATE"}
	}
	name := verb + "-" + plural + "-" + s.Namespace
	path := strings.Join([]string{"/" + verb, strings.ReplaceAll(group, ".", "-"), version, strings.ToLower(kind)}, "-")
	common := fmt.Sprintf(`sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: %d,
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NAMESPACE}}`, w.TimeoutSeconds)
	s.Create(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %[1]s, metadata: {name: %[2]s}, webhooks: [
  {name: %[3]s.example.com, %[4]s, clientConfig: %[5]s,
    rules: [{apiGroups: [%[6]q], apiVersions: [%[7]s], resources: [%[8]s], operations: [%[9]s]}]},
  {name: canary.example.com, %[4]s, clientConfig: %[10]s, objectSelector: {matchLabels: {canary: %[2]s}},
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}]}`,
		configuration, name, verb, common, w.ClientConfig(path), group, version, plural, strings.Join(operations, ", "), w.ClientConfig("/canary")))
	s.t.Cleanup(func() { must(s.t, s.Client.Delete(context.Background(), s.locate(configuration+"/"+name))) })
	Eventually(s.t, name+" is in force", func() bool {
		canary := s.locate("v1 ConfigMap/canary")
		canary.SetLabels(map[string]string{"canary": name})
		err := s.Client.Create(s.t.Context(), canary, client.DryRunAll)
		return err != nil && strings.Contains(err.Error(), "canary.example.com")
	})
}

// TryCreate is Create for an object that may be refused.
func (s *Sandbox) TryCreate(manifest string, options ...client.CreateOption) error {
	s.t.Helper()
	object := &unstructured.Unstructured{}
	must(s.t, object.UnmarshalJSON(s.json(manifest)))
	object.SetNamespace(cmp.Or(object.GetNamespace(), s.Namespace))
	return s.Client.Create(s.t.Context(), object, options...)
}

// TryPatch is Patch for a change that may be refused.
func (s *Sandbox) TryPatch(name, patch string) error {
	s.t.Helper()
	return s.Client.Patch(s.t.Context(), s.locate(name), client.RawPatch(types.MergePatchType, s.json(patch)))
}

// TryDelete is Delete for an object whose deletion may be refused.
func (s *Sandbox) TryDelete(name string) error { return s.Client.Delete(s.t.Context(), s.locate(name)) }
