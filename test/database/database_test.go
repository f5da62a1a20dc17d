// Package database_test runs examples/database against a real API server, which
// calls its webhooks. The operator has only the example's role.
package database_test

import (
	"crypto/tls"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/internal/operatortest"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

var example = filepath.Join(controlplane.Root(), "examples", "database")

const v1, v2 = "db.example.com/v1 Database/", "db.example.com/v2 Database/"

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A story follows the samples from their creation. Each chapter starts where the last one ended.
type story struct {
	*operatortest.Sandbox
	t        *testing.T
	webhooks *operatortest.Webhooks
	operator *operatortest.Operator
}

func TestTheSamples(t *testing.T) {
	s := &story{Sandbox: operatortest.NewSandbox(t), t: t}
	s.Dir, s.webhooks = example, s.NewWebhooks()
	if err := s.Plane.Apply(t.Context(), filepath.Join(example, "config/crd")); err != nil {
		t.Fatal(err)
	}
	s.webhooks.Convert("databases.db.example.com")
	s.webhooks.Mutate("db.example.com/v1", "Database", "databases")
	s.webhooks.Validate("db.example.com/v1", "Database", "databases")
	s.RestrictTo(strings.Replace(read(t, example, "config/rbac/role.yaml"), "manager-role", "$NAMESPACE", 1))
	s.Create(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none, allowVolumeExpansion: true,
		metadata: {name: $NAMESPACE, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	s.operator = s.webhooks.Start()

	s.create()
	s.backUp()
	s.edit()
	s.refuse()
	s.upgrade()
	s.convert()
	s.leaveOthersAlone()
}

func (s *story) expect(what string, got value.Value, want string) {
	s.t.Helper()
	if value.Str(got) != s.Expand(want) {
		s.t.Errorf("%s is %s, want %s", what, value.Str(got), s.Expand(want))
	}
}

// await returns a resource once its present spec has led to a phase, and to a message with the given text.
func (s *story) await(name, phase, text string) *value.Map {
	s.t.Helper()
	return s.Await(name, func(resource *value.Map) bool {
		if phase == "Ready" {
			s.ReportReady()
		}
		isCurrent := resource.Int("status", "observedGeneration") == resource.Int("metadata", "generation")
		return isCurrent && resource.String("status", "phase") == phase && strings.Contains(operatortest.Condition(resource, "Ready").String("message"), text)
	})
}

// awaitJob returns the name of the one Job whose name has the prefix.
func (s *story) awaitJob(prefix string) string {
	s.t.Helper()
	var names []string
	operatortest.Eventually(s.t, "there is one Job "+prefix, func() bool {
		names = nil
		for _, job := range s.List("batch/v1 Job") {
			if name := job.String("metadata", "name"); strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
		return len(names) == 1
	})
	return "batch/v1 Job/" + names[0]
}

func (s *story) failJob(name string) {
	s.t.Helper()
	s.PatchStatus(name, `status: {startTime: "2026-01-01T00:00:00Z", failed: 1,
		conditions: [{type: FailureTarget, status: "True"}, {type: Failed, status: "True"}]}`)
}

func (s *story) secret(name, key string) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(s.Get("Secret/"+name).String("data", key)) // the API server has checked it
	return decoded
}

func (s *story) server() *value.Map { return s.Get("apps/v1 StatefulSet/web-shop").Map("spec") }

func (s *story) image() string {
	return s.server().List("template", "spec", "containers")[0].(*value.Map).String("image")
}

func (s *story) create() {
	s.Create(read(s.t, example, "config/samples/db_v1_backup.yaml"))
	s.await("Backup/before-upgrade", "Updating", "Database web-shop is not ready")
	created := s.Create(read(s.t, example, "config/samples/db_v1_database.yaml"))
	s.expect("the defaulted field", created.Dig("spec", "databaseName"), "web_shop")

	waiting := s.await(v1+"web-shop", "Updating", "StatefulSet web-shop has 0/1 ready")
	s.expect("the host", waiting.Dig("status", "host"), "web-shop-pooler.$NAMESPACE.svc")
	s.expect("the pooler's size", s.Get("apps/v1 Deployment/web-shop-pooler").Dig("spec", "replicas"), "2")
	s.expect("the password's length", len(s.secret("web-shop-password", "password")), "32")
	pair, err := tls.X509KeyPair(s.secret("web-shop-tls", "tls.crt"), s.secret("web-shop-tls", "tls.key"))
	if err != nil {
		s.t.Fatal(err)
	}
	if err := pair.Leaf.VerifyHostname(waiting.String("status", "host")); err != nil {
		s.t.Error(err)
	}
	s.expect("the Jobs before the Database is ready", len(s.List("batch/v1 Job")), "0")
	s.await(v1+"web-shop", "Ready", "")
}

func (s *story) backUp() {
	done := s.await("Backup/before-upgrade", "Ready", "")
	claim := done.String("status", "claimName")

	s.Create("{apiVersion: db.example.com/v1, kind: Backup, metadata: {name: doomed}, spec: {database: web-shop}}")
	s.await("Backup/doomed", "Updating", "is running")
	s.failJob(s.awaitJob("doomed-"))
	s.await("Backup/doomed", "Failed", "Create another Backup")

	s.operator.Stop()
	s.operator = s.webhooks.Start()
	s.operator.Await("Run succeeded", "name", "before-upgrade")
	s.expect("the finished Job", s.Get("batch/v1 Job/"+claim) == nil, "True")
	s.expect("the dump's claim", s.Get("PersistentVolumeClaim/"+claim).Dig("metadata", "name"), claim)
	s.expect("the time", s.Get("Backup/before-upgrade").Dig("status", "completionTime"), done.String("status", "completionTime"))
}

func (s *story) edit() {
	password, key := s.secret("web-shop-password", "password"), s.secret("web-shop-tls", "tls.key")
	s.Patch(v1+"web-shop", "spec: {storageSize: 10Gi, nodeSelector: {example.com/diskType: ssd}}")
	s.await(v1+"web-shop", "Ready", "")
	s.expect("the claim", s.Get("PersistentVolumeClaim/web-shop").Dig("spec", "resources", "requests", "storage"), "10Gi")
	s.expect("the selector", s.server().Dig("template", "spec", "nodeSelector"), "{'example.com/diskType': 'ssd'}")

	s.Patch(v1+"web-shop", "spec: {poolerReplicas: null, nodeSelector: null, databaseName: null}")
	edited := s.await(v1+"web-shop", "Ready", "")
	s.AwaitGone("apps/v1 Deployment/web-shop-pooler")
	s.AwaitGone("Service/web-shop-pooler")
	s.expect("the removed selector", s.server().Dig("template", "spec", "nodeSelector"), "None")
	s.expect("the host", edited.Dig("status", "host"), "web-shop.$NAMESPACE.svc")
	s.expect("the database", edited.Dig("spec", "databaseName"), "web_shop")
	s.expect("the password", string(s.secret("web-shop-password", "password")), string(password))
	s.expect("the key", string(s.secret("web-shop-tls", "tls.key")), string(key))
	if strings.Contains(s.operator.Output(), string(password)) {
		s.t.Error("the log has the password")
	}
}

func (s *story) refuse() {
	for _, test := range []struct{ name, spec, want string }{
		{v1 + "web-shop", "{storageSize: 900Mi}", "The volume cannot shrink from 10Gi to 900Mi."},
		{v2 + "web-shop", "{storage: {size: 9Gi}}", "The volume cannot shrink from 10Gi to 9Gi."},
		{v1 + "web-shop", "{version: 15}", "written by version 16"},
		{v1 + "web-shop", "{databaseName: other}", "spec.databaseName cannot change."},
		{"Backup/before-upgrade", "{database: other}", "A Backup cannot be edited."},
	} {
		if err := s.TryPatch(test.name, "spec: "+test.spec); err == nil || !strings.Contains(err.Error(), test.want) {
			s.t.Errorf("%s got %v, want %q", test.spec, err, test.want)
		}
	}
}

func (s *story) upgrade() {
	const old = "docker.io/library/postgres:16"
	s.Patch(v1+"web-shop", "spec: {version: 17}")
	s.await(v1+"web-shop", "Updating", "Upgrading from 16 to 17")
	s.expect("the servers during an upgrade", s.server().Dig("replicas"), "0")
	failed := s.awaitJob("web-shop-upgrade")
	s.failJob(failed)
	s.await(v1+"web-shop", "Failed", "set spec.version back to 16")
	s.expect("the image after a failure", s.image(), old)

	s.Patch(v1+"web-shop", "spec: {version: 16}")
	s.AwaitGone(failed)
	s.await(v1+"web-shop", "Ready", "")
	s.expect("the servers after going back", s.server().Dig("replicas"), "1")

	s.Patch(v1+"web-shop", "spec: {version: 17}")
	s.await(v1+"web-shop", "Updating", "Upgrading from 16 to 17")
	s.expect("the image before the Job has ended", s.image(), old)
	job := s.awaitJob("web-shop-upgrade")
	s.await(v1+"web-shop", "Ready", "")
	s.expect("the image", s.image(), "docker.io/library/postgres:17")
	s.expect("the servers", s.server().Dig("replicas"), "1")
	s.Patch(v1+"web-shop", "metadata: {annotations: {playbook-operator/run-now: again}}")
	s.AwaitGone(job)
}

func (s *story) convert() {
	s.expect("v1 as v2", s.Get(v2+"web-shop").Dig("spec"), "{'databaseName': 'web_shop', 'storage': {'size': '10Gi'}, 'version': 17}")
	s.Create(read(s.t, example, "config/samples/db_v2_database.yaml"))
	s.expect("v2", s.await(v2+"blog", "Ready", "").Dig("spec"),
		"{'databaseName': 'blog', 'pooler': {'replicas': 1}, 'storage': {'size': '5Gi'}, 'version': 17}")
	s.expect("v2 as v1", s.Get(v1+"blog").Dig("spec"), "{'databaseName': 'blog', 'poolerReplicas': 1, 'storageSize': '5Gi', 'version': 17}")
	s.Patch(v2+"blog", "spec: {pooler: null}")
	s.AwaitGone("apps/v1 Deployment/blog-pooler")

	generated := s.Create("{apiVersion: db.example.com/v2, kind: Database, metadata: {generateName: any-}}")
	s.expect("a Database with no spec and no name", generated.Dig("spec"), "{'databaseName': 'app', 'storage': {'size': '1Gi'}, 'version': 17}")
}

func (s *story) leaveOthersAlone() {
	theirs := s.Create("{apiVersion: v1, kind: Service, metadata: {name: taken}, spec: {ports: [{port: 80}]}}")
	s.Create("{apiVersion: db.example.com/v1, kind: Database, metadata: {name: taken}}")
	s.await(v1+"taken", "Failed", "Service taken was not made by this Database")
	s.expect("their Service's version", s.Get("Service/taken").Dig("metadata", "resourceVersion"), theirs.String("metadata", "resourceVersion"))
	if strings.Contains(s.operator.Output(), "forbidden") {
		s.t.Error("the operator was refused something")
	}
}
