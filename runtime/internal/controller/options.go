package controller

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
)

// A Job is a watch with its playbooks loaded.
type Job struct {
	*watches.Watch
	// Main runs while the resource lives, and Cleanup, if any, as its finalizer.
	Main, Cleanup *playbook.Playbook
}

// Options configure Run. project.RunOptions documents those that it shares.
type Options struct {
	Jobs   []Job
	Engine *engine.Engine
	// Play holds what every run starts from: tags, extra vars and verbosity.
	Play   engine.Options
	Logger *slog.Logger
	// Warnings are logged once nothing stands in the way of starting.
	Warnings []error

	Kubeconfig      string
	ReconcilePeriod time.Duration
	// MaxConcurrentReconciles is zero to leave the bound to the runtime.
	MaxConcurrentReconciles int
	InjectOwnerRef          bool
	LogEvents               LogEvents
	GracefulShutdownTimeout time.Duration
	Listeners               Listeners
	// Election is nil for an operator that runs alone.
	Election *Election
}

// Listeners are the operator's own servers. "" and "0" turn one off.
type Listeners struct {
	Metrics, HealthProbe, Pprof              string
	MetricsSecure, MetricsRequireRBAC, HTTP2 bool
	ProxyPort                                int
}

// LogEvents says how much of a run's progress is logged.
type LogEvents int

// The amounts.
const (
	LogNothing LogEvents = iota
	LogTasks
	LogEverything
)

// ParseLogEvents reads the value of --ansible-log-events.
func ParseLogEvents(text string) (LogEvents, error) {
	switch strings.ToLower(text) {
	case "nothing":
		return LogNothing, nil
	case "everything":
		return LogEverything, nil
	case "tasks", "":
		return LogTasks, nil
	}
	return LogTasks, fmt.Errorf("--ansible-log-events is %q, so tasks are logged; use tasks, everything or nothing", text)
}

const highestVerbosity = 7

// kindSettings are the options after the environment has had its say for one kind.
type kindSettings struct {
	// workers is a strict bound, or zero.
	workers   int
	verbosity int
	logEvents LogEvents
	// logResults adds each task's result to its line in the log.
	logResults bool
	period     time.Duration
}

// settingsFor ignores variables that it cannot read, as ansible-operator does,
// and returns a warning about them.
func (o *Options) settingsFor(watch *watches.Watch) (s kindSettings, warning error) {
	s = kindSettings{workers: o.MaxConcurrentReconciles, verbosity: o.Play.Verbosity, logEvents: o.LogEvents, period: o.ReconcilePeriod}
	if watch.ReconcilePeriod != 0 {
		s.period = watch.ReconcilePeriod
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
	number(&everywhere, "ANSIBLE_VERBOSITY", 0, highestVerbosity)
	// A group may have a dash, which a shell cannot put in a variable's name.
	suffix := strings.ToUpper(strings.ReplaceAll("_"+watch.Kind+"_"+watch.Group, ".", "_"))
	suffixes := []string{suffix}
	if strings.Contains(suffix, "-") {
		suffixes = []string{strings.ReplaceAll(suffix, "-", "_"), suffix}
	}
	for _, suffix := range suffixes {
		number(&s.workers, "WORKER"+suffix, 1, 1<<16)
		number(&s.workers, "MAX_CONCURRENT_RECONCILES"+suffix, 1, 1<<16)
		number(&s.verbosity, "ANSIBLE_VERBOSITY"+suffix, 0, highestVerbosity)
	}
	s.verbosity = max(s.verbosity, everywhere)
	s.logResults = s.logEvents == LogEverything || everywhere > 0 || s.verbosity > 2

	if text := os.Getenv("ANSIBLE_DEBUG_LOGS"); text != "" {
		if debug, err := strconv.ParseBool(text); err != nil {
			warning = errors.Join(warning, fmt.Errorf("ANSIBLE_DEBUG_LOGS is %q; set it to true or false", text))
		} else if debug {
			s.logEvents, s.logResults = max(s.logEvents, LogTasks), true
		}
	}
	return s, warning
}

// watchedNamespaces reads WATCH_NAMESPACE. None means all.
func watchedNamespaces() []string {
	return strings.FieldsFunc(os.Getenv("WATCH_NAMESPACE"), func(r rune) bool { return r == ',' || r == ' ' || r == '\n' })
}
