package builtin

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An extraction writes an archive's entries under one folder, and nowhere else.
// It leaves alone what is there already and the same.
type extraction struct {
	*files.Editor
	args    *value.Map
	root    *os.Root
	exclude []string
	strip   int
	flatten bool

	entries, bytes int
	listed         []string
	// folders get their attributes last, because those may forbid writing.
	folders []extractedFolder
}

type extractedFolder struct {
	name   string
	wanted files.Attributes
}

func (x *extraction) add(ctx context.Context, entry archiveEntry) error {
	x.entries++
	x.bytes += int(min(uint64(entry.Size), math.MaxInt/2))
	if err := cmp.Or(context.Cause(ctx), limit.ArchiveEntries.Check(x.entries), limit.ArchiveBytes.Check(x.bytes)); err != nil {
		return err
	}
	if !x.selects(entry.Name) {
		return nil
	}
	name, err := x.localName(entry.Name)
	if err != nil || name == "" {
		return err
	}
	x.listed = append(x.listed, strings.TrimLeft(entry.Name, "/"))
	path := filepath.Join(x.root.Name(), name)
	if entry.Typeflag == tar.TypeDir && x.flatten {
		return nil
	}
	if err := x.MakeDirs(filepath.Dir(path), x.Wanted.WithMode(nil)); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeDir:
		x.folders = append(x.folders, extractedFolder{name, x.attributes(entry)})
		return x.MakeDirs(path, files.Attributes{})
	case tar.TypeReg, tar.TypeGNUSparse:
		return x.addFile(ctx, path, entry)
	case tar.TypeSymlink:
		return x.Symlink(entry.Linkname, path)
	case tar.TypeLink:
		return x.addHardLink(path, entry.Linkname)
	}
	return fmt.Errorf("%s is a device or a pipe, which is not extracted; exclude it", entry.Name)
}

// selects applies include, which names entries or the folders above them, and
// exclude, which may also start at any depth.
func (x *extraction) selects(name string) bool {
	parts := strings.Split(strings.Trim(name, "/"), "/")
	named := func(patterns []string, from int) bool {
		for to := from + 1; to <= len(parts); to++ {
			if part := strings.Join(parts[from:to], "/"); files.MatchAny(patterns, part) || files.MatchAny(patterns, part+"/") {
				return true
			}
		}
		return false
	}
	for from := range parts {
		if len(x.exclude) > 0 && named(x.exclude, from) {
			return false
		}
	}
	return !x.args.Bool("include") || named(x.args.Strings("include"), 0)
}

// localName returns where an entry goes under the root, or "" if nothing is
// left of its name. It refuses a way out, through .. or through a link.
func (x *extraction) localName(archived string) (string, error) {
	parts := strings.FieldsFunc(archived, func(r rune) bool { return r == '/' })
	if slices.Contains(parts, "..") {
		return "", fmt.Errorf("the entry %s leads out of dest", archived)
	}
	if len(parts) <= x.strip {
		return "", nil
	}
	name := filepath.Join(parts[x.strip:]...)
	if x.flatten {
		name = filepath.Base(name)
	}
	return name, x.checkInside(name)
}

func (x *extraction) checkInside(name string) error {
	if _, err := x.root.Stat(filepath.Dir(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the entry %s cannot go under dest: %w", name, err)
	}
	return nil
}

// attributes gives an entry the task's attributes, or else its own permissions.
func (x *extraction) attributes(entry archiveEntry) files.Attributes {
	own := uint32(entry.Mode) & 0o777
	if os.Geteuid() != 0 {
		own &^= files.Umask
	}
	if x.Wanted.Mode == nil {
		return x.Wanted.WithMode(int(own))
	}
	if entry.Typeflag == tar.TypeDir {
		own |= unix.S_IFDIR
	}
	if mode, err := files.Mode(x.Wanted.Mode, own); err == nil {
		return x.Wanted.WithMode(int(mode))
	}
	return x.Wanted // Apply will report the bad mode.
}

func (x *extraction) addFile(ctx context.Context, path string, entry archiveEntry) error {
	wanted, content := x.attributes(entry), entry.content
	wanted.Modified = entry.ModTime
	info, err := os.Lstat(path)
	if err == nil && x.args.Bool("keep_newer") && !info.ModTime().Before(entry.ModTime) {
		return nil
	}
	if err == nil && info.Mode().IsRegular() && info.Size() == entry.Size {
		current, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = current.Close() }()
		if content, err = unlessSame(current, content); err != nil {
			return err
		} else if content == nil {
			return x.Apply(path, wanted)
		}
	}
	return x.Save(ctx, path, files.Stream(content), wanted)
}

// unlessSame returns nil if stream holds what current does, which is as long.
// Otherwise it returns all of stream, taking what it had compared from current.
func unlessSame(current *os.File, stream io.Reader) (io.Reader, error) {
	ours, theirs := make([]byte, 32<<10), make([]byte, 32<<10)
	for offset := int64(0); ; {
		n, err := stream.Read(theirs)
		if m, _ := current.ReadAt(ours[:n], offset); !bytes.Equal(ours[:m], theirs[:n]) && (err == nil || errors.Is(err, io.EOF)) {
			return io.MultiReader(io.NewSectionReader(current, 0, offset), bytes.NewReader(theirs[:n]), stream), nil
		}
		if errors.Is(err, io.EOF) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		offset += int64(n)
	}
}

func (x *extraction) addHardLink(path, archivedTarget string) error {
	name, err := x.localName(archivedTarget)
	if err != nil {
		return err
	}
	return x.HardLink(filepath.Join(x.root.Name(), name), path)
}

func (x *extraction) finish() error {
	for _, pattern := range x.args.Strings("include") {
		covers := func(name string) bool { return files.Match(strings.TrimSuffix(pattern, "/")+"*", name) }
		if !slices.ContainsFunc(x.listed, covers) {
			return fmt.Errorf("%s: not found in the archive", pattern)
		}
	}
	for _, folder := range slices.Backward(x.folders) {
		// A later entry may have turned a link above it elsewhere.
		if err := x.checkInside(folder.name); err != nil {
			return err
		}
		if err := x.Apply(filepath.Join(x.root.Name(), folder.name), folder.wanted); err != nil {
			return err
		}
	}
	return nil
}
