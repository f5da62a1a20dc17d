package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/crd"
	"github.com/playbook-operator/playbook-operator/runtime/internal/controller/status"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	connectTimeout = 20 * time.Second
	// A CRD or a role that was applied along with the operator takes a moment to work.
	installationPatience = 3 * time.Second
	schemaLifetime       = 5 * time.Minute
)

// prepare checks, before anything starts, that the cluster can do what the
// watches need, so that each mistake gets one message. While some watch can
// start, the others are waited for.
func (o *operator) prepare(ctx context.Context, host string) ([]runner, error) {
	err := outlastTrouble(ctx, func(ctx context.Context) error {
		return o.core.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	})
	if apierrors.IsUnauthorized(err) {
		return nil, fmt.Errorf("the cluster at %s refuses the operator's credentials; renew those in the kubeconfig, or set KUBECONFIG to another", host)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w; check that it is running, and that KUBECONFIG names the right one", host, err)
	}
	var controllers []runner
	var problems []error
	for _, job := range o.Jobs {
		if c, err := o.controllerFor(ctx, job); err == nil {
			controllers = append(controllers, c)
		} else {
			controllers, problems = append(controllers, &lateController{operator: o, job: job, problem: err}), append(problems, err)
		}
	}
	if len(problems) > 0 && len(problems) == len(o.Jobs) {
		return nil, problems[0]
	}
	return controllers, nil
}

func (o *operator) controllerFor(ctx context.Context, job Job) (*kindController, error) {
	kind, err := o.resolve(ctx, job)
	if err == nil {
		err = o.checkAccess(ctx, kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Position, err)
	}
	return newKindController(o, job, kind), nil
}

// outlastTrouble asks again while the API server answers that it is busy or failing.
func outlastTrouble(ctx context.Context, ask func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for {
		err := ask(ctx)
		refusal, ok := errors.AsType[*apierrors.StatusError](err)
		troubled := ok && (refusal.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err))
		if !troubled || sleep(ctx, time.Second) != nil {
			return err
		}
	}
}

// resolve insists on the exact name, where a task may give a plural or a bare version.
func (o *operator) resolve(ctx context.Context, job Job) (*plugin.Kind, error) {
	session := o.client.Session(kube.SessionOptions{})
	defer session.Close()
	var kind *plugin.Kind
	var err error
	awaitInstallation(ctx, func() bool {
		kind, err = session.Resolve(ctx, job.GroupVersion().String(), job.Kind)
		return !errors.Is(err, plugin.ErrUnknownKind)
	})
	if err == nil && kind.Group == job.Group && kind.Version == job.Version && kind.Kind == job.Kind {
		return kind, nil
	} else if err != nil && !errors.Is(err, plugin.ErrUnknownKind) {
		return nil, fmt.Errorf("looking up %s: %w", job, err)
	}
	served, _ := session.Kinds(ctx) // only for the hint
	var near []string
	for _, other := range served {
		if other.Group == job.Group || strings.EqualFold(other.Kind, job.Kind) {
			near = append(near, other.Kind+" ("+other.APIVersion()+")")
		}
	}
	return nil, fmt.Errorf("the cluster does not serve %s; install its CRD, as with 'kubectl apply -k config/crd', or correct the watch%s",
		job, spell.Hint(job.String(), near))
}

// awaitInstallation calls found until it returns true, or patience runs out.
func awaitInstallation(ctx context.Context, found func() bool) {
	for deadline := time.Now().Add(installationPatience); !found() && time.Now().Before(deadline); {
		if sleep(ctx, installationPatience/10) != nil {
			return
		}
	}
}

func (o *operator) checkAccess(ctx context.Context, kind *plugin.Kind) error {
	root := path.Join("/apis", kind.APIVersion())
	if kind.Group == "" {
		root = path.Join("/api", kind.Version)
	}
	namespaces := o.namespaces
	if len(namespaces) == 0 || !kind.Namespaced {
		namespaces = []string{""}
	}
	for _, namespace := range namespaces {
		where, cure := root, "grant get, list and watch on it with a ClusterRole"
		if namespace != "" {
			where, cure = path.Join(root, "namespaces", namespace), "grant get, list and watch on it there, or take the namespace out of WATCH_NAMESPACE"
		} else if kind.Namespaced {
			cure += ", or set WATCH_NAMESPACE"
		}
		var err error
		awaitInstallation(ctx, func() bool {
			err = o.core.RESTClient().Get().AbsPath(where, kind.Plural).Param("limit", "1").Do(ctx).Error()
			return !apierrors.IsForbidden(err)
		})
		if apierrors.IsForbidden(err) {
			return fmt.Errorf("%w; %s", err, cure)
		}
	}
	return nil
}

func (c *kindController) hasStatusSubresource() bool {
	return slices.Contains(c.kind.Subresources, "status")
}

func (c *kindController) isBuiltIn() bool { return scheme.Scheme.Recognizes(c.job.GroupVersionKind) }

// plainStyle is the style before any schema is known.
func (c *kindController) plainStyle() *status.Style {
	if c.isBuiltIn() && !c.hasStatusSubresource() {
		return &status.Style{} // as for a Secret, which has no status
	}
	return &status.Style{Conditions: c.job.ManageStatus, Ready: c.job.ReadyStatus}
}

// learnStyle reads the kind's schema, and decides what is written to its status.
func (c *kindController) learnStyle(ctx context.Context) {
	style, known := c.plainStyle(), c.style.Load()
	if !c.isBuiltIn() {
		var err error
		awaitInstallation(ctx, func() bool {
			err = outlastTrouble(ctx, func(ctx context.Context) (err error) {
				style.Schema, err = crd.Fetch(ctx, c.core.RESTClient(), c.kind)
				return err
			})
			return !errors.Is(err, crd.ErrNotPublished)
		})
		if err != nil && known != nil {
			return
		} else if err != nil && ctx.Err() == nil {
			c.log.Warn("The schema could not be read, so its password fields are not masked for now; grant get on the CRD", "error", err.Error())
		}
	}
	c.style.Store(style)
	if pruned := style.Pruned(); len(pruned) > 0 && (known == nil || !slices.Equal(pruned, known.Pruned())) {
		c.log.Warn("The CRD prunes status fields, so they are not written; declare them, or give status x-kubernetes-preserve-unknown-fields: true",
			"fields", strings.Join(pruned, ", "))
	}
}

// followSchema notices an upgrade of the CRD.
func (c *kindController) followSchema(ctx context.Context) {
	for !c.isBuiltIn() && sleep(ctx, schemaLifetime) == nil {
		c.learnStyle(ctx)
	}
}
