package kubernetes

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// copyToPod streams an archive into the container's tar.
func (t *task) copyToPod(ctx context.Context, c *container) (*value.Map, error) {
	remote := t.Args.String("remote_path")
	intoFolder, err := c.test(ctx, "-d", remote)
	if err != nil {
		return nil, err
	}
	destination := path.Clean(remote)
	report := fmt.Sprintf("Content successfully copied into %s on remote Pod", remote)
	fill := func(archive *tar.Writer, name string) error { return addText(archive, name, t.Args.String("content")) }
	if t.Args.Has("local_path") {
		local, err := t.findLocal(t.Args.String("local_path"))
		if err != nil {
			return nil, err
		}
		// A trailing slash means the folder's contents, as for rsync.
		if intoFolder && !strings.HasSuffix(t.Args.String("local_path"), "/") {
			destination = path.Join(destination, filepath.Base(local))
		}
		report = fmt.Sprintf("%s successfully copied into remote Pod into %s", local, remote)
		fill = func(archive *tar.Writer, name string) error { return addTree(archive, name, local) }
	} else if intoFolder {
		return nil, kubeapi.Failf("When content is specified, remote path should not be an existing directory")
	}
	if !t.CheckMode {
		if err := c.extract(ctx, destination, t.Args.Bool("no_preserve"), fill); err != nil {
			return nil, kubeapi.Failed("copy local file/directory into Pod", err, nil)
		}
	}
	return value.MapOf("changed", true, "result", report), nil
}

func (t *task) findLocal(name string) (string, error) {
	if local := files.Local(t, name); files.Exists(local) {
		return local, nil
	}
	found, err := t.FindFile("files", name)
	if err != nil {
		return "", fmt.Errorf("%s does not exist in local filesystem: %w", name, err)
	}
	return found, nil
}

// extract has the container unpack, at destination, what fill archives under the given name.
func (c *container) extract(ctx context.Context, destination string, dropOwnership bool, fill func(archive *tar.Writer, name string) error) error {
	command := []string{"tar"}
	if dropOwnership {
		command = append(command, "--no-same-permissions", "--no-same-owner")
	}
	command = append(command, "-xmf", "-")
	if path.IsAbs(destination) {
		command = append(command, "-C", "/")
	}
	reader, writer := io.Pipe()
	filled := make(chan error, 1)
	go func() {
		archive := tar.NewWriter(writer)
		err := fill(archive, path.Clean(strings.TrimPrefix(destination, "/")))
		if err == nil {
			err = archive.Close()
		}
		_ = writer.Close()
		filled <- err
	}()
	err := c.mustRun(ctx, reader, io.Discard, command...)
	_ = reader.Close()
	if fillErr := <-filled; fillErr != nil && !errors.Is(fillErr, io.ErrClosedPipe) {
		return fillErr
	}
	return err
}

func addText(archive *tar.Writer, name, text string) error {
	header := &tar.Header{Name: name, Mode: 0o600, Size: int64(len(text)), Uid: os.Getuid(), Gid: os.Getgid()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.WriteString(archive, text)
	return err
}

// addTree adds the file or folder at root, under name. Links stay links.
func addTree(archive *tar.Writer, name, root string) error {
	return filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(root, file)
		if err != nil {
			return err
		}
		return addEntry(archive, path.Join(name, filepath.ToSlash(relative)), file, entry)
	})
}

func addEntry(archive *tar.Writer, name, file string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	var target string
	if info.Mode()&fs.ModeSymlink != 0 {
		if target, err = os.Readlink(file); err != nil {
			return err
		}
	}
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	header.Name = name
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	contents, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = contents.Close() }()
	_, err = io.Copy(archive, contents)
	return err
}
