package admission

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/runlog"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// Options configure a Server.
type Options struct {
	Jobs   []reconcile.Job
	Logger *slog.Logger
	// LogEvents logs each task if it is Everything. Otherwise only debug tasks are logged.
	LogEvents runlog.Events
}

// A Server has the webhooks of an operator's watches. It must be closed.
//
// It shares neither a cache nor workers with the operator's runs. So it reads what
// is true now, on a standby too, and never waits for a run that waits for it.
type Server struct {
	Options
	// Handlers are the webhooks, by their paths.
	Handlers map[string]http.Handler
	client   *kube.Client
	schemas  schemas
}

// NewServer returns a server, without making a request.
func NewServer(config *rest.Config, options Options) (*Server, error) {
	core, err := corev1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &Server{Options: options, Handlers: map[string]http.Handler{}, schemas: schemas{client: core.RESTClient(), log: options.Logger}}
	for i := range s.Jobs {
		job := &s.Jobs[i]
		for _, webhook := range job.Webhooks() {
			path := Path(job, webhook)
			if webhook == job.Convert {
				s.Handlers[path] = withDeadline(http.HandlerFunc(s.serveConversion))
				continue
			}
			if s.Handlers[path] != nil {
				return nil, fmt.Errorf("%s: another watch's webhook is at %s too; serve one of the two kinds from another operator", job.Position, path)
			}
			s.Handlers[path] = withDeadline(s.admitter(job, webhook))
		}
	}
	s.client, err = kube.Connect(config, kube.Options{Logger: options.Logger})
	return s, err
}

// Close drops the connections to the cluster.
func (s *Server) Close() { s.client.Close() }

// Path returns where a webhook is served. The form is controller-runtime's, which tools that write manifests expect.
func Path(job *reconcile.Job, webhook *watches.Target) string {
	if webhook == job.Convert {
		return "/convert"
	}
	return "/" + strings.Join([]string{Name(job, webhook), strings.ReplaceAll(job.Group, ".", "-"), job.Version, strings.ToLower(job.Kind)}, "-")
}

// Name returns a webhook's key in watches.yaml.
func Name(job *reconcile.Job, webhook *watches.Target) string {
	switch webhook {
	case job.Validate:
		return "validate"
	case job.Mutate:
		return "mutate"
	}
	return "convert"
}

// The API server's default and longest timeouts for a webhook.
const defaultTimeout, longestTimeout = 10 * time.Second, 30 * time.Second

// A lateError ends a request whose time is nearly up.
type lateError struct{ timeout time.Duration }

func (e *lateError) Error() string {
	return fmt.Sprintf("the API server waits only %s for a webhook", e.timeout)
}

// withDeadline ends a request in time for its answer to count. Were the API server
// to give up first, it could not say why, and might let the object pass.
func withDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		timeout, err := time.ParseDuration(request.URL.Query().Get("timeout"))
		if err != nil || timeout <= 0 {
			timeout = defaultTimeout
		}
		timeout = min(timeout, longestTimeout)
		ctx, cancel := context.WithTimeoutCause(request.Context(), timeout/5*4, &lateError{timeout})
		defer cancel()
		next.ServeHTTP(writer, request.WithContext(ctx))
	})
}

// review finds the request's Kind and Schema, plays it in a share of the memory, and logs the answer.
func (s *Server) review(ctx context.Context, request Request) (answer Answer) {
	var err error
	if request.Kind, err = s.kindOf(ctx, request); err != nil {
		return denied("looking up %s: %v", request.Job.Watch, err)
	}
	request.Schema = s.schemas.of(ctx, request.Kind)
	var log *runlog.Log
	limit.Run(ctx, nil, func(ctx context.Context) {
		host := &hosting.Host{}
		log = runlog.New(s.Logger.Handler(), request.ref(), &host.Secrets, runlog.Options{
			Events: s.LogEvents, Results: s.LogEvents == runlog.Everything, OnTaskEnd: func(string, int, string, time.Duration) {},
		})
		host.Logger = log.Logger
		answer = Review(ctx, request, reconcile.Environment{Client: s.client, Host: host, Observer: s.observer(log), Brief: s.LogEvents != runlog.Everything})
	})
	// A playbook may have ignored the failure of the task that was cut short.
	if late, ok := errors.AsType[*lateError](context.Cause(ctx)); ok {
		answer = Answer{Denial: late.explain(request, answer.Denial), Warnings: answer.Warnings}
	}
	report(ctx, log, request, answer)
	return answer
}

// explain rewords the failure of the task that was cut short, which may be nil.
func (e *lateError) explain(request Request, failure *engine.Failure) *engine.Failure {
	where := ""
	if failure == nil {
		failure = &engine.Failure{}
	} else if failure.Task != "" {
		where = fmt.Sprintf(" in task '%s' (%s:%d)", failure.Task, failure.File, failure.Line)
	}
	failure.Message = fmt.Sprintf("%s ran out of time%s: %v; try again, or leave slow work to the watch's own playbook", Name(request.Job, request.Webhook), where, e)
	return failure
}

// kindOf asks for the watched version, since an object may be stored at one that is no longer served.
func (s *Server) kindOf(ctx context.Context, request Request) (*plugin.Kind, error) {
	session := s.client.Session(kube.SessionOptions{})
	defer session.Close()
	watched, err := session.Resolve(ctx, request.Job.GroupVersion().String(), request.Job.Kind)
	if err != nil {
		return nil, err
	}
	kind, apiVersion := *watched, rawjson.String(request.subject(), "apiVersion")
	kind.Version = apiVersion[strings.LastIndex(apiVersion, "/")+1:]
	return &kind, nil
}

// observer keeps the log short, since one list may ask for thousands of conversions.
func (s *Server) observer(log *runlog.Log) engine.Observer {
	return func(event engine.Event) {
		isDebug := event.Talks && event.Module != nil && event.Module.OpenResult
		if isDebug || s.LogEvents == runlog.Everything {
			log.Observe(event)
		}
	}
}

func report(ctx context.Context, log *runlog.Log, request Request, answer Answer) {
	attrs := []slog.Attr{
		runlog.Public("kind", request.Job.Kind), runlog.Public("webhook", Name(request.Job, request.Webhook)),
		runlog.Public("operation", request.Operation), runlog.Public("user", request.User.Username),
	}
	if request.Operation == Convert { // whose answer has no place for warnings
		for _, warning := range answer.Warnings {
			log.LogAttrs(ctx, slog.LevelWarn, "Conversion warning", append(attrs, runlog.Public("warning", warning))...)
		}
	}
	denial := answer.Denial
	if denial == nil {
		log.LogAttrs(ctx, slog.LevelDebug, "Request allowed", append(attrs, slog.Bool("amended", answer.Object != nil))...)
		return
	}
	if denial.File != "" {
		attrs = append(attrs, runlog.Public("file", denial.File), slog.Int("line", denial.Line), runlog.Public("task", denial.Task))
	}
	level, message := slog.LevelInfo, "Request denied"
	if request.Operation == Convert {
		level, message = slog.LevelError, "Conversion failed"
	}
	log.LogAttrs(ctx, level, message, append(attrs, runlog.Public("error", denial.Message))...)
}
