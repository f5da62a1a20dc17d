package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/playbook-operator/playbook-operator/internal/version"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
)

// An operator is what the controllers of all kinds share.
type operator struct {
	Options
	// managerLog is Logger for controller-runtime. Converting it again would race with its use.
	managerLog logr.Logger
	namespaces []string
	client     *kube.Client
	// core makes the requests that must stay out of the cache: Events and schemas.
	core corev1.CoreV1Interface
	// runs outlives the manager's context, so that runs can end during a graceful shutdown.
	runs context.Context
}

// A runner runs the resources of one watch.
type runner interface {
	manager.Runnable
	awaitRuns()
}

var errShutdown = errors.New("the operator is stopping")

// Run runs the operator until ctx ends, and then lets runs finish for up to the
// graceful shutdown timeout. It returns an error if it cannot start, or loses
// its lease.
func Run(ctx context.Context, options Options) error {
	config, err := kube.LoadConfig(options.Kubeconfig)
	if err != nil {
		return err
	}
	managing, err := options.forManager()
	if err != nil {
		return err
	}
	writing := rest.CopyConfig(config)
	if options.Election != nil {
		lease, err := newLease(config, *options.Election)
		if err != nil {
			return err
		}
		lease.configure(&managing)
		writing.Wrap(lease.fence)
	}

	runs, abandon := context.WithCancelCause(context.WithoutCancel(ctx))
	defer abandon(errShutdown)
	o := &operator{Options: options, managerLog: managing.Logger, namespaces: watchedNamespaces(), runs: runs}
	if o.core, err = corev1.NewForConfig(writing); err != nil {
		return err
	}
	if o.client, err = kube.Connect(writing, kube.Options{Cache: true, Namespaces: o.namespaces, ProxyPort: o.Listeners.ProxyPort, Logger: o.Logger}); err != nil {
		return err
	}
	defer o.client.Close()
	controllers, err := o.prepare(ctx, config.Host)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}

	err = o.manage(ctx, config, managing, controllers)
	abandon(errShutdown)
	awaitAbandoned(controllers)
	return err
}

func (o *operator) manage(ctx context.Context, config *rest.Config, options manager.Options, controllers []runner) error {
	mgr, err := manager.New(config, options)
	if err != nil {
		return explain(err)
	}
	err = errors.Join(mgr.AddHealthzCheck("healthz", healthz.Ping), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("readyz", healthz.Ping))
	for _, c := range controllers {
		err = errors.Join(err, mgr.Add(c))
	}
	if err != nil {
		return err
	}
	buildInfo.WithLabelValues(version.Version, version.Commit).Set(1)
	o.Logger.Info("Starting the operator", "version", version.Version, "commit", version.Commit,
		"namespaces", cmp.Or(strings.Join(o.namespaces, ","), "all"), "memoryLimit", followContainerMemory(os.DirFS("/")))
	for _, warning := range o.Warnings {
		o.Logger.Warn("Start-up warning", "problem", warning.Error())
	}

	err = mgr.Start(ctx)
	if ctx.Err() != nil && errors.Is(err, context.DeadlineExceeded) {
		o.Logger.Warn("Some runs outlasted the graceful shutdown timeout; they start again with the next operator")
		return nil
	}
	return explain(err)
}

// awaitAbandoned gives cancelled runs a moment to end the programs that they started.
func awaitAbandoned(controllers []runner) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, c := range controllers {
			c.awaitRuns()
		}
	}()
	select {
	case <-ended:
	case <-time.After(2 * time.Second):
	}
}

// explain adds the cure to those of the manager's errors that have one.
func explain(err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w; choose another with --metrics-bind-address, --health-probe-bind-address or --pprof-bind-address, where 0 turns the listener off", err)
	case err != nil && strings.Contains(err.Error(), "leader election lost"):
		return errors.New("this replica could not renew its lease, and has stopped so that another can lead; if this recurs, check that it can reach the API server")
	}
	return err
}

func (o *Options) forManager() (manager.Options, error) {
	listeners := o.Listeners
	metrics := metricsserver.Options{BindAddress: cmp.Or(listeners.Metrics, "0"), SecureServing: listeners.MetricsSecure}
	if listeners.MetricsRequireRBAC {
		if !listeners.MetricsSecure {
			return manager.Options{}, errors.New("--metrics-require-rbac would take tokens over plain HTTP; add --metrics-secure")
		}
		metrics.FilterProvider = filters.WithAuthenticationAndAuthorization
	}
	if !listeners.HTTP2 {
		metrics.TLSOpts = append(metrics.TLSOpts, func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} })
	}
	return manager.Options{
		Logger:                  logr.FromSlogHandler(o.Logger.Handler()),
		Metrics:                 metrics,
		HealthProbeBindAddress:  listeners.HealthProbe,
		PprofBindAddress:        listeners.Pprof,
		GracefulShutdownTimeout: &o.GracefulShutdownTimeout,
	}, nil
}
