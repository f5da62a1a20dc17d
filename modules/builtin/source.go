package builtin

import (
	"bytes"
	"cmp"
	"io"
	"os"

	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// sourcePath finds a task's src: among the role's and the playbook's files, or
// with remote_src, where it says.
func sourcePath(call *plugin.Call) (string, error) {
	src := call.Args.String("src")
	if !call.Args.Bool("remote_src") {
		return call.FindFile("files", src)
	}
	if path := files.Abs(call, src); files.Exists(path) {
		return path, nil
	}
	return "", failf("Source %s not found", src)
}

// isVault reports whether the task wants the file at path decrypted.
func isVault(call *plugin.Call, path string) bool {
	const header = "$ANSIBLE_VAULT;"
	return call.Args.Bool("decrypt") && !call.Args.Bool("remote_src") && string(files.At(path).Head(len(header))) == header
}

// decrypted returns the content of a source file.
func decrypted(call *plugin.Call, path string) (files.Content, error) {
	if !isVault(call, path) {
		return files.At(path), nil
	}
	data, err := call.ReadFile(path)
	return files.Text(string(data)), err
}

// decryptedFile is decrypted for what must be on disk. Only a vault is copied.
func decryptedFile(call *plugin.Call, path string) (plain string, cleanUp func(), err error) {
	if !isVault(call, path) {
		return path, func() {}, nil
	}
	data, err := call.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	return scratchFile(call.Host(), bytes.NewReader(data))
}

// scratchFile keeps content in a private file until cleanUp is called.
func scratchFile(host *plugin.Host, content io.Reader) (path string, cleanUp func(), err error) {
	if err := host.Permit(plugin.WriteFile, os.TempDir()); err != nil {
		return "", nil, err
	}
	file, err := os.CreateTemp("", "playbook-operator-")
	if err != nil {
		return "", nil, err
	}
	cleanUp = func() { _ = os.Remove(file.Name()) }
	_, err = io.Copy(file, content)
	if err = cmp.Or(err, file.Close()); err != nil {
		cleanUp()
	}
	return file.Name(), cleanUp, err
}
