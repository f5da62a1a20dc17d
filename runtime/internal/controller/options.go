package controller

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
)

// Options configure Run. project.RunOptions documents those that it shares.
type Options struct {
	Jobs   []reconcile.Job
	Logger *slog.Logger
	// Warnings are logged once nothing stands in the way of starting.
	Warnings []error

	Kubeconfig      string
	ReconcilePeriod time.Duration
	// MaxConcurrentReconciles is zero to leave the bound to the runtime.
	MaxConcurrentReconciles int
	LogEvents               runlog.Events
	GracefulShutdownTimeout time.Duration
	Listeners               Listeners
	// Election is nil for an operator that runs alone.
	Election *Election
	// Development is nil for one that nobody is at work on.
	Development *Development
}

// cleanupTime is how long always sections may go on once their run is cancelled.
func (o *Options) cleanupTime() time.Duration { return max(o.GracefulShutdownTimeout, 10*time.Second) }

// Listeners are the operator's own servers. "" and "0" turn one off.
type Listeners struct {
	Metrics, HealthProbe, Pprof              string
	MetricsSecure, MetricsRequireRBAC, HTTP2 bool
	ProxyPort                                int
	// Webhook is used only if a watch has one. WebhookCertDir holds its tls.crt and tls.key.
	Webhook, WebhookCertDir string
}

// ParseLogEvents reads the value of --ansible-log-events.
func ParseLogEvents(text string) (runlog.Events, error) {
	switch strings.ToLower(text) {
	case "nothing":
		return runlog.Nothing, nil
	case "everything":
		return runlog.Everything, nil
	case "tasks", "":
		return runlog.Tasks, nil
	}
	return runlog.Tasks, fmt.Errorf("--ansible-log-events is %q, so tasks are logged; use tasks, everything or nothing", text)
}

// kindSettings are the options after the environment has had its say for one kind.
type kindSettings struct {
	// workers is a strict bound, or zero.
	workers   int
	verbosity int
	log       runlog.Options
	period    time.Duration
}

// settingsFor ignores variables that it cannot read, as ansible-operator does,
// and returns a warning about them.
func (o *Options) settingsFor(job reconcile.Job) (s kindSettings, warning error) {
	s = kindSettings{workers: o.MaxConcurrentReconciles, verbosity: job.Play.Verbosity, log: runlog.Options{Events: o.LogEvents}, period: o.ReconcilePeriod}
	if job.ReconcilePeriod != 0 {
		s.period = job.ReconcilePeriod
	}
	number := func(into *int, name string, least, most int) {
		if text := os.Getenv(name); text != "" {
			if n, err := strconv.Atoi(text); err == nil && least <= n && n <= most {
				*into = n
			} else {
				warning = errors.Join(warning, fmt.Errorf("%s is %q; set it to a whole number from %d to %d", name, text, least, most))
			}
		}
	}
	var everywhere int
	number(&everywhere, "ANSIBLE_VERBOSITY", 0, reconcile.HighestVerbosity)
	// A group may have a dash, which a shell cannot put in a variable's name.
	suffix := strings.ToUpper(strings.ReplaceAll("_"+job.Kind+"_"+job.Group, ".", "_"))
	suffixes := []string{suffix}
	if strings.Contains(suffix, "-") {
		suffixes = []string{strings.ReplaceAll(suffix, "-", "_"), suffix}
	}
	for _, suffix := range suffixes {
		number(&s.workers, "WORKER"+suffix, 1, 1<<16)
		number(&s.workers, "MAX_CONCURRENT_RECONCILES"+suffix, 1, 1<<16)
		number(&s.verbosity, "ANSIBLE_VERBOSITY"+suffix, 0, reconcile.HighestVerbosity)
	}
	s.verbosity = max(s.verbosity, everywhere)
	s.log.Results = s.log.Events == runlog.Everything || everywhere > 0 || s.verbosity > 2

	if text := os.Getenv("ANSIBLE_DEBUG_LOGS"); text != "" {
		if debug, err := strconv.ParseBool(text); err != nil {
			warning = errors.Join(warning, fmt.Errorf("ANSIBLE_DEBUG_LOGS is %q; set it to true or false", text))
		} else if debug {
			s.log.Events, s.log.Results = max(s.log.Events, runlog.Tasks), true
			s.log.Transcript, s.log.Verbosity = os.Stdout, s.verbosity
		}
	}
	return s, warning
}

// watchedNamespaces reads WATCH_NAMESPACE. None means all.
func watchedNamespaces() []string {
	return strings.FieldsFunc(os.Getenv("WATCH_NAMESPACE"), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}
