package main

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

// In a snapshot, a file is an object whose name starts with fileInPods.
const (
	fileInPods  = "File in Pods "
	contentPath = ".content"
)

// A volume is a file system that all Pods share. It holds what k8s_cp put there,
// so that a backup can be compared, and a restore finds it.
type volume struct {
	mu    sync.Mutex
	files map[string]string
}

var (
	// Each runtime's k8s_cp picks its own of these, so the files are compared in their place.
	copyingCommand = regexp.MustCompile(`^(test -[ed] .*|tar .*-xmf -.*|find( .* -type f)?|cat .*)$`)
	catCommand     = regexp.MustCompile(`^(?:\S*sh -c )?cat ['"]?([^'"]+)['"]?$`)
)

// serve does what the commands that copy files ask for. Any other succeeds.
func (v *volume) serve(command kubelet.Command) (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	arguments := command.Arguments
	cat := catCommand.FindStringSubmatch(strings.Join(arguments, " "))
	switch {
	case len(arguments) < 2 || command.Stdout == nil:
	case arguments[0] == "tar" && slices.Contains(arguments, "-xmf") && command.Stdin != nil:
		err = v.extract(command.Stdin)
	case arguments[0] == "test" && arguments[1] == "-d" && len(arguments) == 3:
		if len(v.under(arguments[2])) == 0 && !strings.HasSuffix(arguments[2], "/") {
			err = kubelet.ExitCode(1)
		}
	case arguments[0] == "find" && len(v.under(arguments[1])) > 0:
		_, err = fmt.Fprintln(command.Stdout, strings.Join(v.under(arguments[1]), "\n"))
	case cat != nil:
		_, err = io.WriteString(command.Stdout, v.files[path.Join("/", cat[1])])
	}
	return err
}

func (v *volume) extract(stream io.Reader) error {
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeReg {
			v.files[path.Join("/", header.Name)] = string(content)
		}
	}
}

func (v *volume) under(folder string) []string {
	prefix := strings.TrimSuffix(path.Join("/", folder), "/") + "/"
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// addTo puts the files into a snapshot.
func (v *volume) addTo(objects snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, content := range v.files {
		objects[fileInPods+name] = fields{contentPath: `"` + content + `"`}
	}
}

// fillFrom takes the files of a snapshot.
func (v *volume) fillFrom(objects snapshot) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for name, object := range objects {
		if name, isFile := strings.CutPrefix(name, fileInPods); isFile {
			quoted := object[contentPath]
			v.files[name] = quoted[1 : len(quoted)-1]
		}
	}
}
