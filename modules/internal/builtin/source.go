package builtin

import (
	"bytes"
	"cmp"
	"io"
	"os"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// sourcePath finds a task's src: among the role's and the playbook's files, or
// with remote_src, where it says.
func sourcePath(call *plugin.Call) (string, error) {
	src := call.Args.String("src")
	if !isRemote(call.Args) {
		return call.FindFile("files", src)
	}
	if path := files.Source(call, src); files.Exists(path) {
		return path, nil
	}
	return "", failf("Source %s not found", src)
}

// isVault reports whether the task wants the file at path decrypted.
func isVault(call *plugin.Call, path string) bool {
	const header = "$ANSIBLE_VAULT;"
	return call.Args.Bool("decrypt") && !isRemote(call.Args) && string(files.At(path).Head(len(header))) == header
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
	return scratchFile(hosting.Of(call), call.Host().TempDir(), bytes.NewReader(data))
}

// scratchFile keeps content in a private file of folder until cleanUp is called.
func scratchFile(host *hosting.Host, folder string, content io.Reader) (path string, cleanUp func(), err error) {
	if err := host.Permit(plugin.WriteFile, folder); err != nil {
		return "", nil, err
	}
	file, err := os.CreateTemp(folder, ".tmp")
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

// isRemote reads remote_src, and its old opposite, unarchive's copy.
func isRemote(args *value.Map) bool { return args.Bool("remote_src") || args.Dig("copy") == false }
