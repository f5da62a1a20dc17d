package builtin

import (
	"archive/tar"
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/web"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var unarchiveModule = &plugin.Module{
	Name: "ansible.builtin.unarchive",
	Doc:  "Unpacks a zip or tar archive. Those compressed with xz or zstd need that program.",
	Args: files.Args(
		plugin.Arg{Name: "src", Type: plugin.Path, Is: plugin.File, Required: true},
		plugin.Arg{Name: "dest", Type: plugin.Path, Is: plugin.Output, Required: true},
		plugin.Arg{Name: "remote_src", Type: plugin.Bool},
		plugin.Arg{Name: "copy", Type: plugin.Bool},
		plugin.Arg{Name: "creates", Type: plugin.Path, Is: plugin.Output},
		plugin.Arg{Name: "list_files", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "keep_newer", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "include", Type: plugin.List, Elements: plugin.String},
		plugin.Arg{Name: "exclude", Type: plugin.List, Elements: plugin.String},
		plugin.Arg{Name: "extra_opts", Type: plugin.List, Elements: plugin.String},
		plugin.Arg{Name: "validate_certs", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "decrypt", Type: plugin.Bool, Default: true},
		plugin.Arg{Name: "io_buffer_size", Type: plugin.Int}, // which changes no result,
	),
	Rules:      plugin.Rules{Exclusive: [][]string{{"include", "exclude"}, {"copy", "remote_src"}}},
	CheckMode:  true,
	Foreground: true,
	Run:        unarchive,
}

func unarchive(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args := call.Args
	if path, verdict := guard(args, existsFor(call)); verdict != "" {
		return skipped("skipped, since " + path + " " + verdict), nil
	}
	dest := files.Abs(call, args.String("dest"))
	root, err := os.OpenRoot(dest)
	if err != nil || !args.Bool("dest") {
		return nil, fmt.Errorf("dest '%s' must be an existing dir", args.String("dest"))
	}
	defer func() { _ = root.Close() }()
	x := &extraction{Editor: files.Edit(call), args: args, root: root, exclude: args.Strings("exclude")}
	if err := x.readOptions(args.Strings("extra_opts")); err != nil {
		return nil, err
	}
	src, cleanUp, err := archivePath(ctx, call)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	if len(files.At(src).Head(1)) == 0 {
		return nil, failf("Invalid archive '%s', the file is 0 bytes or cannot be read", src)
	}
	format := formatOf(src)
	err = format.walk(ctx, call, src, func(entry archiveEntry) error { return x.add(ctx, entry) })
	if err == nil {
		err = x.finish()
	}
	result := x.Result("handler", format.handler(), "dest", args.Dig("dest"), "src", src)
	if unreadable := errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat); unreadable && x.listed == nil {
		return nil, failf("Failed to find handler for %q: it is no zip or tar archive: %w", args.String("src"), err)
	}
	if err != nil {
		return result, fmt.Errorf("failed to unpack %s to %s: %w", args.String("src"), dest, err)
	}
	if args.Bool("list_files") {
		result.Set("files", value.Strings(x.listed))
	}
	return files.Describe(result, dest), nil
}

// archivePath finds the archive, or downloads it.
func archivePath(ctx context.Context, call *plugin.Call) (path string, cleanUp func(), err error) {
	src := call.Args.String("src")
	if !isRemote(call.Args) || !strings.Contains(src, "://") {
		if isRemote(call.Args) && !files.Exists(files.Source(call, src)) {
			return "", nil, failf("Source '%s' does not exist", src)
		}
		if path, err = sourcePath(call); err != nil {
			return "", nil, err
		}
		return decryptedFile(call, path)
	}
	settings := value.MapOf("validate_certs", call.Args.Bool("validate_certs"), "use_proxy", true, "use_netrc", true, "timeout", 10)
	response, err := web.Client{Scope: call, Args: settings, Env: call.Environment}.Get(ctx, src)
	if err != nil {
		return "", nil, err
	}
	defer response.Close()
	return scratchFile(hosting.Of(call), call.Host().TempDir(), response.Body)
}

// readOptions reads those options of tar and unzip that playbooks use.
func (x *extraction) readOptions(options []string) (err error) {
	for len(options) > 0 {
		option, argument, joined := strings.Cut(options[0], "=")
		options = options[1:]
		if takesOne := option == "--exclude" || strings.HasPrefix(option, "--strip"); takesOne && !joined && len(options) > 0 {
			argument, options = options[0], options[1:]
		}
		switch option {
		case "--strip-components", "--strip":
			if x.strip, err = strconv.Atoi(argument); err != nil || x.strip < 0 {
				return fmt.Errorf("extra_opts: %s takes a count, got '%s'", option, argument)
			}
		case "--exclude":
			x.exclude = append(x.exclude, argument)
		case "-j":
			x.flatten = true
		case "--no-same-owner", "--overwrite", "--wildcards", "-o": // These are how it works anyway.
		default:
			return fmt.Errorf("extra_opts: %s is not supported, only --strip-components, --exclude and -j; run tar in a command task", option)
		}
	}
	return nil
}
