package builtin

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var statModule = &plugin.Module{
	Name: "ansible.builtin.stat",
	Doc:  "Describes a file.",
	Args: []plugin.Arg{
		{Name: "path", Aliases: []string{"dest", "name"}, Type: plugin.Path, Required: true},
		{Name: "follow", Type: plugin.Bool, Default: false},
		{Name: "get_checksum", Type: plugin.Bool, Default: true},
		{Name: "get_mime", Aliases: []string{"mime", "mime_type", "mime-type"}, Type: plugin.Bool, Default: true},
		{Name: "get_attributes", Aliases: []string{"attr", "attributes"}, Type: plugin.Bool, Default: true},
		{Name: "checksum_algorithm", Aliases: []string{"checksum", "checksum_algo"}, Type: plugin.String, Default: "sha1", Choices: checksumAlgorithms},
		{Name: "get_selinux_context", Type: plugin.Bool},
	},
	CheckMode: true,
	Run:       stat,
}

var checksumAlgorithms = []value.Value{"md5", "sha1", "sha224", "sha256", "sha384", "sha512"}

func stat(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	if err := requireNewer(call, "get_selinux_context"); err != nil {
		return nil, err
	}
	args := call.Args
	path := files.Source(call, args.String("path"))
	status, err := files.Stat(path, args.Bool("follow"))
	if errors.Is(err, fs.ErrNotExist) || !args.Bool("path") {
		return value.MapOf("changed", false, "stat", value.MapOf("exists", false)), nil
	} else if err != nil {
		return nil, err
	}
	facts := value.MapOf("exists", true)
	facts.Update(statusFacts(args.String("path"), status))
	readable := unix.Access(path, unix.R_OK) == nil
	facts.Update(value.MapOf(
		"blocks", int(status.Blocks), "block_size", int(status.Blksize), "device_type", int(status.Rdev),
		"readable", readable, "writeable", unix.Access(path, unix.W_OK) == nil, "executable", unix.Access(path, unix.X_OK) == nil,
	))
	if target, err := os.Readlink(path); err == nil && status.Is(unix.S_IFLNK) {
		facts.Update(value.MapOf("lnk_source", files.Real(path), "lnk_target", target))
	}
	for _, name := range []string{"pw_name", "gr_name"} {
		if !facts.Bool(name) {
			facts.Delete(name)
		}
	}
	if status.Is(unix.S_IFREG) && readable && args.Bool("get_checksum") {
		checksum, err := files.At(path).Digest(ctx, args.String("checksum_algorithm"))
		if err != nil {
			return nil, err
		}
		facts.Set("checksum", checksum)
	}
	if args.Bool("get_mime") {
		mediaType, charset := guessType(path, status)
		facts.Update(value.MapOf("mimetype", mediaType, "charset", charset))
	}
	if args.Bool("get_attributes") { // As from Ansible on a machine without lsattr.
		facts.Update(value.MapOf("version", nil, "attributes", value.NewList(), "attr_flags", ""))
	}
	if args.Bool("get_selinux_context") {
		facts.Set("selinux_context", selinuxContext(path))
	}
	return value.MapOf("changed", false, "stat", facts), nil
}

// selinuxContext returns a file's user, role, type and range, or as from Ansible without SELinux, three Nones.
func selinuxContext(path string) *value.List {
	label := make([]byte, 1024)
	size, err := unix.Lgetxattr(path, "security.selinux", label)
	if err != nil {
		return value.NewList(nil, nil, nil)
	}
	return value.Strings(strings.SplitN(strings.TrimRight(string(label[:size]), "\x00"), ":", 4))
}

// statusFacts returns what stat and find both tell of a file.
func statusFacts(path string, s *files.Status) *value.Map {
	facts := value.MapOf(
		"path", path, "mode", files.Octal(s.Mode),
		"isdir", s.Is(unix.S_IFDIR), "ischr", s.Is(unix.S_IFCHR), "isblk", s.Is(unix.S_IFBLK), "isreg", s.Is(unix.S_IFREG),
		"isfifo", s.Is(unix.S_IFIFO), "islnk", s.Is(unix.S_IFLNK), "issock", s.Is(unix.S_IFSOCK),
		"uid", int(s.Uid), "gid", int(s.Gid), "size", int(s.Size), "inode", int(s.Ino), "dev", int(s.Dev), "nlink", int(s.Nlink),
		"atime", files.Seconds(s.Atim), "mtime", files.Seconds(s.Mtim), "ctime", files.Seconds(s.Ctim),
		"gr_name", s.Group(), "pw_name", s.Owner(),
	)
	for i, class := range []string{"usr", "grp", "oth"} {
		triple := s.Mode >> (6 - 3*i)
		facts.Update(value.MapOf("w"+class, triple&2 != 0, "r"+class, triple&4 != 0, "x"+class, triple&1 != 0))
	}
	facts.Update(value.MapOf("isuid", s.Mode&unix.S_ISUID != 0, "isgid", s.Mode&unix.S_ISGID != 0))
	return facts
}

// guessType stands in for file(1), in its words, without starting a program.
func guessType(path string, status *files.Status) (mediaType, charset string) {
	const binary = "binary"
	switch {
	case status.Is(unix.S_IFDIR):
		return "inode/directory", binary
	case status.Is(unix.S_IFLNK):
		return "inode/symlink", binary
	case status.Is(unix.S_IFREG) && status.Size == 0:
		return "inode/x-empty", binary
	}
	head := files.At(path).Head(512)
	if len(head) == 0 {
		return "unknown", "unknown"
	}
	mediaType, charset, isText := strings.Cut(http.DetectContentType(head), "; charset=")
	switch {
	case !isText:
		return strings.Replace(mediaType, "x-gzip", "gzip", 1), binary
	case slices.Max(head) < utf8.RuneSelf:
		return mediaType, "us-ascii"
	}
	return mediaType, charset
}
