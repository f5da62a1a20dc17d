package builtin

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/program"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// An archiveEntry is one member of an archive. Zip members get a tar header too.
type archiveEntry struct {
	*tar.Header
	content io.Reader
}

// An archiveFormat is zip, tar, or the compression around a tar.
type archiveFormat string

var archiveMagic = map[string]archiveFormat{
	"PK\x03\x04": "zip", "PK\x05\x06": "zip", "\x1f\x8b": "gzip", "BZh": "bzip2", "\xfd7zXZ\x00": "xz", "\x28\xb5\x2f\xfd": "zstd",
}

func formatOf(path string) archiveFormat {
	head := string(files.At(path).Head(8))
	for magic, format := range archiveMagic {
		if strings.HasPrefix(head, magic) {
			return format
		}
	}
	return "tar"
}

// handler is what Ansible's result calls the format.
func (f archiveFormat) handler() string {
	return cmp.Or(map[archiveFormat]string{"zip": "ZipArchive", "gzip": "TgzArchive"}[f], "TarArchive")
}

// walk calls visit with each entry of the archive at path.
func (f archiveFormat) walk(ctx context.Context, call *plugin.Call, path string, visit func(archiveEntry) error) error {
	if f == "zip" {
		return walkZip(path, visit)
	}
	file, err := files.At(path)()
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var stream io.Reader = file
	switch f {
	case "gzip":
		if stream, err = gzip.NewReader(file); err != nil {
			return err
		}
	case "bzip2":
		stream = bzip2.NewReader(file)
	case "xz", "zstd": // Go's library has neither.
		output, stop := decompress(ctx, call, string(f), file)
		defer stop()
		stream = output
	}
	return walkTar(files.Interruptible(ctx, files.Bounded(stream, limit.ArchiveBytes)), visit)
}

// decompress streams input through a program. stop ends it, and waits for that.
func decompress(ctx context.Context, call *plugin.Call, name string, input io.Reader) (output io.Reader, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		ran, err := program.Run(ctx, hosting.Of(call), program.Command{Argv: []string{name, "-dc"}, Env: call.Environment, Stdin: input, Stdout: writer})
		if err != nil {
			err = fmt.Errorf("this archive needs the program %s: %w", name, err)
		} else if ran.Code != 0 {
			err = fmt.Errorf("%s: %s", name, strings.TrimSpace(ran.Stderr))
		}
		writer.CloseWithError(err)
	})
	return reader, func() {
		cancel()
		_ = reader.Close()
		running.Wait()
	}
}

func walkTar(stream io.Reader, visit func(archiveEntry) error) error {
	archive := tar.NewReader(stream)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// A compression's checksum comes after the last entry.
			_, err := io.Copy(io.Discard, stream)
			return err
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeXGlobalHeader {
			if err := visit(archiveEntry{header, archive}); err != nil {
				return err
			}
		}
	}
}

func walkZip(path string, visit func(archiveEntry) error) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	for _, member := range archive.File {
		if err := visitZipMember(member, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipMember(member *zip.File, visit func(archiveEntry) error) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	var target []byte
	if member.Mode().Type() == fs.ModeSymlink {
		if target, err = io.ReadAll(io.LimitReader(content, unix.PathMax)); err != nil {
			return err
		}
	}
	header, err := tar.FileInfoHeader(member.FileInfo(), string(target))
	if err != nil {
		return err
	}
	header.Name = member.Name
	const madeOnUnix = 3
	if member.CreatorVersion>>8 != madeOnUnix { // It has no permissions of its own.
		header.Mode &^= int64(files.Umask)
		if member.Mode().IsDir() {
			header.Mode |= int64(0o777 &^ files.Umask)
		}
	}
	return visit(archiveEntry{header, content})
}
