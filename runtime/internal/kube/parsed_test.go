package kube_test

import (
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
)

func TestRunsShareAValueButNotWhatTheyKnowOfIt(t *testing.T) {
	w := newWorld(t)
	secret := w.create(w.user, `{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {v: one}}, stringData: {word: opensesame}}`)
	o := w.connect(w.plane.Config, kube.Options{})
	var first, second redact.Secrets
	earlier := w.get(o.client.Session(kube.SessionOptions{Secrets: &first}), secret)
	later := w.get(o.client.Session(kube.SessionOptions{Secrets: &second}), secret)
	if earlier.Map("metadata", "labels") != later.Map("metadata", "labels") {
		t.Error("the unchanged object was parsed again")
	}
	w.equal("masked by the second run", second.Mask("say opensesame"), "say ********")

	w.merge(w.user, secret, "metadata: {labels: {v: two}}")
	w.equal("after a change", w.get(o.anonymous(), secret).String("metadata", "labels", "v"), "two")
}
