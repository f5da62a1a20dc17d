package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/crd"
)

// schemaLifetime is how late an upgrade of the CRD may be noticed.
const schemaLifetime = 5 * time.Minute

// followSchema gives the reconciler its kind's schema now, and again until ctx ends.
func (c *kindController) followSchema(ctx context.Context) {
	var warned []string
	update := func() error {
		schema, err := c.fetchSchema(ctx)
		if err != nil {
			return err
		}
		if pruned := c.reconciler.SetSchema(schema); !slices.Equal(pruned, warned) {
			if warned = pruned; len(pruned) > 0 {
				c.log.Warn("The CRD prunes status fields, so they are not written; declare them, or give status x-kubernetes-preserve-unknown-fields: true",
					"fields", strings.Join(pruned, ", "))
			}
		}
		return nil
	}
	if err := update(); err != nil && ctx.Err() == nil {
		c.log.Warn("The schema could not be read, so its password fields are not masked for now; grant get on the CRD", "error", err.Error())
	}
	go func() {
		for wire.Pause(ctx, schemaLifetime) == nil {
			_ = update() // the last schema stays
		}
	}()
}

func (c *kindController) fetchSchema(ctx context.Context) (schema *openapi.Schema, err error) {
	awaitInstallation(ctx, func() bool {
		err = retryOutage(ctx, func(ctx context.Context) (err error) {
			schema, err = crd.Fetch(ctx, c.operator.core.RESTClient(), c.kind)
			return err
		})
		return !errors.Is(err, crd.ErrNotPublished)
	})
	return schema, err
}
