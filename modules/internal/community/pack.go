package community

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dsnet/compress/bzip2"
	"github.com/ulikunitz/xz"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
)

// A member is a file on disk, and its name in an archive.
type member struct {
	path, name string
	info       fs.FileInfo
}

// packed returns an archive of members or, if bare, the one member compressed. The same members give the same bytes.
func packed(ctx context.Context, format string, bare bool, members []member) files.Content {
	return func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(pack(ctx, writer, format, bare, members)) }()
		return reader, nil
	}
}

func pack(ctx context.Context, w io.Writer, format string, bare bool, members []member) (err error) {
	var compressed io.WriteCloser
	switch format {
	case "zip":
		return writeZip(ctx, w, members)
	case "tar":
		return writeTar(ctx, w, members)
	case "gz":
		compressed = gzip.NewWriter(w)
	case "bz2":
		compressed, err = bzip2.NewWriter(w, nil)
	case "xz":
		compressed, err = xz.WriterConfig{DictCap: 1 << 20}.NewWriter(w) // the default takes 100 MiB
	}
	switch {
	case err != nil:
		return err
	case bare && len(members) == 1:
		err = files.At(members[0].path).CopyTo(ctx, compressed)
	default:
		err = writeTar(ctx, compressed, members)
	}
	return cmp.Or(err, compressed.Close())
}

func writeTar(ctx context.Context, w io.Writer, members []member) error {
	archive := tar.NewWriter(w)
	for _, m := range members {
		target, _ := os.Readlink(m.path) // only a link has one
		header, err := tar.FileInfoHeader(m.info, target)
		if err != nil {
			return fmt.Errorf("%s: %w", m.path, err)
		}
		header.Name = m.entryName()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if err := m.copyTo(ctx, archive); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeZip(ctx context.Context, w io.Writer, members []member) error {
	archive := zip.NewWriter(w)
	for _, m := range members {
		header, err := zip.FileInfoHeader(m.info)
		if err != nil {
			return fmt.Errorf("%s: %w", m.path, err)
		}
		header.Name, header.Method = m.entryName(), zip.Deflate
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return err
		}
		if err := m.copyTo(ctx, entry); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (m member) entryName() string {
	if m.info.IsDir() {
		return m.name + "/"
	}
	return m.name
}

func (m member) copyTo(ctx context.Context, w io.Writer) error {
	if !m.info.Mode().IsRegular() {
		return nil
	}
	return files.At(m.path).CopyTo(ctx, w)
}
