package python

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Inventory implements hosting.Visitor.
func (b *bridge) Inventory(ctx context.Context, host *hosting.Host, playbookDir string, sources []string) (*value.Map, string, error) {
	if err := host.Permit(plugin.StartProgram, "ansible-inventory for "+strings.Join(sources, ", ")); err != nil {
		return nil, "", err
	}
	scratch, err := os.MkdirTemp("", "ansible-")
	if err != nil {
		return nil, "", fmt.Errorf("the inventory needs a writable folder: %w; mount an emptyDir at /tmp", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	dir, output := playbookDir, filepath.Join(scratch, "listing.json")
	if own := host.Resource; own != nil {
		// Plugins learn of the resource from the folder in which ansible-operator starts them.
		dir = filepath.Join(scratch, own.Kind.Group, own.Kind.Version, own.Kind.Kind, own.Namespace, own.Name, "project")
		if !strings.HasPrefix(dir, scratch+"/") { // a webhook is asked about any name
			dir = scratch
		}
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(scratch, "ansible.cfg"), nil, 0o600)); err != nil {
		return nil, "", err
	}
	argv := []string{"ansible-inventory", "--list", "--export", "--output", output, "--playbook-dir", playbookDir}
	for _, source := range sources {
		argv = append(argv, "--inventory", source)
	}
	// group_vars and host_vars are read on our side, where the vault passwords are.
	env := append(b.finder.environment(scratch), "ANSIBLE_VARS_ENABLED=", "ANSIBLE_DEPRECATION_WARNINGS=false")
	ended, err := program.Run(ctx, host, program.Command{Argv: argv, Dir: dir, Env: env})
	if _, missing := errors.AsType[*program.StartError](err); missing {
		return nil, "", errors.New("an inventory script or plugin needs ansible-core, which is not installed; build on the image's python target and install it, or use add_host")
	} else if err != nil {
		return nil, "", err
	}
	complaints := strings.Join(strings.Fields(ended.Stderr), " ")
	printed, _ := os.ReadFile(output) // missing if it failed
	parsed, _ := codec.ParseJSON(string(printed))
	listing, ok := parsed.(*value.Map)
	if !ok || ended.Code != 0 {
		return nil, "", fmt.Errorf("ansible-inventory failed: %s", complaints)
	}
	if !strings.Contains(complaints, "to parse") { // other warnings lose no host
		complaints = ""
	}
	return listing, complaints, nil
}
