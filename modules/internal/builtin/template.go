package builtin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/release"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// syntaxArgs are the template module's arguments that set Jinja's syntax.
var syntaxArgs = []plugin.Arg{
	{Name: "trim_blocks", Type: plugin.Bool},
	{Name: "lstrip_blocks", Type: plugin.Bool},
	{Name: "newline_sequence", Type: plugin.String, Choices: []value.Value{"\n", "\r", "\r\n", `\n`, `\r`, `\r\n`}},
	{Name: "block_start_string", Type: plugin.String},
	{Name: "block_end_string", Type: plugin.String},
	{Name: "variable_start_string", Type: plugin.String},
	{Name: "variable_end_string", Type: plugin.String},
	{Name: "comment_start_string", Type: plugin.String},
	{Name: "comment_end_string", Type: plugin.String},
}

var templateModule = &plugin.Module{
	Name: "ansible.builtin.template",
	Doc:  "Renders a template to a file.",
	Args: copyArgs(append([]plugin.Arg{
		{Name: "src", Type: plugin.Path, Is: plugin.Template, Required: true},
		{Name: "output_encoding", Type: plugin.String, Default: "utf-8"},
	}, syntaxArgs...)...),
	CheckMode:  true,
	Foreground: true,
	Run:        template,
}

func template(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	return withTemplate(call, func(src string, rendered value.Value, content files.Content) (*value.Map, error) {
		return copier{Editor: files.Edit(call), call: call, text: rendered}.put(ctx, content, src, call.Args.String("dest"))
	})
}

// withTemplate renders the task's template, and hands it to put.
func withTemplate(call *plugin.Call, put func(src string, rendered value.Value, content files.Content) (*value.Map, error)) (*value.Map, error) {
	args := call.Args
	if !args.Bool("dest") {
		return nil, errors.New("dest is required")
	}
	src, err := call.FindFile("templates", args.String("src"))
	if err != nil {
		return nil, err
	}
	options := plugin.RenderOptions{Vars: value.MapOf("template_path", args.Dig("src"), "template_destpath", args.Dig("dest"))}
	for _, arg := range syntaxArgs {
		setting := args.Dig(arg.Name)
		if setting == nil {
			continue
		}
		if arg.Name == "newline_sequence" {
			setting = strings.NewReplacer(`\n`, "\n", `\r`, "\r").Replace(value.Str(setting))
		}
		options.Syntax = options.Syntax.With(setting, arg.Name)
	}
	rendered, err := call.RenderFile(src, options)
	if undefined, ok := errors.AsType[*value.UndefinedError](err); ok && !hosting.Of(call).Ansible.Has(release.LazyTemplating) {
		err = hosting.WithPhrase(err, "AnsibleUndefinedVariable: "+undefined.Error())
	}
	if err != nil {
		return nil, err
	}
	if rendered == nil {
		rendered = ""
	}
	text, err := files.Encode(value.Str(rendered), cmp.Or(args.String("output_encoding"), "utf-8"))
	if err != nil {
		return nil, err
	}
	return put(src, rendered, files.Text(text))
}
