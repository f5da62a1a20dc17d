package builtin

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var tempfileModule = &plugin.Module{
	Name: "ansible.builtin.tempfile",
	Doc:  "Makes a private file or folder with a new name.",
	Args: []plugin.Arg{
		{Name: "state", Type: plugin.String, Default: "file", Choices: []value.Value{"file", "directory"}},
		{Name: "path", Type: plugin.Path, Is: plugin.Output},
		{Name: "prefix", Type: plugin.String, Default: "ansible."},
		{Name: "suffix", Type: plugin.String, Default: ""},
	},
	Run: tempfile,
}

func tempfile(_ context.Context, call *plugin.Call) (*value.Map, error) {
	folder := files.Abs(call, cmp.Or(call.Args.String("path"), hosting.Of(call).Scratch, program.Getenv(call.Environment, "TMPDIR"), call.Host().TempDir()))
	if err := call.Host().Permit(plugin.WriteFile, folder); err != nil {
		return nil, err
	}
	for {
		var random [4]byte
		if _, err := io.ReadFull(call.Host().Random(), random[:]); err != nil {
			return nil, err
		}
		path := filepath.Join(folder, call.Args.String("prefix")+hex.EncodeToString(random[:])+call.Args.String("suffix"))
		if err := createNew(path, call.Args.String("state")); err == nil {
			return files.Describe(value.MapOf("changed", true, "path", path), path), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
}

func createNew(path, state string) error {
	if state == "directory" {
		return os.Mkdir(path, 0o700)
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
