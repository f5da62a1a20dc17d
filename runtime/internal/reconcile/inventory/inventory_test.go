package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/inventory"
)

func TestFormatVersion1(t *testing.T) {
	const text = `{"version":1,"places":[{"apiVersion":"apps/v1","kind":"Deployment","namespace":"shop"},{"apiVersion":"v1","kind":"Namespace"}]}`
	places, err := inventory.Parse(text)
	if again, _ := places.Text(); err != nil || again != text {
		t.Errorf("got %s and %v", again, err)
	}
	if !places.Covers(inventory.Place{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop"}) ||
		places.Covers(inventory.Place{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "blog"}) {
		t.Error("a place covers the wrong namespaces")
	}
	for text, want := range map[string]string{`{"version":2}`: "has format 2", "[": "is not an inventory"} {
		if _, err := inventory.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestItIsBounded(t *testing.T) {
	var places inventory.Inventory
	for i := range 5000 {
		places = places.With(inventory.Place{APIVersion: "v1", Kind: "ConfigMap", Namespace: fmt.Sprint("team-", i)})
	}
	if text, _ := places.Text(); text != `{"version":1,"places":[{"apiVersion":"v1","kind":"ConfigMap"}]}` {
		t.Errorf("many namespaces are stored as %s", text)
	}
	for i := range 100 {
		places = places.With(inventory.Place{APIVersion: "example.com/v1", Kind: fmt.Sprint("Kind", i)})
	}
	if _, err := places.Text(); err == nil {
		t.Error("101 kinds are stored")
	}
}
