package files

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// Content opens bytes for reading.
type Content func() (io.ReadCloser, error)

// Text returns text as Content.
func Text(text string) Content {
	return func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
}

// Stream returns r as Content that can be read only once.
func Stream(r io.Reader) Content {
	opened := false
	return func() (io.ReadCloser, error) {
		if opened {
			return nil, errors.New("the content cannot be read a second time")
		}
		opened = true
		return io.NopCloser(r), nil
	}
}

// At returns the content of the file at path. A device or a pipe, which may
// never end, is refused.
func At(path string) Content {
	return func() (io.ReadCloser, error) {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && path != os.DevNull {
			return nil, fmt.Errorf("%s is not a regular file", path)
		}
		return os.Open(path)
	}
}

// CopyTo writes the content to w, until ctx ends.
func (c Content) CopyTo(ctx context.Context, w io.Writer) error {
	r, err := c()
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	_, err = io.Copy(w, Interruptible(ctx, r))
	return err
}

// Read returns the whole content, which must fit in one value.
func (c Content) Read() (string, error) { return c.Load(context.Background()) }

// Load is Read for content that the run of ctx goes on holding. It waits for the memory.
func (c Content) Load(ctx context.Context) (string, error) {
	r, err := c()
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	data, err := limit.ReadAll(ctx, r, limit.RenderedBytes)
	return string(data), err
}

// Head returns the first n bytes, or as many as can be read.
func (c Content) Head(n int) []byte {
	r, err := c()
	if err != nil {
		return nil
	}
	defer func() { _ = r.Close() }()
	head, _ := io.ReadAll(io.LimitReader(r, int64(n)))
	return head
}

var digests = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	"sha3_224": asHash(sha3.New224), "sha3_256": asHash(sha3.New256), "sha3_384": asHash(sha3.New384), "sha3_512": asHash(sha3.New512),
}

func asHash(newHash func() *sha3.SHA3) func() hash.Hash {
	return func() hash.Hash { return newHash() }
}

// Digest returns the content's checksum in hexadecimal.
func (c Content) Digest(ctx context.Context, algorithm string) (string, error) {
	newHash, ok := digests[algorithm]
	if !ok {
		return "", fmt.Errorf("no checksum algorithm named '%s': use one of %s", algorithm, strings.Join(slices.Sorted(maps.Keys(digests)), ", "))
	}
	sum := newHash()
	if err := c.CopyTo(ctx, sum); err != nil {
		return "", err
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// Interruptible returns a reader that fails once ctx has ended.
func Interruptible(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if err := context.Cause(ctx); err != nil {
			return 0, err
		}
		return r.Read(p)
	})
}

// Bounded returns a reader that fails once r has given more than bound allows.
func Bounded(r io.Reader, bound *limit.Limit) io.Reader {
	total := 0
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		total += n
		return n, cmp.Or(bound.Check(total), err)
	})
}
