package project

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
)

// RunOptions configure Run. Start from DefaultRunOptions: the fields are the
// flags of `playbook-operator run`, and a zero means what it does there.
type RunOptions struct {
	// WatchesFile is relative to the project's folder.
	WatchesFile string
	// Kubeconfig is a path. By default the cluster is that of $KUBECONFIG, the
	// Pod's own, or that of ~/.kube/config.
	Kubeconfig string
	// Logger defaults to slog's.
	Logger *slog.Logger

	// Watch, unless it is nil, is for an author at work: resources run again when a file
	// that they use is saved, and tasks are printed to it as Play does, in colour with Color.
	Watch io.Writer
	Color bool

	// ReconcilePeriod is the time between runs of a resource that nothing
	// disturbs, unless its watch says otherwise. Zero is never.
	ReconcilePeriod time.Duration
	// MaxConcurrentReconciles is a strict bound on the runs of each kind. With
	// zero, a few dozen are active at once, and any number more may be waiting.
	MaxConcurrentReconciles int
	// InjectOwnerRef makes a resource the owner of what its runs create.
	InjectOwnerRef bool
	// GracefulShutdownTimeout is how long runs may go on once the context has ended.
	GracefulShutdownTimeout time.Duration

	// AnsibleArgs are arguments of ansible-playbook, quoted as for a shell.
	AnsibleArgs string
	// AnsibleVerbosity is the number of -v flags.
	AnsibleVerbosity int
	// AnsibleLogEvents is "tasks", "everything" or "nothing".
	AnsibleLogEvents string

	// The addresses to listen on. "" and "0" turn a listener off.
	MetricsBindAddress, HealthProbeBindAddress, PprofBindAddress string
	// MetricsSecure serves metrics over HTTPS, and MetricsRequireRBAC only to
	// clients that the cluster allows to get /metrics.
	MetricsSecure, MetricsRequireRBAC bool
	// WebhookBindAddress is listened on only if a watch has validate, mutate or
	// convert. WebhookCertDir holds tls.crt and tls.key, which may change at any time.
	WebhookBindAddress, WebhookCertDir string
	// EnableHTTP2 allows HTTP/2 on the metrics and webhook servers.
	EnableHTTP2 bool
	// ProxyPort is the loopback port through which programs that tasks start
	// reach the cluster. Zero is any free one.
	ProxyPort int

	// LeaderElect runs playbooks only while this process holds a Lease.
	LeaderElect bool
	// LeaderElectionID and LeaderElectionNamespace name the Lease. They default
	// to $OPERATOR_NAME and to the Pod's namespace.
	LeaderElectionID, LeaderElectionNamespace string
	// LeaseDuration is how long a standby waits for a silent leader, and
	// RenewDeadline how long a leader tries to renew before it stops.
	LeaseDuration, RenewDeadline time.Duration
}

// DefaultRunOptions returns the defaults of `playbook-operator run`.
func DefaultRunOptions() RunOptions {
	return RunOptions{
		WatchesFile:             workspace.DefaultWatchesFile,
		ReconcilePeriod:         10 * time.Hour,
		InjectOwnerRef:          true,
		GracefulShutdownTimeout: 30 * time.Second,
		AnsibleVerbosity:        workspace.DefaultVerbosity,
		AnsibleLogEvents:        "tasks",
		MetricsBindAddress:      ":8443",
		HealthProbeBindAddress:  ":6789",
		WebhookBindAddress:      ":9443",
		WebhookCertDir:          "/tmp/k8s-webhook-server/serving-certs", // where OLM mounts them, whatever TMPDIR is
		LeaseDuration:           15 * time.Second,
		RenewDeadline:           10 * time.Second,
	}
}

// Run runs the project as an operator until ctx ends, and then returns nil. It
// returns an error if the operator cannot start, or loses its Lease.
//
// It reads WATCH_NAMESPACE and the other environment variables of ansible-operator.
func (p *Project) Run(ctx context.Context, options RunOptions) error {
	if options.MaxConcurrentReconciles < 0 {
		return fmt.Errorf("--max-concurrent-reconciles is %d; make it positive, or leave it out", options.MaxConcurrentReconciles)
	}
	arguments, err := workspace.ParseAnsibleArgs(options.AnsibleArgs)
	if err != nil {
		return fmt.Errorf("--ansible-args: %w", err)
	}
	files, err := p.files.ForOperator(arguments.Load)
	if err != nil {
		return err
	}
	defer files.Close()
	operator := options.forController()
	common := reconcile.Job{Play: arguments.Play, InjectOwnerRef: options.InjectOwnerRef}
	common.Play.Verbosity += max(options.AnsibleVerbosity, 0)
	if common.Play.ExtraVars, err = files.ExtraVars(arguments.ExtraVars); err != nil {
		return fmt.Errorf("--ansible-args: %w", err)
	}
	if operator.Jobs, operator.Warnings, err = files.Jobs(options.WatchesFile, common); err != nil {
		return err
	}
	if operator.LogEvents, err = controller.ParseLogEvents(options.AnsibleLogEvents); err != nil {
		operator.Warnings = append(operator.Warnings, err)
	}
	operator.Warnings = append(operator.Warnings, arguments.Warnings...)
	if options.Watch != nil {
		operator.Development = development(files, operator.Jobs, options, operator.Logger)
	}
	return controller.Run(ctx, operator)
}

func (o RunOptions) forController() controller.Options {
	options := controller.Options{
		Logger:                  cmp.Or(o.Logger, slog.Default()),
		Kubeconfig:              o.Kubeconfig,
		ReconcilePeriod:         o.ReconcilePeriod,
		MaxConcurrentReconciles: o.MaxConcurrentReconciles,
		GracefulShutdownTimeout: o.GracefulShutdownTimeout,
		Listeners: controller.Listeners{
			Metrics: o.MetricsBindAddress, HealthProbe: o.HealthProbeBindAddress, Pprof: o.PprofBindAddress, ProxyPort: o.ProxyPort,
			MetricsSecure: o.MetricsSecure, MetricsRequireRBAC: o.MetricsRequireRBAC, HTTP2: o.EnableHTTP2,
			Webhook: o.WebhookBindAddress, WebhookCertDir: o.WebhookCertDir,
		},
	}
	if o.LeaderElect {
		options.Election = &controller.Election{
			ID: o.LeaderElectionID, Namespace: o.LeaderElectionNamespace, LeaseDuration: o.LeaseDuration, RenewDeadline: o.RenewDeadline,
		}
	}
	return options
}
