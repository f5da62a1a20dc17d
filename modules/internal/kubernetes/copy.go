package kubernetes

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func copyModule() *plugin.Module {
	return define("k8s_cp", plugin.Module{
		Doc: "Copies a file, a folder or text to a Pod, or a file or a folder from one.",
		Args: kubeapi.Args(podArgs, []plugin.Arg{
			{Name: "state", Type: plugin.String, Default: "to_pod", Choices: []value.Value{"to_pod", "from_pod"}},
			{Name: "remote_path", Type: plugin.Path, Required: true},
			{Name: "local_path", Type: plugin.Path, Is: plugin.Output},
			{Name: "content", Type: plugin.String},
			{Name: "no_preserve", Type: plugin.Bool},
		}),
		Rules: plugin.Rules{
			Exclusive:  [][]string{{"local_path", "content"}},
			OneOf:      [][]string{{"local_path", "content"}},
			RequiredIf: []plugin.RequiredIf{{Name: "state", Is: "from_pod", Requires: []string{"local_path"}}},
		},
		Rights: execRights,
	}, (*task).copyFiles)
}

func (t *task) copyFiles(ctx context.Context) (*value.Map, error) {
	c, err := t.container(ctx)
	if err != nil {
		return nil, err
	}
	pod, err := t.cluster.Get(ctx, c.pod)
	if err != nil {
		return kubeapi.Details(err).Without("body"), kubeapi.Failed("retrieve requested object", err, nil)
	}
	statuses := slices.Concat(mapsAt(pod, "status", "initContainerStatuses"), mapsAt(pod, "status", "containerStatuses"))
	i := slices.IndexFunc(statuses, func(status *value.Map) bool { return status.String("name") == c.name })
	switch {
	case c.name == "" && len(statuses) > 1:
		return nil, kubeapi.Failf("Pod contains more than 1 container, option 'container' should be set")
	case c.name != "" && i < 0:
		return nil, kubeapi.Failf("Pod has no container %s", c.name)
	case c.name != "" && !statuses[i].Bool("started"):
		return nil, kubeapi.Failf("Pod container %s is not started", c.name)
	case t.Args.String("state") == "from_pod":
		return t.copyFromPod(ctx, c)
	}
	return t.copyToPod(ctx, c)
}

// test asks the container's test command about path.
func (c *container) test(ctx context.Context, flag, path string) (bool, error) {
	code, _, err := c.run(ctx, nil, io.Discard, "test", flag, path)
	return code == 0, err
}

// mustRun is run for a command whose failure is an error.
func (c *container) mustRun(ctx context.Context, stdin io.Reader, stdout io.Writer, command ...string) error {
	code, stderr, err := c.run(ctx, stdin, stdout, command...)
	if err == nil && code != 0 {
		return fmt.Errorf("%s ended with code %d in %s: %s", command[0], code, c.pod, strings.TrimSpace(stderr))
	}
	return err
}
