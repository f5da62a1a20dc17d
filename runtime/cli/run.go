package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/project"
)

func newRunCommand(registry *plugin.Registry) *cobra.Command {
	options := project.DefaultRunOptions()
	var rolesPath, collectionsPath string
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator in this folder",
		Long: `Run the operator in this folder: watch the kinds that watches.yaml names, and run
a playbook or role for each resource. The flags are those of ansible-operator.

Environment:
  KUBECONFIG                                the cluster, when not in a Pod
  WATCH_NAMESPACE                           namespaces to watch, with commas between; empty is all
  MAX_CONCURRENT_RECONCILES_<KIND>_<GROUP>  --max-concurrent-reconciles for one kind
  ANSIBLE_VERBOSITY_<KIND>_<GROUP>          --ansible-verbosity for one kind
  ANSIBLE_DEBUG_LOGS                        true prints each run as ansible-playbook does
  ANSIBLE_*                                 Ansible's own settings, as in ansible.cfg`,
		Example: `  # Run against the cluster of $KUBECONFIG, with a log that is easy to read
  playbook-operator run --zap-encoder=console

  # Run while you edit the playbooks
  playbook-operator run --watch

  # Run as one of several replicas, in two namespaces
  WATCH_NAMESPACE=shop,blog playbook-operator run --leader-elect --leader-election-id=my-operator`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	addRunFlags(flags, &options)
	addListenerFlags(flags, &options)
	addElectionFlags(flags, &options)
	flags.StringVar(&rolesPath, "ansible-roles-path", "", "folders to search for roles; sets ANSIBLE_ROLES_PATH")
	flags.StringVar(&collectionsPath, "ansible-collections-path", "", "folders to search for collections; sets ANSIBLE_COLLECTIONS_PATH")
	watch := flags.Bool("watch", false, "run resources again when a playbook, template or variable file is saved, and print tasks as play does")
	newLogger := addLogFlags(flags)

	command.RunE = func(command *cobra.Command, _ []string) error {
		// Through the environment, they also reach the programs that tasks start.
		if err := errors.Join(setenvUnlessEmpty("ANSIBLE_ROLES_PATH", rolesPath), setenvUnlessEmpty("ANSIBLE_COLLECTIONS_PATH", collectionsPath)); err != nil {
			return err
		}
		loaded, err := project.Load(".", project.Options{Registry: registry})
		if err != nil {
			return err
		}
		defer loaded.Close()
		if *watch {
			options.Watch, options.Color = command.OutOrStdout(), showsColor(command.OutOrStdout())
			for name, setting := range map[string]string{"zap-encoder": "console", "ansible-log-events": "nothing"} {
				if !flags.Changed(name) {
					cobra.CheckErr(flags.Set(name, setting))
				}
			}
		}
		options.Logger = newLogger()
		return loaded.Run(command.Context(), options)
	}
	return command
}

func setenvUnlessEmpty(name, text string) error {
	if text == "" {
		return nil
	}
	return os.Setenv(name, text)
}

func addRunFlags(flags *pflag.FlagSet, o *project.RunOptions) {
	flags.StringVar(&o.WatchesFile, "watches-file", o.WatchesFile, "the file that says what to run for each kind")
	flags.StringVar(&o.Kubeconfig, "kubeconfig", o.Kubeconfig, "the kubeconfig to use in place of $KUBECONFIG")
	flags.DurationVar(&o.ReconcilePeriod, "reconcile-period", o.ReconcilePeriod, "the time between runs of a resource that nothing disturbs; 0 is never")
	flags.IntVar(&o.MaxConcurrentReconciles, "max-concurrent-reconciles", o.MaxConcurrentReconciles,
		"a strict bound on the runs of each kind; without it, runs that are waiting don't count")
	flags.BoolVar(&o.InjectOwnerRef, "inject-owner-ref", o.InjectOwnerRef, "make a resource the owner of what its runs create")
	flags.DurationVar(&o.GracefulShutdownTimeout, "graceful-shutdown-timeout", o.GracefulShutdownTimeout, "how long runs may go on after SIGTERM")
	flags.StringVar(&o.AnsibleArgs, "ansible-args", o.AnsibleArgs, "arguments of ansible-playbook: -e, -i, --tags, --skip-tags, --vault-password-file, --check, --diff, -v")
	flags.IntVar(&o.AnsibleVerbosity, "ansible-verbosity", o.AnsibleVerbosity, "Ansible's verbosity; above 2, the result of each task is logged")
	flags.StringVar(&o.AnsibleLogEvents, "ansible-log-events", o.AnsibleLogEvents, "what to log of a run's progress: tasks, everything or nothing")
}

func addListenerFlags(flags *pflag.FlagSet, o *project.RunOptions) {
	flags.StringVar(&o.MetricsBindAddress, "metrics-bind-address", o.MetricsBindAddress, "where to serve /metrics; 0 is nowhere")
	flags.BoolVar(&o.MetricsSecure, "metrics-secure", o.MetricsSecure, "serve metrics over HTTPS")
	flags.BoolVar(&o.MetricsRequireRBAC, "metrics-require-rbac", o.MetricsRequireRBAC, "serve metrics only to clients that may get /metrics; needs --metrics-secure")
	flags.BoolVar(&o.EnableHTTP2, "enable-http2", o.EnableHTTP2, "allow HTTP/2 on the metrics and webhook servers")
	flags.StringVar(&o.WebhookBindAddress, "webhook-bind-address", o.WebhookBindAddress, "where to serve the watches' validate, mutate and convert; 0 is nowhere")
	flags.StringVar(&o.WebhookCertDir, "webhook-cert-dir", o.WebhookCertDir, "the folder of the webhooks' tls.crt and tls.key, which are reloaded when they change")
	flags.StringVar(&o.HealthProbeBindAddress, "health-probe-bind-address", o.HealthProbeBindAddress, "where to serve /healthz and /readyz; 0 is nowhere")
	flags.StringVar(&o.PprofBindAddress, "pprof-bind-address", o.PprofBindAddress, "where to serve /debug/pprof/, which anyone there can read")
	flags.IntVar(&o.ProxyPort, "proxy-port", o.ProxyPort, "the loopback port through which programs that tasks start reach the cluster; by default a free one")
	addOldName(flags, "metrics-addr", "metrics-bind-address")
}

func addElectionFlags(flags *pflag.FlagSet, o *project.RunOptions) {
	flags.BoolVar(&o.LeaderElect, "leader-elect", o.LeaderElect, "run playbooks only while holding a Lease, so that other replicas can stand by")
	flags.StringVar(&o.LeaderElectionID, "leader-election-id", o.LeaderElectionID, "the name of the Lease; by default $OPERATOR_NAME")
	flags.StringVar(&o.LeaderElectionNamespace, "leader-election-namespace", o.LeaderElectionNamespace, "the namespace of the Lease; by default the Pod's")
	flags.DurationVar(&o.LeaseDuration, "leader-elect-lease-duration", o.LeaseDuration, "how long a standby waits for a silent leader")
	flags.DurationVar(&o.RenewDeadline, "leader-elect-renew-deadline", o.RenewDeadline, "how long a leader tries to renew the Lease before it stops")
	addOldName(flags, "enable-leader-election", "leader-elect")
	flags.String("leader-elect-resource-lock", "", "")
	_ = flags.MarkDeprecated("leader-elect-resource-lock", "the lock is always a Lease") // fails only for an unknown flag
}

func addOldName(flags *pflag.FlagSet, old, current string) {
	alias := *flags.Lookup(current)
	alias.Name, alias.Hidden, alias.Deprecated = old, true, "use --"+current
	flags.AddFlag(&alias)
}
