package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/playbook-operator/playbook-operator/internal/version"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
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
	// runs and lifetime outlive the manager's context, so that runs can end during a
	// graceful shutdown. runs ends when its time is up, and lifetime after their always sections.
	runs, lifetime context.Context

	mu          sync.Mutex
	controllers []*kindController
}

// register adds a controller whose queue is ready.
func (o *operator) register(c *kindController) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.controllers = append(o.controllers, c)
}

func (o *operator) started() []*kindController {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.controllers
}

const forever = 100 * 365 * 24 * time.Hour

var errShutdown = errors.New("the operator is stopping")

// Run runs the operator until ctx ends, and then lets runs finish for up to the
// graceful shutdown timeout. It returns an error if it cannot start, or loses
// its lease.
func Run(ctx context.Context, options Options) (err error) {
	if options.GracefulShutdownTimeout < 0 {
		options.GracefulShutdownTimeout = forever // as controller-runtime takes it
	}
	config, err := kube.LoadConfig(options.Kubeconfig)
	if err != nil {
		return err
	}
	managing, err := options.forManager()
	if err != nil {
		return err
	}
	ctx, stopWebhooks, err := options.startWebhooks(ctx, config, &managing)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopWebhooks()) }()
	writing := rest.CopyConfig(config)
	if options.Election != nil {
		lease, err := newLease(config, *options.Election)
		if err != nil {
			return err
		}
		lease.configure(&managing)
		writing.Wrap(lease.fence)
	}

	lifetime, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	runs, abandon := context.WithCancelCause(lifetime)
	defer abandon(errShutdown)
	o := &operator{Options: options, managerLog: managing.Logger, namespaces: watchedNamespaces(), runs: runs, lifetime: lifetime}
	if o.core, err = corev1.NewForConfig(writing); err != nil {
		return err
	}
	o.client, err = kube.Connect(writing, kube.Options{
		Cache: true, Namespaces: o.namespaces, ProxyPort: o.Listeners.ProxyPort, Logger: o.Logger, OnChange: o.childChanged, IsOwner: o.isOwner,
	})
	if err != nil {
		return err
	}
	defer o.client.Close()
	controllers, err := o.prepare(ctx, config.Host)
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}

	defer context.AfterFunc(ctx, func() {
		if wire.Pause(lifetime, o.GracefulShutdownTimeout) == nil && slices.ContainsFunc(o.started(), (*kindController).isBusy) {
			o.Logger.Warn("Some runs outlasted the graceful shutdown timeout; they start again with the next operator")
			abandon(errShutdown)
		}
	})()
	if o.Development != nil {
		go o.Development.Follow(lifetime, o.rerun)
	}
	err = o.manage(ctx, config, managing, controllers)
	abandon(errShutdown)
	o.awaitAbandoned()
	return err
}

func (o *operator) manage(ctx context.Context, config *rest.Config, options manager.Options, controllers []manager.Runnable) error {
	mgr, err := manager.New(config, options)
	if err != nil {
		return explain(err)
	}
	err = addProbes(mgr, healthz.Ping)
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
		return nil
	}
	return explain(err)
}

func addProbes(mgr manager.Manager, ready healthz.Checker) error {
	return errors.Join(mgr.AddHealthzCheck("healthz", healthz.Ping), mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("readyz", ready))
}

// awaitAbandoned gives cancelled runs a moment to end the programs that they started.
func (o *operator) awaitAbandoned() {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, c := range o.started() {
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
		return fmt.Errorf("%w; choose another with --metrics-bind-address, --health-probe-bind-address, --webhook-bind-address or --pprof-bind-address, where 0 turns the listener off", err)
	case err != nil && strings.Contains(err.Error(), leaseLost):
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
		metrics.FilterProvider = admitScrapers
	}
	if !listeners.HTTP2 {
		metrics.TLSOpts = append(metrics.TLSOpts, func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} })
	}
	return manager.Options{
		Logger:                  logr.FromSlogHandler(cleanStop{o.Logger.Handler()}),
		Metrics:                 metrics,
		HealthProbeBindAddress:  listeners.HealthProbe,
		PprofBindAddress:        listeners.Pprof,
		GracefulShutdownTimeout: new(o.GracefulShutdownTimeout + o.cleanupTime()), // the Lease is held until then
	}, nil
}
