package readiness_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/readiness"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestVerdicts(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 2}, "
		job        = "apiVersion: batch/v1, kind: Job, "
		custom     = "apiVersion: example.com/v1, kind: Certificate, "
		available  = "replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: 'True'}]"
	)
	for manifest, want := range map[string]readiness.Verdict{
		deployment + "status: {}": {State: readiness.Awaited, Message: "it has 0/2 ready"},
		deployment + "status: {observedGeneration: 2, " + available + "}":                                             {},
		deployment + "status: {observedGeneration: 1, " + available + "}":                                             {State: readiness.Awaited, Message: "it is not ready (Deployment generation is 2, but latest observed generation is 1)"},
		deployment + "status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}": {State: readiness.Failed, Message: "it has failed (Progress deadline exceeded)"},
		job + "status: {}": {State: readiness.Awaited, Message: "it is not ready (Job not started)"},
		job + "status: {conditions: [{type: Complete, status: 'True'}]}":                                  {},
		job + "status: {failed: 1, conditions: [{type: Failed, status: 'True'}]}":                         {State: readiness.Failed, Message: "it has failed (Job Failed. failed: 1/1)"},
		custom + "spec: {replicas: many}":                                                                 {},
		custom + "status: {conditions: [{type: Ready, status: 'False', reason: Issuing, message: hush}]}": {State: readiness.Awaited, Message: "it is not ready (Issuing)"},
		custom + "status: {conditions: odd}":                                                              {State: readiness.Awaited, Message: "it has a status that cannot be read"},
		custom + "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}":                                  {State: readiness.Awaited, Message: "it is being deleted"},
	} {
		child, err := codec.ParseYAML("{" + manifest + "}")
		if err != nil {
			t.Fatal(err)
		}
		if got := readiness.Of("it", child.(*value.Map)); got != want {
			t.Errorf("%s: got %v, want %v", manifest, got, want)
		}
	}
}

func TestSumNamesTheWorstFew(t *testing.T) {
	verdicts := []readiness.Verdict{{}}
	for _, name := range "abcdef" {
		verdicts = append(verdicts, readiness.Verdict{State: readiness.Awaited, Message: string(name)})
	}
	got := readiness.Sum(append(verdicts, readiness.Verdict{State: readiness.Failed, Message: "z"}))
	if want := (readiness.Verdict{State: readiness.Failed, Message: "z; a; b; c; d; and 2 more"}); got != want {
		t.Errorf("got %v", got)
	}
}
