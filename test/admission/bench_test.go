package admission_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

var resources = flag.Int("resources", 1000, "how many resources converge during BenchmarkValidateWhileConverging")

// tenTasks all run. eachPolicy fills in $POLICY.
const tenTasks = `
- set_fact: {old: "{{ ansible_operator_request.oldObject.spec }}"}
- assert: {that: "replicas >= 1 and replicas <= 9", msg: replicas must be from 1 to 9}
- assert: {that: "replicas is odd", msg: a quorum needs an odd number}
- assert: {that: "(storage | human_to_bytes) >= (old.storage | human_to_bytes)", msg: storage cannot shrink}
- assert: {that: "version is version(old.version, '>=')", msg: there is no way back}
- assert: {that: "ansible_operator_meta.name is match('^[a-z][a-z0-9-]{0,40}$')", msg: the name is too long}
- assert: {that: "users | map(attribute='name') | unique | length == users | length", msg: a user is named twice}
- $POLICY
- assert: {that: "tier in policy.resources[0].data.tiers.split(',')", msg: there is no such tier}
- playbook_operator.core.warn: {msg: "{{ tier }} has no backups"}`

// eachPolicy runs a benchmark without and with a read of the cluster, which adds the API server's latency.
func eachPolicy(b *testing.B, measure func(b *testing.B, s *bench)) {
	for _, policy := range []struct{ name, task string }{
		{"local", `set_fact: {policy: {resources: [{data: {tiers: "small,large"}}]}}`},
		{"reading", `{k8s_info: {kind: ConfigMap, name: policy, namespace: "{{ ansible_operator_meta.namespace }}"}, register: policy}`},
	} {
		b.Run(policy.name, func(b *testing.B) { measure(b, newBench(b, strings.Replace(tenTasks, "$POLICY", policy.task, 1))) })
	}
}

const children = `
- k8s:
    definition: {apiVersion: v1, kind: "{{ item }}", metadata: {name: "{{ meta.name }}", namespace: "{{ meta.namespace }}"}}
  loop: [ConfigMap, Secret, ServiceAccount]`

func spec(storage string) string {
	return `{replicas: 3, storage: ` + storage + `, version: "16.2", tier: small, password: hunter-two, users: [{name: shop}, {name: blog}]}`
}

// A bench calls the webhook as the API server does, so that the server's own delays are left out.
type bench struct {
	*operatortest.Sandbox
	webhooks *operatortest.Webhooks
	client   *http.Client
	review   []byte
}

func newBench(b *testing.B, tasks string) *bench {
	s := operatortest.NewSandbox(b)
	s.Define(operatortest.Definition{Kind: "Demo", Schema: demoSchema})
	s.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: policy}, data: {tiers: "small,large"}}`)
	project(s, "", map[string]string{"main": children, "validate": tasks})
	webhooks, trusted := s.NewWebhooks(), x509.NewCertPool()
	chain, err := os.ReadFile(filepath.Join(webhooks.CertDir, "tls.crt"))
	must(b, err)
	trusted.AppendCertsFromPEM(chain)
	const name = "shop, namespace: $NAMESPACE"
	review, err := yaml.YAMLToJSON([]byte(s.Expand(`{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: "1", operation: UPDATE,
  kind: {group: $GROUP, version: v1, kind: Demo}, userInfo: {username: someone, groups: ["system:authenticated"]},
  object: ` + demo(name, spec("20G")) + `, oldObject: ` + demo(name, spec("10G")) + `}}`)))
	must(b, err)
	return &bench{s, webhooks, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}, review}
}

// validate makes one request, and returns how long it took.
func (s *bench) validate(b *testing.B) time.Duration {
	start := time.Now()
	address := "https://" + s.webhooks.Address + "/validate-" + strings.ReplaceAll(s.Group, ".", "-") + "-v1-demo?timeout=10s"
	response, err := s.client.Post(address, "application/json", bytes.NewReader(s.review))
	must(b, err)
	answer, err := io.ReadAll(response.Body)
	must(b, response.Body.Close())
	if !bytes.Contains(answer, []byte(`"allowed":true`)) || !bytes.Contains(answer, []byte("small has no backups")) {
		b.Fatalf("the answer is %s, %v", answer, err)
	}
	return time.Since(start)
}

// cpuOf returns a process's user and system time.
func cpuOf(b *testing.B, pid int) (total time.Duration) {
	const userTime, tick = 11, 10 * time.Millisecond
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(b, err)
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))[userTime : userTime+2] {
		ticks, err := strconv.Atoi(field)
		must(b, err)
		total += time.Duration(ticks) * tick
	}
	return total
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// BenchmarkValidate reports the operator's CPU for a request, with its TLS and its garbage.
func BenchmarkValidate(b *testing.B) { eachPolicy(b, measureCPU) }

func measureCPU(b *testing.B, s *bench) {
	operator := s.webhooks.Start()
	operator.Await("Starting the operator")
	s.validate(b)
	before := cpuOf(b, operator.PID())
	for b.Loop() {
		s.validate(b)
	}
	b.ReportMetric(milliseconds(cpuOf(b, operator.PID())-before)/float64(b.N), "cpu-ms/request")
}

// BenchmarkValidateWhileConverging asks every few milliseconds from the operator's
// start until all the resources have been run. Run it with -benchtime 1x.
func BenchmarkValidateWhileConverging(b *testing.B) { eachPolicy(b, measureLatency) }

func measureLatency(b *testing.B, s *bench) {
	for i := range *resources {
		s.Create(demo("demo-"+strconv.Itoa(i), spec("10G")))
	}
	operator := s.webhooks.Start()
	var took []time.Duration
	for deadline := time.Now().Add(10 * time.Minute); len(took) == 0 || len(operator.Logged("Run succeeded")) < *resources; {
		if took = append(took, s.validate(b)); time.Now().After(deadline) {
			b.Fatal("the resources have not converged")
		}
		time.Sleep(5 * time.Millisecond)
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(took)), "requests")
	b.ReportMetric(milliseconds(took[len(took)/2]), "p50-ms")
	b.ReportMetric(milliseconds(took[(len(took)-1)*99/100]), "p99-ms")
}
