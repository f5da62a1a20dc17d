package preview

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/wire"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A directory knows what a cluster serves.
type directory interface {
	Resolve(ctx context.Context, apiVersion, kind string) (*plugin.Kind, error)
	Groups(ctx context.Context) ([]string, error)
	Kinds(ctx context.Context) ([]*plugin.Kind, error)
}

// A cluster is the run's own, less what a stand-in for the API server cannot do.
type cluster struct {
	*kube.Session
	preview *Preview
	// meanwhile does what others would while the run waits.
	meanwhile func()
}

// Resolve knows each watched kind, with or without its CRD, since an operator does not start until they are all served.
func (c *cluster) Resolve(ctx context.Context, apiVersion, kind string) (*plugin.Kind, error) {
	if slices.ContainsFunc(c.preview.Jobs, func(job reconcile.Job) bool { return job.Kind == kind && job.GroupVersion().String() == apiVersion }) {
		c.preview.Server.Assume(apiVersion, kind)
	}
	return c.preview.Resolve(ctx, apiVersion, kind)
}

func (c *cluster) Groups(ctx context.Context) ([]string, error) { return c.preview.Groups(ctx) }

func (c *cluster) Kinds(ctx context.Context) ([]*plugin.Kind, error) { return c.preview.Kinds(ctx) }

// KindOf lets a cluster in memory learn a kind, and its scope, from the first object of it.
func (c *cluster) KindOf(ctx context.Context, object *value.Map) (*plugin.Kind, error) {
	c.preview.Server.Expect(object)
	c.preview.noteOrigins(object)
	return c.Resolve(ctx, object.String("apiVersion"), object.String("kind"))
}

func (c *cluster) Observe(ctx context.Context, query plugin.Query) {
	c.Session.Observe(ctx, query)
	c.preview.noteObserved(query)
}

func (c *cluster) Get(ctx context.Context, ref plugin.Ref) (*value.Map, error) {
	object, err := c.Session.Get(ctx, ref)
	if err == nil {
		c.preview.noteRead(ctx, ref.Kind, object)
	}
	return object, err
}

func (c *cluster) List(ctx context.Context, query plugin.Query) ([]*value.Map, error) {
	objects, err := c.Session.List(ctx, query)
	c.preview.noteRead(ctx, query.Kind, objects...)
	return objects, err
}

// Wait lets the rest of the cluster come to rest, and looks once. Only where
// workloads really run is there anything more to wait for.
func (c *cluster) Wait(ctx context.Context, query plugin.Query, poll time.Duration, done func([]*value.Map) bool) error {
	p := c.preview
	p.record(query.Kind, "", "list", "watch")
	for {
		c.meanwhile()
		objects, err := c.Session.List(ctx, query)
		switch {
		case err != nil || done(objects):
			return err
		case p.hasNodes:
			if err := wire.Pause(ctx, min(poll, time.Second)); err != nil {
				return err
			}
		case p.Test || p.anyDecided(ctx, query.Kind, objects):
			return hosting.ErrWaitInVain
		default:
			p.passOver("did not wait for %s", p.mask(strings.TrimSuffix(strings.TrimSpace(query.String()), "/")))
			return nil
		}
	}
}

func (c *cluster) Exec(ctx context.Context, pod plugin.Ref, command hosting.Exec) (int, error) {
	if err := c.MayExec(); err != nil {
		return 0, err
	}
	p, target := c.preview, pod.Name+": "+cmp.Or(command.Purpose, strings.Join(command.Command, " "))
	p.record(pod.Kind, "exec", "create", "get")
	if !command.Authored {
		p.ask("") // so the task as a whole needs the answer
	} else if answer := p.answerTo(RunInPod, commandLine(command.Command)); answer != nil {
		if _, err := c.Session.Get(ctx, pod); err != nil {
			return 0, err
		}
		return answer.Code, answer.stream(command)
	}
	if !p.Server.IsLive(pod) {
		return 0, p.withhold(RunInPod, target, "")
	}
	if err := p.permit(RunInPod, target); err != nil {
		return 0, err
	}
	session := p.live.Session(kube.SessionOptions{})
	defer session.Close()
	return session.Exec(ctx, pod, command)
}

func (c *cluster) Log(ctx context.Context, pod plugin.Ref, parameters map[string]string) ([]byte, error) {
	p := c.preview
	p.record(pod.Kind, "log", "get")
	if answer := p.answerTo(ReadLog, pod.Name); answer != nil {
		_, err := c.Session.Get(ctx, pod)
		return []byte(answer.Stdout), err
	}
	if !p.Server.IsLive(pod) || p.Test && !p.hasNodes {
		return nil, p.withhold(ReadLog, pod.Name, "")
	}
	session := p.live.Session(kube.SessionOptions{})
	defer session.Close()
	return session.Log(ctx, pod, parameters)
}

func (c *cluster) Dial(ctx context.Context, connection hosting.Connection) (hosting.Cluster, error) {
	if connection.Kubeconfig == c.preview.programKubeconfig() {
		connection.Kubeconfig = ""
	}
	if c.IsOwnCluster(connection) {
		return c, nil
	}
	if err := c.preview.permit(useCluster, cmp.Or(connection.Host, connection.Context, connection.Kubeconfig, "its connection arguments")); err != nil {
		return nil, err
	}
	return c.Session.Dial(ctx, connection)
}
