package builtin_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

func regular(name string) *tar.Header { return &tar.Header{Name: name, Mode: 0o644} }

func link(kind byte, name, target string) *tar.Header {
	return &tar.Header{Typeflag: kind, Name: name, Linkname: target}
}

// tarOf returns an archive of empty entries, whatever size they claim.
func tarOf(t *testing.T, headers ...*tar.Header) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	for _, header := range headers {
		if err := writer.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	return archive.Bytes()
}

func extract(t *testing.T, run *run, archive []byte) error {
	t.Helper()
	run.write(t, "archive", archive)
	if err := os.MkdirAll(filepath.Join(run.dir, "dest"), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := run.call("unarchive", "src", "archive", "dest", "dest")
	return err
}

func TestArchiveCannotLeaveDest(t *testing.T) {
	var zipped bytes.Buffer
	zipper := zip.NewWriter(&zipped)
	if _, err := zipper.Create("../outside/new"); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	for name, archive := range map[string][]byte{
		"dots":             tarOf(t, regular("a/../../outside/new")),
		"dots in a zip":    zipped.Bytes(),
		"through a link":   tarOf(t, link(tar.TypeSymlink, "door", "../outside"), regular("door/deep/er/new")),
		"through two":      tarOf(t, link(tar.TypeSymlink, "here", "."), link(tar.TypeSymlink, "here/up", ".."), regular("up/outside/new")),
		"hard link":        tarOf(t, link(tar.TypeLink, "stolen", "../archive")),
		"linked hard link": tarOf(t, link(tar.TypeSymlink, "up", ".."), link(tar.TypeLink, "stolen", "up/archive")),
		"pipe":             tarOf(t, link(tar.TypeFifo, "pipe", "")),
	} {
		run := newRun(t)
		if err := os.Mkdir(filepath.Join(run.dir, "outside"), 0o755); err != nil {
			t.Fatal(err)
		}
		if err, outside := extract(t, run, archive), run.list(t, "outside"); err == nil || len(outside) > 0 {
			t.Errorf("%s: got %v, and %v outside", name, err, outside)
		}
	}
}

func TestArchiveReplacesALinkAndNotItsTarget(t *testing.T) {
	run := newRun(t)
	run.write(t, "outside", []byte("kept"))
	err := extract(t, run, tarOf(t, link(tar.TypeSymlink, "a", "../outside"), regular("a"), regular("/rooted")))
	kept, _ := os.ReadFile(filepath.Join(run.dir, "outside"))
	if got := run.list(t, "dest"); err != nil || string(kept) != "kept" || !slices.Equal(got, []string{"a", "rooted"}) {
		t.Errorf("got %v, with %q outside and %v inside", err, kept, got)
	}
}

func TestArchiveObeysItsLimits(t *testing.T) {
	for bound, headers := range map[*limit.Limit][]*tar.Header{
		limit.ArchiveBytes:   {{Name: "huge", Size: int64(limit.ArchiveBytes.Max()) + 1}},
		limit.ArchiveEntries: slices.Repeat([]*tar.Header{link(tar.TypeDir, "/", "")}, limit.ArchiveEntries.Max()+1),
	} {
		err := extract(t, newRun(t), tarOf(t, headers...))
		if passed, ok := errors.AsType[*limit.Error](err); !ok || passed.Limit != bound {
			t.Errorf("got %v, want the %s limit", err, bound.Name)
		}
	}
}

// The program here is a stand-in for xz that only drops its magic number.
func TestXZGoesThroughItsProgram(t *testing.T) {
	run := newRun(t)
	archive := append([]byte("\xfd7zXZ\x00"), tarOf(t, regular("new"))...)
	run.host.ProgramEnv = func() ([]string, error) { return []string{"PATH=" + run.dir}, nil }
	if err := extract(t, run, archive); err == nil || !strings.Contains(err.Error(), "needs the program xz") {
		t.Errorf("without the program, got %v", err)
	}
	if err := os.WriteFile(filepath.Join(run.dir, "xz"), []byte("#!/bin/sh\nPATH=/usr/bin:/bin tail -c +7\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := extract(t, run, archive); err != nil || !slices.Equal(run.list(t, "dest"), []string{"new"}) {
		t.Errorf("with the program, got %v", err)
	}
}
