// Package crypto holds the modules of community.crypto that make keys, signing
// requests and certificates.
package crypto

import (
	"bytes"
	"context"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Register adds the modules to registry.
func Register(registry *plugin.Registry) {
	registry.Modules.Add(
		privateKey.fileModule(), privateKey.pipeModule(), privateKeyInfoModule,
		publicKey.fileModule(), publicKeyInfoModule,
		signingRequest.fileModule(), signingRequest.pipeModule(), requestInfoModule,
		certificate.fileModule("community.crypto.openssl_certificate"), certificate.pipeModule(), certificateInfoModule,
	)
}

const collection = "community.crypto."

var backendArg = plugin.Arg{Name: "select_crypto_backend", Type: plugin.String, Choices: []value.Value{"auto", "cryptography"}}

// An artifact is something that is made once and then kept while it fits the
// task. One module keeps it in a file, and another takes and returns it as text.
type artifact struct {
	name, doc string
	// field is its name in a result.
	field string
	// secret keeps its file private, and its text out of logs.
	secret         bool
	args, pipeArgs []plugin.Arg
	rules          plugin.Rules
	// converge returns current if that fits, or else a new one, and describes
	// it. current is nil when there is none.
	converge func(ctx context.Context, call *plugin.Call, current []byte) ([]byte, *value.Map, error)
	// absent describes none.
	absent func(args *value.Map) *value.Map
}

func (a *artifact) fileModule(aliases ...string) *plugin.Module {
	return &plugin.Module{
		Name:    collection + a.name,
		Aliases: aliases,
		Doc:     "Keeps " + a.doc + " in a file.",
		Args: files.Args(append([]plugin.Arg{
			{Name: "path", Type: plugin.Path, Is: plugin.Output, Required: true},
			{Name: "state", Type: plugin.String, Default: "present", Choices: []value.Value{"absent", "present"}},
			{Name: "force", Type: plugin.Bool, Default: false},
			{Name: "backup", Type: plugin.Bool, Default: false},
			{Name: "return_content", Type: plugin.Bool, Default: false},
			backendArg,
		}, a.args...)...),
		Rules:     a.rules,
		CheckMode: true,
		Run:       a.keepFile,
	}
}

func (a *artifact) keepFile(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args, editor := call.Args, files.Edit(call)
	path := files.Abs(call, args.String("path"))
	current, err := readIfPresent(path)
	if err != nil {
		return nil, err
	}
	if args.String("state") == "absent" {
		if current != nil {
			err = editor.Do(path, func() error { return remove(editor, path) })
		}
		result := a.absent(args)
		if args.Bool("return_content") {
			result.Set(a.field, nil)
		}
		result.Update(editor.Result("filename", args.Dig("path")))
		return result, err
	}
	if folder := filepath.Dir(args.String("path")); !files.IsDir(filepath.Dir(path)) {
		return value.MapOf("name", folder), failf("The directory %s does not exist or the file is not a directory", folder)
	}
	if a.secret && editor.Wanted.Mode == nil {
		editor.Wanted.Mode = 0o600
	}
	if args.Bool("force") {
		current = nil
	}
	wanted, result, err := a.converge(ctx, call, current)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(wanted, current) {
		err = editor.Apply(path, editor.Wanted)
	} else {
		err = editor.Save(ctx, path, files.Text(string(wanted)), editor.Wanted)
	}
	if text := a.text(hosting.Of(call), wanted); args.Bool("return_content") {
		result.Set(a.field, text)
	}
	result.Update(editor.Result("filename", args.Dig("path")))
	return result, err
}

func readIfPresent(path string) ([]byte, error) {
	text, err := files.At(path).Read()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, text...), err
}

func remove(editor *files.Editor, path string) error {
	if err := editor.BackUp(path); err != nil {
		return err
	}
	return os.Remove(path)
}

func (a *artifact) pipeModule() *plugin.Module {
	content := plugin.Arg{Name: "content", Type: plugin.String, Secret: a.secret}
	return &plugin.Module{
		Name:      collection + a.name + "_pipe",
		Doc:       "Returns " + a.doc + ": the one in content if that fits, or else a new one.",
		Args:      slices.Concat([]plugin.Arg{content, backendArg}, a.args, a.pipeArgs),
		Rules:     a.rules,
		CheckMode: true,
		Run:       a.pipe,
	}
}

func (a *artifact) pipe(ctx context.Context, call *plugin.Call) (_ *value.Map, err error) {
	args := call.Args
	var current []byte
	if args.Bool("content") && !args.Bool("force") {
		current = []byte(args.String("content"))
	}
	if current != nil && args.Bool("content_base64") {
		if current, err = base64.StdEncoding.DecodeString(string(current)); err != nil {
			return nil, fmt.Errorf("content is not base64: %w", err)
		}
	}
	wanted, result, err := a.converge(ctx, call, current)
	if err != nil {
		return nil, err
	}
	changed := !bytes.Equal(wanted, current)
	if changed || !a.secret || args.Bool("return_current_key") {
		result.Set(a.field, a.text(hosting.Of(call), wanted))
	}
	result.Set("changed", changed)
	return result, nil
}

// text returns data as a result shows it, and hides it if it is secret.
func (a *artifact) text(host *hosting.Host, data []byte) string {
	text := string(data)
	if a.secret {
		if block, _ := pem.Decode(data); block == nil {
			text = base64.StdEncoding.EncodeToString(data)
		}
		host.Secrets.Add(text)
	}
	return text
}

// sourceArgs declares the two ways to give one input: as a path, or as content.
func sourceArgs(prefix string, secret bool) []plugin.Arg {
	return []plugin.Arg{{Name: prefix + "path", Type: plugin.Path}, {Name: prefix + "content", Type: plugin.String, Secret: secret}}
}

// oneSource makes each pair of sourceArgs exclusive.
func oneSource(prefixes ...string) (rules plugin.Rules) {
	for _, prefix := range prefixes {
		rules.Exclusive = append(rules.Exclusive, []string{prefix + "path", prefix + "content"})
	}
	return rules
}

func hasSource(args *value.Map, prefix string) bool {
	return args.Bool(prefix+"path") || args.Bool(prefix+"content")
}

// load reads and parses the input that sourceArgs declares. what is Ansible's word for it.
func load[T any](call *plugin.Call, prefix, what string, parse func([]byte) (T, error)) (parsed T, err error) {
	name, text := prefix+"content", call.Args.String(prefix+"content")
	if !hasSource(call.Args, prefix) {
		return parsed, missingSource(call.Args.String("provider"), prefix)
	}
	if text == "" {
		name = prefix + "path"
		path := call.Args.String(name)
		text, err = files.At(files.Source(call, path)).Read()
		if errors.Is(err, fs.ErrNotExist) && prefix != "" {
			return parsed, failf("The %s file %s does not exist: %w", what, path, files.AsPython(err))
		} else if err != nil {
			return parsed, failf("Error while reading %s file from disk: %w", what, files.AsPython(err))
		}
	}
	parsed, err = parse([]byte(text))
	if _, malformed := errors.AsType[asn1.StructuralError](err); malformed {
		err = failf("Unable to load PEM file. It holds no %s", what)
	}
	if err != nil {
		return parsed, fmt.Errorf("%s: %w", name, err)
	}
	return parsed, nil
}

func missingSource(provider, prefix string) error {
	switch {
	case prefix == "":
		return errors.New("one of the following is required: path, content")
	case provider == "":
		return failf("state is present but any of the following are missing: %spath, %[1]scontent", prefix)
	case prefix == "csr_":
		return failf("csr_path or csr_content is required for %s provider", provider)
	}
	return failf("One of %spath and %[1]scontent must be specified for the %s provider.", prefix, provider)
}

// failf is fmt.Errorf for the messages that playbooks match on, which keep Ansible's capitals and full stops.
func failf(message string, args ...any) error { return fmt.Errorf(message, args...) }

// findPEM returns the first block whose type ends with kind, or nil.
func findPEM(data []byte, kind string) *pem.Block {
	for {
		block, rest := pem.Decode(data)
		if block == nil || strings.HasSuffix(block.Type, kind) {
			return block
		}
		data = rest
	}
}

// toDER unwraps PEM, and passes anything else through.
func toDER(data []byte, kind string) []byte {
	if block := findPEM(data, kind); block != nil {
		return block.Bytes
	}
	return data
}

func toPEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
