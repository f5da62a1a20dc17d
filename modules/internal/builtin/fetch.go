package builtin

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var slurpModule = &plugin.Module{
	Name:      "ansible.builtin.slurp",
	Doc:       "Returns a file's content in base64.",
	Args:      []plugin.Arg{{Name: "src", Aliases: []string{"path"}, Type: plugin.Path, Required: true}},
	CheckMode: true,
	Run:       slurp,
}

func slurp(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	src := call.Args.String("src")
	path := files.Source(call, src)
	switch text, err := files.At(path).Load(ctx); {
	case err == nil:
		return value.MapOf("content", base64.StdEncoding.EncodeToString([]byte(text)), "source", src, "encoding", "base64"), nil
	case errors.Is(err, fs.ErrNotExist), src == "":
		return nil, notSlurped(call, "file not found", src)
	case errors.Is(err, fs.ErrPermission):
		return nil, notSlurped(call, "file is not readable", src)
	case files.IsDir(path):
		return nil, notSlurped(call, "source is a directory and must be a file", src)
	default:
		return nil, fmt.Errorf("unable to slurp file: %w", err)
	}
}

func notSlurped(call *plugin.Call, why, path string) error {
	if isNewer(call) {
		why = strings.ToUpper(why[:1]) + why[1:]
	}
	return errors.New(why + ": " + path)
}

var fetchModule = &plugin.Module{
	Name: "ansible.builtin.fetch",
	Doc:  "Copies a file into a tree named after the host, or with flat, to a path.",
	Args: []plugin.Arg{
		{Name: "src", Type: plugin.Path, Required: true},
		{Name: "dest", Type: plugin.Path, Is: plugin.Output, Required: true},
		{Name: "flat", Type: plugin.Bool, Default: false},
		{Name: "fail_on_missing", Type: plugin.Bool, Default: true},
		{Name: "validate_checksum", Type: plugin.Bool, Default: true},
	},
	Foreground: true,
	Run:        fetch,
}

func fetch(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	src := call.Args.String("src")
	path := files.Source(call, src)
	if !files.Exists(path) || files.IsDir(path) {
		problem := "the remote file does not exist, not transferring, ignored"
		if files.IsDir(path) {
			problem = "remote file is a directory, fetch cannot work on directories"
		}
		return value.MapOf("changed", false, "failed", call.Args.Bool("fail_on_missing"), "file", src, "msg", problem), nil
	}
	content := files.At(path)
	wanted, err := content.Digest(ctx, "sha1")
	if err != nil {
		return nil, err
	}
	return saveFetched(ctx, call, content, wanted)
}

// saveFetched reads content only if the destination lacks the checksum that is wanted.
func saveFetched(ctx context.Context, call *plugin.Call, content files.Content, wanted string) (*value.Map, error) {
	if call.Args.String("dest") == "" {
		return nil, errors.New("src and dest are required")
	}
	dest, err := fetchDestination(call)
	if err != nil {
		return nil, err
	}
	editor, src := files.Edit(call), call.Args.String("src")
	if current, _ := files.At(dest).Digest(ctx, "sha1"); current != wanted {
		if err := editor.MakeDirs(filepath.Dir(dest), files.Attributes{}); err != nil {
			return nil, err
		}
		if err := editor.Save(ctx, dest, content, files.Attributes{}); err != nil {
			return nil, err
		}
	}
	checksum, sha1Err := files.At(dest).Digest(ctx, "sha1")
	md5sum, md5Err := files.At(dest).Digest(ctx, "md5")
	if err = cmp.Or(sha1Err, md5Err); err == nil && checksum != wanted && call.Args.Bool("validate_checksum") {
		err = errors.New("checksum mismatch")
	}
	return editor.Result("md5sum", md5sum, "file", src, "dest", dest, "checksum", checksum, "remote_md5sum", nil, "remote_checksum", wanted), err
}

func fetchDestination(call *plugin.Call) (string, error) {
	src, dest := call.Args.String("src"), files.Abs(call, call.Args.String("dest"))
	switch {
	case !call.Args.Bool("flat"):
		host, err := call.Variable("inventory_hostname")
		// Cleaning them from the root keeps a .. from leaving dest.
		return filepath.Join(dest, filepath.Clean("/"+value.Str(host)), filepath.Clean("/"+src)), err
	case strings.HasSuffix(call.Args.String("dest"), "/"):
		return filepath.Join(dest, filepath.Base(src)), nil
	case files.IsDir(dest):
		return "", errors.New("dest is an existing directory, use a trailing slash if you want to fetch src into that directory")
	}
	return dest, nil
}
