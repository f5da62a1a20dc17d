package controller

import (
	"context"
	"crypto/tls"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/playbook-operator/playbook-operator/runtime/internal/admission"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
)

// startWebhooks serves the watches' webhooks, if there are any, until stop is
// called. The context that it returns is ctx, but also ends if they fail.
//
// They have a manager of their own, because the operator's first list may need a
// conversion, and its last write a validation. That manager takes the probes over
// from managing, since a Service sends nothing to a Pod that is not ready.
func (o *Options) startWebhooks(ctx context.Context, config *rest.Config, managing *manager.Options) (_ context.Context, stop func() error, err error) {
	hasWebhooks := slices.ContainsFunc(o.Jobs, func(job reconcile.Job) bool { return len(job.Webhooks()) > 0 })
	if address := o.Listeners.Webhook; !hasWebhooks || slices.Contains([]string{"", "0"}, address) {
		return ctx, func() error { return nil }, nil
	}
	answers, err := admission.NewServer(config, admission.Options{Jobs: o.Jobs, Logger: o.Logger, LogEvents: o.LogEvents})
	if err != nil {
		return nil, nil, err
	}
	mgr, err := o.webhookManager(config, *managing, answers)
	if err != nil {
		answers.Close()
		return nil, nil, err
	}
	managing.HealthProbeBindAddress = "0"

	serving, endServing := context.WithCancel(context.WithoutCancel(ctx))
	ctx, fail := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer fail()
		defer answers.Close()
		ended <- explain(mgr.Start(serving))
	}()
	for started := mgr.GetWebhookServer().StartedChecker(); ctx.Err() == nil; _ = wire.Pause(ctx, 5*time.Millisecond) {
		if started(nil) == nil {
			o.Logger.Info("Serving webhooks", "address", o.Listeners.Webhook, "paths", strings.Join(slices.Sorted(maps.Keys(answers.Handlers)), ", "))
			break
		}
	}
	return ctx, func() error {
		endServing()
		return <-ended
	}, nil
}

func (o *Options) webhookManager(config *rest.Config, managing manager.Options, answers *admission.Server) (manager.Manager, error) {
	options, err := o.Listeners.forWebhooks()
	if err != nil {
		return nil, err
	}
	mgr, err := manager.New(config, manager.Options{
		Logger:                 managing.Logger,
		HealthProbeBindAddress: managing.HealthProbeBindAddress,
		Metrics:                metricsserver.Options{BindAddress: "0"},
		WebhookServer:          webhook.NewServer(options),
	})
	if err != nil {
		return nil, explain(err)
	}
	server := mgr.GetWebhookServer()
	for path, handler := range answers.Handlers {
		server.Register(path, handler)
	}
	return mgr, addProbes(mgr, server.StartedChecker())
}

func (l Listeners) forWebhooks() (webhook.Options, error) {
	host, digits, _ := net.SplitHostPort(l.Webhook) // a malformed address has no port
	port, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || port == 0 {
		return webhook.Options{}, fmt.Errorf("--webhook-bind-address is %q; give it a port, as in :9443, or make it 0 to serve no webhooks", l.Webhook)
	}
	if _, err := tls.LoadX509KeyPair(filepath.Join(l.WebhookCertDir, "tls.crt"), filepath.Join(l.WebhookCertDir, "tls.key")); err != nil {
		return webhook.Options{}, fmt.Errorf("the webhooks have no certificate: %w; put tls.crt and tls.key in %s, name another folder with --webhook-cert-dir, "+
			"or serve no webhooks with --webhook-bind-address=0", err, l.WebhookCertDir)
	}
	protocols := []string{"http/1.1"}
	if l.HTTP2 {
		protocols = []string{"h2", "http/1.1"}
	}
	return webhook.Options{
		Host: host, Port: int(port), CertDir: l.WebhookCertDir,
		TLSOpts: []func(*tls.Config){func(c *tls.Config) { c.NextProtos = protocols }},
	}, nil
}
