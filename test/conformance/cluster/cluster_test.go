// Package cluster_test runs the recorded cases that need an API server.
package cluster_test

import (
	"path/filepath"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/test/conformance/internal/recorded"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

func TestCluster(t *testing.T) {
	recorded.Plays(t, filepath.Join("..", "testdata", "cluster"), controlplane.ForTest(t).Kubeconfig)
}
