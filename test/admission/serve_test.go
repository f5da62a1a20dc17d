package admission_test

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

func TestAStandbyServes(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "Demo", Schema: demoSchema})
	s.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: policy}, data: {answer: never}}")
	s.Create(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock},
  spec: {holderIdentity: another, leaseDurationSeconds: 3600, renewTime: "2100-01-01T00:00:00.000000Z"}}`)
	s.Restrict(`[{apiGroups: [$GROUP, coordination.k8s.io], resources: ["*"], verbs: ["*"]}, {apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
	project(s, "", map[string]string{"validate": `
- {k8s_info: {kind: ConfigMap, name: policy, namespace: $NAMESPACE}, register: policy}
- fail: {msg: "{{ policy.resources[0].data.answer }} {{ password }}"}`})
	operatortest.Eventually(t, "the schema is published", func() bool {
		_, err := s.Plane.Kubectl(t.Context(), "get", "--raw", "/openapi/v3/apis/"+s.Group+"/v1")
		return err == nil
	})
	webhooks, probes := s.NewWebhooks(), operatortest.FreeAddress(t)
	operator := s.Start(webhooks.Flags("--health-probe-bind-address="+probes, "--ansible-args=--tags=other",
		"--leader-elect", "--leader-election-id=lock", "--leader-election-namespace="+s.Namespace)...)
	webhooks.Validate("$GROUP/v1", "Demo", "demos")
	operatortest.Eventually(t, "the operator is ready", func() bool {
		response, err := http.Get("http://" + probes + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	wantRefusal(t, s.TryCreate(demo("a", "{password: hunter-two}")), "denied the request: never ********")
	operator.Stop()
}

func TestCertificatesAndProtocols(t *testing.T) {
	for flag, protocol := range map[string]string{"--enable-http2=false": "http/1.1", "--enable-http2": "h2"} {
		s := operatortest.NewSandbox(t)
		s.Define(operatortest.Definition{Kind: "Demo"})
		project(s, "", map[string]string{"validate": "[]"})
		webhooks := s.NewWebhooks()
		webhooks.Start(flag)
		config := &tls.Config{RootCAs: x509.NewCertPool(), NextProtos: []string{"h2", "http/1.1"}}
		config.RootCAs.AppendCertsFromPEM(webhooks.WriteCertificate())
		var connection *tls.Conn
		operatortest.Eventually(t, "the new certificate is served", func() bool {
			var err error
			connection, err = tls.Dial("tcp", webhooks.Address, config)
			return err == nil
		})
		if got := connection.ConnectionState().NegotiatedProtocol; got != protocol {
			t.Errorf("%s gives %s, want %s", flag, got, protocol)
		}
		must(t, connection.Close())
	}
}

func TestMistakesAtStartUp(t *testing.T) {
	s := operatortest.NewSandbox(t)
	s.Define(operatortest.Definition{Kind: "Demo"})
	project(s, "", map[string]string{"validate": "[]"})
	webhooks := s.NewWebhooks()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, taken.Close()) })
	for flag, want := range map[string]string{
		"--webhook-cert-dir=" + t.TempDir():               "the webhooks have no certificate",
		"--webhook-bind-address=9443":                     "give it a port",
		"--webhook-bind-address=" + taken.Addr().String(): "address already in use; choose another with",
	} {
		if operator := s.Start(webhooks.Flags(flag)...); operator.Wait() == 0 || !strings.Contains(operator.Output(), want) {
			t.Errorf("%s gives %s, want %q", flag, operator.Output(), want)
		}
	}
	// Neither of these needs a certificate.
	s.Start("--webhook-cert-dir="+t.TempDir(), "--webhook-bind-address=0").Await("Starting the operator")
	project(s, "", nil)
	s.Start("--webhook-cert-dir="+t.TempDir(), "--webhook-bind-address="+taken.Addr().String()).Await("Starting the operator")
}
