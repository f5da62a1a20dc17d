package controller

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

const (
	connectTimeout = 30 * time.Second
	// A CRD or a role that was applied along with the operator takes a moment to work.
	installationPatience = 3 * time.Second
	// latePatience is how long ansible-operator waits for a kind's cache.
	latePatience = 2 * time.Minute
)

// prepare checks, before anything starts, that the cluster can do what the
// watches need, so that each mistake gets one message. While some watch can
// start, the others are waited for.
func (o *operator) prepare(ctx context.Context, host string) ([]manager.Runnable, error) {
	err := retryOutage(ctx, func(ctx context.Context) error {
		o.Logger.Debug("Connecting to the API server", "host", host)
		return o.core.RESTClient().Get().AbsPath("/api").MaxRetries(0).Do(ctx).Error()
	})
	if apierrors.IsUnauthorized(err) {
		return nil, fmt.Errorf("the cluster at %s refuses the operator's credentials; renew those in the kubeconfig, or set KUBECONFIG to another", host)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w; check that it is running, and that KUBECONFIG names the right one", host, err)
	}
	var controllers []manager.Runnable
	var problems []error
	for _, job := range o.Jobs {
		if c, err := o.controllerFor(ctx, job); err == nil {
			controllers = append(controllers, c)
		} else {
			controllers, problems = append(controllers, &lateWatch{operator: o, job: job, problem: err}), append(problems, err)
		}
	}
	if len(problems) > 0 && len(problems) == len(o.Jobs) {
		return nil, problems[0]
	}
	return controllers, nil
}

func (o *operator) controllerFor(ctx context.Context, job reconcile.Job) (*kindController, error) {
	kind, err := o.resolve(ctx, job)
	if err == nil {
		err = o.checkAccess(ctx, kind)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Position, err)
	}
	return newKindController(o, job, kind), nil
}

// retryOutage asks again while the API server is restarting, busy or failing.
func retryOutage(ctx context.Context, ask func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for {
		next := ask(ctx)
		if next != nil && err != nil && ctx.Err() != nil {
			return err // which says more than that time is up
		}
		if err = next; !isOutage(err) || wire.Pause(ctx, time.Second) != nil {
			return err
		}
	}
}

func isOutage(err error) bool {
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return refusal.Status().Code >= http.StatusInternalServerError || apierrors.IsTooManyRequests(err)
	}
	_, unconnected := errors.AsType[*net.OpError](err)
	return unconnected || utilnet.IsProbableEOF(err)
}

// resolve insists on the exact name, where a task may give a plural or a bare version.
func (o *operator) resolve(ctx context.Context, job reconcile.Job) (*plugin.Kind, error) {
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
		if wire.Pause(ctx, installationPatience/10) != nil {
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

// A lateWatch is one whose CRD or rights were missing at start-up. Another
// watch's playbook may be what installs them.
type lateWatch struct {
	operator *operator
	job      reconcile.Job
	problem  error
}

// Start implements manager.Runnable.
func (l *lateWatch) Start(ctx context.Context) error {
	l.operator.Logger.Warn("A watch cannot start yet", "problem", l.problem.Error(), "waiting", latePatience.String())
	for deadline := time.Now().Add(latePatience); time.Now().Before(deadline); {
		if wire.Pause(ctx, time.Second) != nil {
			return nil //nolint:nilerr // the operator is stopping
		}
		var c *kindController
		if c, l.problem = l.operator.controllerFor(ctx, l.job); l.problem == nil {
			return c.Start(ctx)
		}
	}
	return l.problem
}
