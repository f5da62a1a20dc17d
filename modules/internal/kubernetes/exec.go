package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/modules/internal/shell"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var podArgs = []plugin.Arg{
	{Name: "namespace", Type: plugin.String, Required: true},
	{Name: "pod", Type: plugin.String, Required: true},
	{Name: "container", Type: plugin.String},
}

func execModule() *plugin.Module {
	return define("k8s_exec", plugin.Module{
		Doc:    "Runs a command in a Pod.",
		Args:   kubeapi.Args(podArgs, []plugin.Arg{{Name: "command", Type: plugin.String, Required: true}}),
		Rights: execRights,
	}, (*task).exec)
}

func (t *task) exec(ctx context.Context) (*value.Map, error) {
	command, err := shell.Split(t.Args.String("command"))
	if err != nil {
		return nil, fmt.Errorf("command: %w", err)
	}
	if len(command) == 0 {
		return nil, errors.New("command: no command given")
	}
	c, err := t.container(ctx)
	if err != nil {
		return nil, err
	}
	c.authored = true
	if c.name == "" {
		// The right to exec is enough: without the Pod, the API server chooses.
		if pod, err := t.cluster.Get(ctx, c.pod); err == nil {
			c.name = first(mapsAt(pod, "spec", "containers")).String("name")
		}
	}
	stdout := &output{ctx: ctx}
	code, stderr, err := c.run(ctx, nil, stdout, command...)
	if err != nil {
		return nil, err
	}
	result := value.MapOf(
		"changed", true,
		"stdout", stdout.String(),
		"stderr", stderr,
		"rc", code,
		"return_code", code,
	)
	if code != 0 {
		return result, fmt.Errorf("non-zero return code %d from %s", code, c.pod)
	}
	return result, nil
}

// A container is where commands run.
type container struct {
	cluster hosting.Cluster
	pod     plugin.Ref
	name    string
	// authored is hosting.Exec.Authored.
	authored bool
}

func (t *task) container(ctx context.Context) (*container, error) {
	kind, err := kubeapi.Resolve(ctx, t.cluster, "v1", "Pod")
	pod := plugin.Ref{Kind: kind, Namespace: t.Args.String("namespace"), Name: t.Args.String("pod")}
	return &container{cluster: t.cluster, pod: pod, name: t.Args.String("container")}, err
}

// run runs a command to its end. stdin may be nil. If stdout refuses what it is
// given, the command is abandoned and that error returned.
func (c *container) run(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) (code int, stderr string, err error) {
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	complaints := &output{ctx: ctx}
	code, err = c.cluster.Exec(ctx, c.pod, hosting.Exec{
		Container: c.name,
		Command:   command,
		Authored:  c.authored,
		Stdin:     stdin,
		Stdout:    abandoning{stdout, abandon},
		Stderr:    abandoning{complaints, abandon},
	})
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		// The streams may still be running, so their buffers are left alone.
		return 0, "", &kubeapi.Failure{Cause: err, Message: fmt.Sprintf("Failed to execute on pod %s due to : %v", c.pod.Name, err)}
	}
	return code, complaints.String(), nil
}

// abandoning reports a writer's error, which a stream would only log.
type abandoning struct {
	to      io.Writer
	abandon context.CancelCauseFunc
}

func (a abandoning) Write(p []byte) (int, error) {
	n, err := a.to.Write(p)
	if err != nil {
		a.abandon(err)
	}
	return n, err
}

// output collects a command's text, up to limit.ProgramOutput.
type output struct {
	ctx    context.Context
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	const copies = 3
	if err := cmp.Or(limit.ProgramOutput.Check(o.buffer.Len()+len(p)), limit.ShareOf(o.ctx).Take(o.ctx, copies*len(p))); err != nil {
		return 0, err
	}
	return o.buffer.Write(p)
}

func (o *output) String() string { return strings.ToValidUTF8(o.buffer.String(), "\uFFFD") }
