// Package admission answers the API server's webhooks with playbooks: a watch's
// validate, mutate and convert.
//
// Review plays one playbook for one object, on a cluster that it can only read.
// The operator calls it through a Server, and a preview calls it directly.
//
//	review.go   what a playbook sees of a request, and does to it
//	exempt.go   the updates that no playbook is asked about
//	server.go   what all webhooks share: paths, deadline, memory and log
//	admit.go    the AdmissionReview protocol
//	convert.go  the ConversionReview protocol
//	schemas.go  which fields are passwords
package admission

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/model/openapi"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/variables"
	"github.com/playbook-operator/playbook-operator/runtime/internal/watches"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workdir"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The operations. All but Convert are spelled as the API server spells them.
const (
	Create  = "CREATE"
	Update  = "UPDATE"
	Delete  = "DELETE"
	Convert = "CONVERT"
)

// A Request asks one of a job's webhooks about one object.
type Request struct {
	Job     *reconcile.Job
	Webhook *watches.Target

	Operation string
	// Object and OldObject are JSON. A deletion has no Object, and only an update
	// and a deletion have an OldObject.
	Object, OldObject []byte
	User              authenticationv1.UserInfo
	DryRun            bool
	DesiredAPIVersion string

	// Kind is the watched kind at the objects' version. Schema, which may be nil, is that version's.
	Kind   *plugin.Kind
	Schema *openapi.Schema
}

// subject returns the object whose spec becomes variables.
func (r *Request) subject() []byte {
	if r.Object == nil {
		return r.OldObject
	}
	return r.Object
}

func (r *Request) ref() plugin.Ref {
	metadata := rawjson.Dig(r.subject(), "metadata")
	return plugin.Ref{Kind: r.Kind, Namespace: rawjson.String(metadata, "namespace"), Name: rawjson.String(metadata, "name")}
}

// An Answer is what came of a Request. Its messages are masked.
type Answer struct {
	// Denial is nil if the request is allowed. It has a position if it is a task's.
	Denial   *engine.Failure
	Warnings []string
	// Object is the JSON of the amended or converted object, or nil if it stays as it is.
	Object []byte
}

func denied(format string, args ...any) Answer {
	return Answer{Denial: &engine.Failure{Message: fmt.Sprintf(format, args...)}}
}

// Review plays the request's webhook. Of env it uses Client, Host, Cluster, Observer, Brief and Excuse.
func Review(ctx context.Context, request Request, env reconcile.Environment) Answer {
	ref := request.ref()
	session := env.Client.Session(kube.SessionOptions{
		ReadOnly: true, Secrets: &env.Host.Secrets, Owner: &kube.Owner{Ref: ref, UID: rawjson.String(request.subject(), "metadata", "uid")},
	})
	defer func() { session.Close().Queries.Close() }()
	r := &review{Request: request, secrets: &env.Host.Secrets}
	if err := r.read(ctx, session); err != nil {
		return denied("%s cannot be reviewed: %v", ref, err)
	}
	r.connect(session, env)

	denial := r.play(ctx, env)
	object, amended, warnings := r.outcome()
	if denial != nil || !amended {
		return Answer{Denial: denial, Warnings: warnings}
	}
	text, err := session.Encode(ref, object)
	if err != nil {
		return denied("%s", r.secrets.Mask(err.Error()))
	}
	return Answer{Object: text, Warnings: warnings}
}

// connect gives the host its request and its cluster.
func (r *review) connect(session *kube.Session, env reconcile.Environment) {
	var cluster hosting.Cluster = session
	if env.Cluster != nil {
		cluster = env.Cluster(session)
	}
	if r.Operation == Convert {
		cluster = converting{cluster, r.Kind}
	}
	host := env.Host
	host.Admission, host.Resource = r, new(r.ref())
	host.Connect = func(context.Context) (hosting.Cluster, error) { return cluster, nil }
	if host.ProgramEnv == nil {
		host.ProgramEnv = session.ProgramEnv
	}
}

// play returns the denial, or nil.
func (r *review) play(ctx context.Context, env reconcile.Environment) *engine.Failure {
	given := r.Job.Play
	subject := r.object
	if subject == nil {
		subject = r.old
	}
	vars := variables.For(r.Job.Watch, withoutManagedFields(subject), variables.Run{
		Event: value.MapOf("cause", strings.ToLower(r.Operation)), Given: given.ExtraVars, Webhook: r.Webhook, Request: r,
	})
	book := r.Job.Answers[r.Webhook]
	if book.IsRole {
		env.Host.WorkDir = workdir.For(env.Host.Scratch, rand.Text())
	}
	env.Host.Ansible = r.Job.Ansible
	// The operator's tags and check mode are for its runs. Here they would let anything pass.
	outcome := r.Job.Engine.Run(ctx, book, engine.Options{
		Host: env.Host, ExtraVars: vars.Extra, WeakVars: vars.Weak, Tags: []string{"all"}, Verbosity: given.Verbosity,
		Observer: env.Observer, Brief: env.Brief, Excuse: env.Excuse,
	})
	if book.IsRole {
		go removeWorkDir(env.Host, outcome.Background)
	}
	switch {
	case len(outcome.Failures) > 0:
		return outcome.Failures[0]
	case outcome.Requeue != nil:
		return &engine.Failure{Message: cmp.Or(outcome.Requeue.Message, "the webhook's playbook asked to be run again later, but the request needs its answer now")}
	}
	return nil
}

// removeWorkDir removes a request's folder, once the jobs that it left, if any, have ended.
func removeWorkDir(host *hosting.Host, jobs <-chan struct{}) {
	if jobs != nil {
		<-jobs
	}
	if err := workdir.Remove(host.WorkDir); err != nil {
		host.Log().Warn("The request's folder was not removed", "error", err)
	}
}

// converting is the cluster of a conversion, less the kind that is being converted.
type converting struct {
	hosting.Cluster
	kind *plugin.Kind
}

func (c converting) Resolve(ctx context.Context, apiVersion, name string) (*plugin.Kind, error) {
	kind, err := c.Cluster.Resolve(ctx, apiVersion, name)
	if err != nil {
		return nil, err
	}
	if kind.Group == c.kind.Group && kind.Kind == c.kind.Kind {
		return nil, errors.New("convert cannot read its own kind, because that read would wait for convert; use ansible_operator_request.object")
	}
	return kind, nil
}
