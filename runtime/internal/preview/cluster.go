package preview

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A cluster is the run's own, less what a stand-in for the API server cannot do.
type cluster struct {
	*kube.Session
	preview *Preview
}

func (c *cluster) Resolve(ctx context.Context, apiVersion, kind string) (*plugin.Kind, error) {
	return c.preview.Server.Resolve(ctx, apiVersion, kind)
}

func (c *cluster) Groups(ctx context.Context) ([]string, error) {
	return c.preview.Server.Groups(ctx)
}

func (c *cluster) Kinds(ctx context.Context) ([]*plugin.Kind, error) {
	return c.preview.Server.Kinds(ctx)
}

// KindOf lets a cluster in memory learn a kind, and its scope, from the first object of it.
func (c *cluster) KindOf(ctx context.Context, object *value.Map) (*plugin.Kind, error) {
	c.preview.Server.Expect(object)
	c.preview.noteOrigins(object)
	return c.Resolve(ctx, object.String("apiVersion"), object.String("kind"))
}

// Wait lets the run's workloads become ready, and looks once.
func (c *cluster) Wait(ctx context.Context, query plugin.Query, _ time.Duration, done func([]*value.Map) bool) error {
	c.preview.Server.Settle(ctx)
	c.preview.record(query.Kind, "", "list", "watch")
	objects, err := c.List(ctx, query)
	if err == nil && !done(objects) {
		c.preview.passOver("did not wait for %s", c.preview.mask(strings.TrimSuffix(strings.TrimSpace(query.String()), "/")))
	}
	return err
}

func (c *cluster) Exec(ctx context.Context, pod plugin.Ref, command hosting.Exec) (int, error) {
	if err := c.MayExec(); err != nil {
		return 0, err
	}
	p, target := c.preview, pod.Name+": "+cmp.Or(command.Purpose, strings.Join(command.Command, " "))
	p.record(pod.Kind, "exec", "create", "get")
	if !p.Server.IsLive(pod) {
		return 0, p.withhold(runInPod, target, "")
	}
	if err := p.permit(runInPod, target); err != nil {
		return 0, err
	}
	session := p.live.Session(kube.SessionOptions{})
	defer session.Close()
	return session.Exec(ctx, pod, command)
}

func (c *cluster) Log(ctx context.Context, pod plugin.Ref, parameters map[string]string) ([]byte, error) {
	p := c.preview
	p.record(pod.Kind, "log", "get")
	if !p.Server.IsLive(pod) {
		return nil, p.withhold(readLog, pod.Name, "")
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
