package builtin

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// copyArgs returns the arguments that copy and template share, and more.
func copyArgs(more ...plugin.Arg) []plugin.Arg {
	return files.Args(append(more,
		plugin.Arg{Name: "dest", Type: plugin.Path, Is: plugin.Output, Required: true},
		plugin.Arg{Name: "backup", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "force", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "follow", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "validate", Type: plugin.String},
		plugin.Arg{Name: "directory_mode"},
		plugin.Arg{Name: "remote_src", Type: plugin.Bool, Default: false},
	)...)
}

var copyModule = &plugin.Module{
	Name: "ansible.builtin.copy",
	Doc:  "Writes a file from text, or copies a file or a folder.",
	Args: copyArgs(
		plugin.Arg{Name: "src", Type: plugin.Path, Is: plugin.File},
		plugin.Arg{Name: "content"},
		plugin.Arg{Name: "checksum", Type: plugin.String},
		plugin.Arg{Name: "decrypt", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "local_follow", Type: plugin.Bool},
	),
	CheckMode:  true,
	Foreground: true,
	Run:        runCopy,
}

// A copier puts files in place for copy and template.
type copier struct {
	*files.Editor
	call *plugin.Call
	// text is the content with its taint, unless it is a file's.
	text value.Value
	// copied gets the results of the first two files of a folder.
	copied *[]*value.Map
}

func runCopy(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	c := copier{Editor: files.Edit(call), call: call}
	content, dest := call.Args.Dig("content"), call.Args.String("dest")
	switch {
	case dest == "":
		return nil, errors.New("dest is required")
	case content == nil && !call.Args.Bool("src"):
		return nil, errors.New("src (or content) is required")
	case content != nil && call.Args.Bool("src"):
		return nil, errors.New("src and content are mutually exclusive")
	case content != nil && c.isFolder(dest):
		return nil, errors.New("can not use content with a dir as dest")
	case content != nil:
		text, err := asFileText(content)
		if err != nil {
			return nil, err
		}
		c.text = taint.Derive(text, content)
		if _, isText := value.AsString(content); isText {
			c.text = content
		}
		return c.put(ctx, files.Text(text), "", dest)
	}
	src, err := sourcePath(call)
	if err != nil {
		return nil, err
	}
	if !files.IsDir(src) {
		return c.copyFile(ctx, src, dest)
	}
	root := files.Abs(call, dest)
	if !strings.HasSuffix(call.Args.String("src"), "/") {
		root = filepath.Join(root, filepath.Base(src))
	}
	if !call.Args.Bool("remote_src") {
		var copied []*value.Map
		c.copied = &copied
		if err = c.copyTree(ctx, src, root, nil); len(copied) == 1 && err == nil { // Ansible then describes that file
			return copied[0].With(c.Changed, "changed"), nil
		}
		return c.Result("dest", strings.TrimSuffix(dest, "/")+"/", "src", src), err
	}
	// With remote_src, the mode is the folder's own, and what is in it keeps the source's.
	top, shown := c.Wanted, files.Abs(call, dest)
	if files.IsDir(shown) || strings.HasSuffix(dest, "/") {
		shown = root
	}
	if c.Wanted.Mode = "preserve"; value.Equal(top.Mode, "preserve") {
		top = c.attributesFor(src, root)
	}
	if err = c.copyTree(ctx, src, root, nil); err == nil {
		err = c.Apply(root, top)
	}
	return files.Describe(c.Result("dest", shown, "src", src, "md5sum", nil, "checksum", nil), shown), err
}

// asFileText prints a list or a mapping as JSON, and anything else as text.
func asFileText(content value.Value) (string, error) {
	switch content := content.(type) {
	case *value.List, *value.Map:
		return codec.DumpJSON(content, codec.JSONStyle{})
	case value.Bytes:
		return string(content), nil
	}
	return value.Str(content), nil
}

func (c copier) isFolder(dest string) bool {
	path := files.Abs(c.call, dest)
	return strings.HasSuffix(dest, "/") || files.State(path) == "directory" || c.call.Args.Bool("follow") && files.IsDir(path)
}

func (c copier) folderAttributes() files.Attributes {
	return c.Wanted.WithMode(c.call.Args.Dig("directory_mode"))
}

func (c copier) copyFile(ctx context.Context, src, dest string) (*value.Map, error) {
	content, err := decrypted(c.call, src)
	if err != nil {
		return nil, err
	}
	return c.put(ctx, content, src, dest)
}

// copyTree copies the folder src to dest. above holds the folders that led to
// it, so that a link back to one of them is copied as a link.
func (c copier) copyTree(ctx context.Context, src, dest string, above []string) error {
	if err := c.MakeDirs(dest, c.folderAttributes()); err != nil {
		return err
	}
	entries, err := os.ReadDir(src)
	if err != nil {
		return err
	}
	follow := c.call.Args.Bool("local_follow") || !c.call.Args.Has("local_follow") && !c.call.Args.Bool("remote_src")
	above = append(above, files.Real(src), files.Real(dest))
	for _, entry := range entries {
		from, to := filepath.Join(src, entry.Name()), filepath.Join(dest, entry.Name())
		circular := slices.Contains(above, files.Real(from))
		switch {
		case entry.Type() == fs.ModeSymlink && (!follow || circular || !files.Exists(from)):
			err = c.copyLink(from, to)
		case circular: // dest is inside src.
		case files.IsDir(from):
			err = c.copyTree(ctx, from, to, above)
		default:
			var result *value.Map
			if result, err = c.copyFile(ctx, from, to); c.copied != nil && len(*c.copied) < 2 {
				*c.copied = append(*c.copied, result)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c copier) copyLink(src, dest string) error {
	target, err := os.Readlink(src)
	if err != nil {
		return err
	}
	return c.Symlink(target, dest)
}

// put gives dest the content, which came from the file src unless that is "".
func (c copier) put(ctx context.Context, content files.Content, src, dest string) (*value.Map, error) {
	args := c.call.Args
	if strings.HasSuffix(dest, "/") {
		if err := c.MakeDirs(files.Abs(c.call, dest), c.folderAttributes()); err != nil {
			return nil, err
		}
	}
	if src != "" && (c.isFolder(dest) || files.IsDir(files.Abs(c.call, dest))) {
		dest = strings.TrimSuffix(dest, "/") + "/" + filepath.Base(src)
	}
	path := files.Abs(c.call, dest)
	if args.Bool("follow") && files.State(path) == "link" && files.Exists(path) {
		path = files.Real(path)
		dest = path
	}
	if !args.Bool("force") && files.State(path) != "absent" {
		result := c.Result("dest", dest, "src", cmp.Or(src, dest))
		if args.Bool("remote_src") {
			files.Describe(result, path).Set("msg", "file already exists")
		}
		return result, nil
	}
	checksum, err := content.Digest(ctx, "sha1")
	if err != nil {
		return nil, err
	}
	if expected := args.String("checksum"); expected != "" && expected != checksum {
		return value.MapOf("checksum", checksum, "expected_checksum", expected), failf("Copied file does not match the expected checksum. Transfer failed.")
	}
	wanted := c.attributesFor(src, path)
	if current, _ := files.At(path).Digest(ctx, "sha1"); current == checksum && files.State(path) != "link" {
		c.noteWrite(path, content, src)
		err := c.Apply(path, wanted)
		var diff value.Value = value.MapOf("before", c.Before.With(dest, "path"), "after", c.After.With(dest, "path"))
		if isNewer(c.call) && !c.call.Diff {
			diff = value.NewList()
		}
		return files.Describe(c.withRemoteSums(ctx, c.Result("diff", diff, "path", dest, "checksum", checksum, "dest", dest), content), path), err
	}
	diff := value.NewList()
	if c.call.Diff {
		before, _ := files.At(path).Read() // A file that is not there is empty.
		after, _ := content.Read()
		diff.Append(textDiff(dest, before, after).With(cmp.Or(src, dest), "after_header"))
	}
	err = c.Save(ctx, path, content, wanted)
	if invalid, ok := errors.AsType[*files.Invalid](err); ok {
		return value.MapOf("exit_status", invalid.Code, "stdout", invalid.Stdout, "stderr", invalid.Stderr, "checksum", checksum), errors.New("failed to validate")
	}
	if err != nil {
		return c.Result("diff", diff, "checksum", checksum), err
	}
	if c.call.CheckMode && args.Bool("remote_src") {
		return c.withRemoteSums(ctx, c.Result("diff", diff, "dest", dest, "src", src, "checksum", checksum), content), nil
	} else if c.call.CheckMode {
		return c.Result("diff", diff), nil
	}
	c.noteWrite(path, content, src)
	md5sum, err := content.Digest(ctx, "md5")
	return files.Describe(c.Result("diff", diff, "dest", dest, "src", cmp.Or(src, dest), "md5sum", md5sum, "checksum", checksum), path), err
}

// withRemoteSums adds the md5sum, which with remote_src is given even if nothing is written.
func (c copier) withRemoteSums(ctx context.Context, result *value.Map, content files.Content) *value.Map {
	if c.call.Args.Bool("remote_src") {
		md5sum, _ := content.Digest(ctx, "md5") // it has been read before
		result.Set("md5sum", md5sum)
	}
	return result
}

// noteWrite passes the content's taint on to the file at path.
func (c copier) noteWrite(path string, content files.Content, src string) {
	const largestSource = 1 << 20 // what is larger is hardly a template, and need not be held in memory
	text := c.text
	if info, err := os.Stat(src); text == nil && err == nil && info.Size() <= largestSource {
		if read, err := content.Read(); err == nil {
			text = hosting.ScopeOf(c.call).Attribute(src, read)
		}
	}
	c.call.NoteWrite(path, text)
}

// attributesFor takes the mode from src for mode: preserve, and for a remote_src
// that is written anew without a mode.
func (c copier) attributesFor(src, path string) files.Attributes {
	inherits := c.Wanted.Mode == nil && src != "" && c.call.Args.Bool("remote_src") && !files.Exists(path)
	if !inherits && !value.Equal(c.Wanted.Mode, "preserve") {
		return c.Wanted
	}
	status, err := files.Stat(src, true)
	if err != nil {
		return c.Wanted.WithMode(0o600) // Content has no file of its own.
	}
	return c.Wanted.WithMode(int(status.Mode & files.Permissions))
}

// textDiff is one entry of a result's diff.
func textDiff(header, before, after string) *value.Map {
	return value.MapOf("before", before, "after", after, "before_header", header, "after_header", header)
}
