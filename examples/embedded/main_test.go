package main

import (
	"context"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/controlplane"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

func TestItsOwnModuleAndFilterRunInTheOperator(t *testing.T) {
	plane := controlplane.ForTest(t)
	kubectl := func(command string) string {
		t.Helper()
		output, err := plane.Kubectl(t.Context(), strings.Fields(command)...)
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	kubectl("create namespace shop")
	kubectl("label namespace shop example.com/census=true")
	kubectl("-n shop create secret generic one")
	kubectl("-n shop create secret generic two")

	operator, err := load(".")
	if err != nil {
		t.Fatal(err)
	}
	defer operator.Close()
	options := project.DefaultRunOptions()
	options.Kubeconfig, options.MetricsBindAddress, options.HealthProbeBindAddress = plane.Kubeconfig, "0", "0"
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- operator.Run(ctx, options) }()
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()

	kubectl("-n shop wait configmap/census-of-secrets --for=create --timeout=2m")
	if got := kubectl("-n shop get configmap/census-of-secrets --output=jsonpath={.data.total}"); got != "2" {
		t.Errorf("the count is %q, want 2", got)
	}
}
