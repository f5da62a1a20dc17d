//go:build long

package faults_test

import (
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The edits of a chaos run depend only on its seed, so they may find their
// object gone, or its name still taken.

// stir makes a batch of edits, spread out so that they meet runs in progress.
func (c *chaos) stir() {
	recreate := c.deleted
	c.deleted = nil
	for _, number := range recreate {
		c.create(number)
	}
	for range max(*chaosResources/5, 10) {
		c.edits++
		number := c.random.IntN(*chaosResources)
		shop, config := c.object(c.Group+"/v1", "Shop", number), c.object("v1", "ConfigMap", number)
		switch pick := c.random.IntN(10); {
		case pick < 4:
			c.setMessage(shop, "spec")
		case pick < 5:
			c.setMessage(config, "data")
		case pick < 6:
			must(c.t, client.IgnoreNotFound(c.Client.Delete(c.t.Context(), config)))
		case pick < 8 || len(c.deleted) == 0:
			must(c.t, client.IgnoreNotFound(c.Client.Delete(c.t.Context(), shop)))
			c.deleted = append(c.deleted, number)
		case pick < 9:
			c.create(c.deleted[len(c.deleted)-1])
		default:
			c.create(number)
		}
		time.Sleep(time.Duration(c.random.IntN(60)) * time.Millisecond)
	}
}

func (c *chaos) object(apiVersion, kind string, number int) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": c.Namespace, "name": shopName(number)},
	}}
}

func (c *chaos) create(number int) {
	shop := c.object(c.Group+"/v1", "Shop", number)
	shop.Object["spec"] = map[string]any{"message": "hello", "part": number%5 == 0}
	if err := c.Client.Create(c.t.Context(), shop); !apierrors.IsAlreadyExists(err) {
		must(c.t, err)
	}
}

func (c *chaos) setMessage(object client.Object, field string) {
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{%q:{"message":"edit %d"}}`, field, c.edits))
	must(c.t, client.IgnoreNotFound(c.Client.Patch(c.t.Context(), object, patch)))
}
