package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/web"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var getURLModule = &plugin.Module{
	Name: "ansible.builtin.get_url",
	Doc:  "Downloads a file.",
	Args: files.Args(web.Args(
		plugin.Arg{Name: "url", Type: plugin.String, Required: true},
		plugin.Arg{Name: "dest", Type: plugin.Path, Is: plugin.Output, Required: true},
		plugin.Arg{Name: "checksum", Type: plugin.String},
		plugin.Arg{Name: "backup", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "timeout", Type: plugin.Int, Default: 10},
		plugin.Arg{Name: "tmp_dest", Type: plugin.Path},
	)...),
	CheckMode: true,
	Run:       getURL,
}

// A download is one get_url task.
type download struct {
	*files.Editor
	call   *plugin.Call
	client web.Client
	result *value.Map
	// algorithm and checksum are what the file must match, if the task says.
	algorithm, checksum string
}

func getURL(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	d := &download{Editor: files.Edit(call), call: call, client: web.Client{Scope: call, Args: call.Args, Env: call.Environment}}
	d.result = value.MapOf("dest", call.Args.Dig("dest"), "elapsed", 0, "url", call.Args.Dig("url"))
	err := d.run(ctx)
	d.result.Update(d.Result())
	return files.Describe(d.result, files.Abs(call, d.result.String("dest"))), err
}

func (d *download) run(ctx context.Context) error {
	args, host := d.call.Args, hosting.Of(d.call)
	if !args.Bool("dest") {
		return errors.New("dest is empty")
	}
	if err := d.readChecksum(ctx); err != nil {
		return err
	}
	path := files.Abs(d.call, args.String("dest"))
	request := web.Request{Method: http.MethodGet, URL: args.String("url")}
	if d.checksum == "" {
		request.Since = modifiedAt(path)
	} else if current, _ := files.At(path).Digest(ctx, d.algorithm); current == d.checksum && !args.Bool("force") {
		err := d.Apply(path, d.Wanted)
		d.result.Update(value.MapOf("checksum_dest", nil, "checksum_src", nil, "msg", "file already exists"))
		if d.Changed {
			d.result.Set("msg", "file already exists but file attributes changed")
		}
		return err
	}
	if d.call.CheckMode {
		request.Method = http.MethodHead
	}
	start := host.Now()
	defer func() { d.result.Set("elapsed", int(host.Now().Sub(start).Seconds())) }()
	response, err := d.client.Do(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	if d.result.Set("status_code", response.Status); response.URL.Scheme == "file" {
		d.result.Set("status_code", nil)
	}
	if response.Status != http.StatusOK && response.Status != http.StatusNotModified {
		return d.refused(response)
	}
	d.result.Set("msg", response.Message)
	if response.Status == http.StatusNotModified {
		return nil
	}
	d.result.Update(value.MapOf("checksum_dest", nil, "checksum_src", nil))
	d.result.Set("dest", downloadName(d.call, response.FileName(response.URL.EscapedPath())))
	return d.save(ctx, files.Abs(d.call, d.result.String("dest")), response.Body)
}

func (d *download) refused(response *web.Response) error {
	d.result.Update(value.MapOf("status_code", response.Status, "response", response.Message))
	return failf("Request failed")
}

// scratchFolder is where the download waits until it is checked.
func (d *download) scratchFolder(path string) (string, error) {
	folder, given := filepath.Dir(path), d.call.Args.String("tmp_dest")
	if strings.HasSuffix(d.result.String("dest"), "/") {
		folder = filepath.Clean(path)
	}
	switch scratch := files.Abs(d.call, cmp.Or(given, folder)); {
	case !files.IsDir(folder):
		return "", failf("Destination %s does not exist", folder)
	case files.IsDir(scratch):
		return scratch, nil
	case files.Exists(scratch):
		return "", failf("%s is a file but should be a directory.", given)
	}
	return "", failf("%s directory does not exist.", given)
}

// save replaces the file at path with body, unless that is the same or fails the checksum.
func (d *download) save(ctx context.Context, path string, body io.Reader) error {
	if d.call.CheckMode {
		d.Changed = true
		return nil
	}
	folder, err := d.scratchFolder(path)
	if err != nil {
		return err
	}
	scratch, cleanUp, err := scratchFile(hosting.Of(d.call), folder, body)
	if err != nil {
		return unfinished("failed to create temporary content file", err)
	}
	defer cleanUp()
	content := files.At(scratch)
	if d.checksum != "" {
		if got, err := content.Digest(ctx, d.algorithm); err != nil {
			return failf("Could not hash file '%s' with algorithm '%s': %w", d.result.String("dest"), d.algorithm, err)
		} else if got != d.checksum {
			return failf("The checksum for %s did not match %s; it was %s.", d.result.String("dest"), d.checksum, got)
		}
	}
	checksum, sha1Err := content.Digest(ctx, "sha1")
	md5sum, md5Err := content.Digest(ctx, "md5")
	if err := cmp.Or(sha1Err, md5Err); err != nil {
		return err
	}
	d.result.Update(value.MapOf("src", scratch, "checksum_src", checksum, "md5sum", md5sum))
	if current, err := files.At(path).Digest(ctx, "sha1"); err == nil {
		d.result.Set("checksum_dest", current)
		if current == checksum {
			return d.Apply(path, d.Wanted)
		}
	}
	return d.Save(ctx, path, content, d.Wanted)
}

// readChecksum reads algorithm:checksum, or algorithm:URL of a list of checksums.
func (d *download) readChecksum(ctx context.Context) (err error) {
	given := d.call.Args.String("checksum")
	if given == "" {
		return nil
	}
	var ok bool
	if d.algorithm, d.checksum, ok = strings.Cut(given, ":"); !ok {
		return failf("The checksum parameter has to be in format <algorithm>:<checksum>")
	}
	if strings.Contains(d.checksum, "://") {
		if d.checksum, err = d.listedChecksum(ctx, d.checksum); err != nil {
			return err
		}
	}
	d.checksum = strings.ToLower(strings.Join(strings.Fields(d.checksum), ""))
	if d.checksum == "" || strings.Trim(d.checksum, "0123456789abcdef") != "" {
		return failf("The checksum format is invalid")
	}
	return nil
}

func (d *download) listedChecksum(ctx context.Context, address string) (string, error) {
	response, err := d.client.Do(ctx, web.Request{Method: http.MethodGet, URL: address})
	if err != nil {
		return "", fmt.Errorf("%s: %w", address, err)
	}
	defer response.Close()
	if response.Status != http.StatusOK {
		d.result.Set("url", address)
		return "", d.refused(response)
	}
	list, err := files.Stream(response.Body).Read()
	if words := strings.Fields(list); err != nil || len(words) == 1 {
		return list, err
	}
	withoutQuery, _, _ := strings.Cut(d.call.Args.String("url"), "?")
	wanted := web.BaseName(withoutQuery)
	for line := range strings.Lines(list) {
		if checksum, name, _ := strings.Cut(strings.TrimSpace(line), " "); strings.TrimLeft(name, " *./") == wanted {
			return checksum, nil
		}
		_, checksum, isBSD := strings.Cut(line, " ("+wanted+") = ")
		if isBSD && isNewer(d.call) {
			return checksum, nil
		}
	}
	return "", failf("Unable to find a checksum for file '%s' in '%s'", wanted, address)
}
