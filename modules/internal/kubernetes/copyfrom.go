package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// copyFromPod reads each file with cat, so the container needs no tar.
func (t *task) copyFromPod(ctx context.Context, c *container) (*value.Map, error) {
	remote, local := t.Args.String("remote_path"), t.Args.String("local_path")
	if hosting.Of(t).WorkDir != "" {
		local = files.Abs(t, local)
	}
	if exists, err := c.test(ctx, "-e", remote); err != nil {
		return nil, err
	} else if !exists {
		return nil, fmt.Errorf("%s does not exist in remote pod filesystem", remote)
	}
	destinations, err := c.planDownload(ctx, remote, local)
	if err != nil {
		return nil, kubeapi.Failed("copy file from Pod", err, nil)
	}
	if len(destinations) == 0 {
		t.warn(fmt.Sprintf("nothing was copied: %s has no files in %s", c.pod, remote))
		return value.MapOf("changed", false), nil
	}
	if !t.CheckMode {
		if err := t.Host().Permit(plugin.WriteFile, local); err != nil {
			return nil, err
		}
		total := &meter{}
		for file, destination := range destinations {
			if err := c.download(ctx, file, destination, total); err != nil {
				return nil, kubeapi.Failed("copy file from Pod", err, nil)
			}
		}
	}
	return value.MapOf("changed", true, "result", fmt.Sprintf("%s successfully copied locally into %s", remote, local)), nil
}

// planDownload maps each file at or under remote to its local path.
func (c *container) planDownload(ctx context.Context, remote, local string) (map[string]string, error) {
	if isFolder, err := c.test(ctx, "-d", remote); err != nil || !isFolder {
		return map[string]string{remote: local}, err
	}
	listed, err := c.listFiles(ctx, remote)
	if err != nil {
		return nil, err
	}
	// Into a folder that exists goes the folder itself, unless it ends in a slash.
	if info, err := os.Stat(local); err == nil && info.IsDir() && !strings.HasSuffix(remote, "/") {
		local = filepath.Join(local, path.Base(path.Join("/", remote)))
	}
	destinations := make(map[string]string, len(listed))
	for _, file := range listed {
		// The container's answer must not choose where the operator writes.
		relative, err := filepath.Rel(remote, file)
		if err != nil || !filepath.IsLocal(relative) {
			return nil, fmt.Errorf("the container listed %q, which is not in %s", file, remote)
		}
		destinations[file] = filepath.Join(local, relative)
	}
	return destinations, nil
}

// findScript lists the regular files under $1, for a container that has no find.
const findScript = `list() {
	for f in "$1"/* "$1"/.[!.]* "$1"/..?*; do
		if [ -L "$f" ]; then :; elif [ -d "$f" ]; then list "$f"; elif [ -f "$f" ]; then printf '%s\n' "$f"; fi
	done
}
list "$1"`

func (c *container) listFiles(ctx context.Context, folder string) ([]string, error) {
	listing := &output{ctx: ctx}
	if err := c.mustRun(ctx, nil, listing, "find", folder, "-type", "f"); err != nil {
		listing = &output{ctx: ctx}
		if scriptErr := c.mustRun(ctx, nil, listing, "/bin/sh", "-c", findScript, "sh", folder); scriptErr != nil {
			return nil, errors.Join(err, scriptErr)
		}
	}
	files := strings.FieldsFunc(listing.String(), func(r rune) bool { return r == '\n' })
	return files, limit.ArchiveEntries.Check(len(files))
}

func (c *container) download(ctx context.Context, remote, local string, total *meter) error {
	if err := os.MkdirAll(filepath.Dir(local), 0o777); err != nil {
		return err
	}
	file, err := os.Create(local)
	if err != nil {
		return err
	}
	return errors.Join(c.mustRun(ctx, nil, io.MultiWriter(total, file), "cat", remote), file.Close())
}

// A meter holds one copy to limit.ArchiveBytes.
type meter struct{ bytes int }

func (m *meter) Write(p []byte) (int, error) {
	m.bytes += len(p)
	return len(p), limit.ArchiveBytes.Check(m.bytes)
}
