package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/web"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var uriModule = &plugin.Module{
	Name: "ansible.builtin.uri",
	Doc:  "Makes an HTTP request.",
	Args: files.Args(web.Args(
		plugin.Arg{Name: "url", Type: plugin.String, Required: true},
		plugin.Arg{Name: "method", Type: plugin.String, Default: http.MethodGet},
		plugin.Arg{Name: "body"},
		plugin.Arg{Name: "body_format", Type: plugin.String, Default: "raw", Choices: []value.Value{"form-urlencoded", "json", "raw", "form-multipart"}},
		plugin.Arg{Name: "src", Type: plugin.Path},
		plugin.Arg{Name: "remote_src", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "dest", Type: plugin.Path, Is: plugin.Output},
		plugin.Arg{Name: "return_content", Type: plugin.Bool, Default: false},
		plugin.Arg{Name: "status_code", Type: plugin.List, Elements: plugin.Int, Default: deep.Freeze(value.NewList(http.StatusOK))},
		plugin.Arg{Name: "timeout", Type: plugin.Int, Default: 30},
		plugin.Arg{Name: "creates", Type: plugin.Path, Is: plugin.Output},
		plugin.Arg{Name: "removes", Type: plugin.Path},
		web.FollowRedirects("safe"),
	)...),
	Rules: plugin.Rules{Exclusive: [][]string{{"body", "src"}}},
	Run:   uri,
}

// noAnswer is the status of a request that got no response.
const noAnswer = -1

func uri(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args, host := call.Args, hosting.Of(call)
	if path, verdict := guard(args, existsFor(call)); verdict != "" {
		return value.MapOf("changed", false, "stdout", "skipped, since '"+path+"' "+verdict), nil
	}
	request, err := uriRequest(call)
	if err != nil {
		return nil, err
	}
	start := host.Now()
	result := value.MapOf("redirected", false, "url", request.URL, "status", noAnswer, "changed", false)
	response, err := web.Client{Scope: call, Args: args, Env: call.Environment}.Do(ctx, request)
	result.Set("elapsed", int(host.Now().Sub(start).Seconds()))
	if args.Bool("return_content") {
		result.Set("content", "")
	}
	if _, unanswered := errors.AsType[*web.Unanswered](err); unanswered {
		result.Set("msg", err.Error())
	} else if err != nil {
		return result, err
	} else {
		defer response.Close()
		describeResponse(result, response)
		if err := readResponse(ctx, call, result, response); err != nil {
			return result, err
		}
	}
	if status := result.Int("status"); !expects(args, status) {
		return result, failf("Status code was %d and not %s: %s", status, value.Str(args.Dig("status_code")), result.String("msg"))
	}
	return result, nil
}

func expects(args *value.Map, status int) bool {
	return slices.Contains(args.List("status_code"), value.Value(status))
}

func uriRequest(call *plugin.Call) (request web.Request, err error) {
	args := call.Args
	request = web.Request{Method: strings.ToUpper(args.String("method")), URL: args.String("url")}
	if request.Method == "" || strings.ContainsFunc(request.Method, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return request, failf("Parameter 'method' needs to be a single word in uppercase, like GET or POST.")
	}
	if args.Bool("dest") {
		request.Since = modifiedAt(files.Abs(call, args.String("dest")))
	}
	request.Body, request.ContentType, err = requestBody(call)
	return request, err
}

// modifiedAt returns the time of the file at path, or the zero time.
func modifiedAt(path string) time.Time {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return info.ModTime()
	}
	return time.Time{}
}

// reservedKeys mean something to the engine or to playbooks, so no header may set them.
var reservedKeys = []string{"failed", "skipped", "rc", "warnings", "json", "content", "path"}

func describeResponse(result *value.Map, response *web.Response) {
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		key := strings.ReplaceAll(strings.ToLower(name), "-", "_")
		if !result.Has(key) && !slices.Contains(reservedKeys, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			result.Set(key, strings.Join(response.Header[name], ", "))
		}
	}
	if location, err := response.URL.Parse(result.String("location")); err == nil && result.Has("location") {
		result.Set("location", location.String())
	}
	result.Update(value.MapOf("status", response.Status, "msg", response.Message))
	if response.Status >= http.StatusMultipleChoices {
		return
	}
	if response.Redirected {
		result.Update(value.MapOf("redirected", true, "url", response.URL.String()))
	}
	cookies := response.Cookies.Clone()
	var pairs []string
	for name, text := range cookies.All() {
		pairs = append(pairs, value.Str(name)+"="+value.Str(text))
	}
	result.Update(value.MapOf("cookies_string", strings.Join(pairs, "; "), "cookies", cookies))
}

// readResponse puts the body where the task wants it: in content, json and dest.
func readResponse(ctx context.Context, call *plugin.Call, result *value.Map, response *web.Response) error {
	args := call.Args
	mediaType, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	kind := mediaType[strings.LastIndexAny(mediaType, "/+")+1:]
	if isJSON := kind == "json" || kind == "javascript"; isJSON || args.Bool("return_content") {
		raw, err := limit.ReadAll(ctx, response.Body, limit.RenderedBytes)
		if err != nil {
			return unfinished("reading the response", err)
		}
		response.Body = bytes.NewReader(raw)
		text, err := files.Decode(string(raw), parameters["charset"])
		if err != nil { // Text in no known encoding is taken for UTF-8.
			text = string(raw)
		}
		if args.Bool("return_content") {
			result.Set("content", strings.ToValidUTF8(text, "?"))
		}
		if isJSON {
			const parsedSize = 8
			if err := limit.ShareOf(ctx).Reserve(ctx, parsedSize*len(text)); err != nil {
				return err
			}
			if parsed, err := codec.ParseJSON(text); err == nil {
				result.Set("json", parsed)
			}
		}
	}
	if !args.Bool("dest") {
		return nil
	}
	dest, editor := downloadName(call, response.FileName(strings.TrimRight(response.URL.Path, "/"))), files.Edit(call)
	var err error
	if expects(args, response.Status) && response.Status != http.StatusNotModified {
		err = editor.Save(ctx, files.Abs(call, dest), files.Stream(response.Body), editor.Wanted)
	}
	result.Update(files.Describe(editor.Result("path", dest), files.Abs(call, dest)))
	return err
}

// unfinished explains an error in the middle of a response.
func unfinished(doing string, err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New(doing + ": timed out")
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// downloadName is the task's dest, or if that is a folder, the file of that name in it.
func downloadName(call *plugin.Call, name string) string {
	dest := call.Args.String("dest")
	if files.IsDir(files.Abs(call, dest)) {
		return filepath.Join(dest, name)
	}
	return dest
}
