package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/kubeapi"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const downloadTimeout = time.Minute

var definitionArgs = []plugin.Arg{
	{Name: "resource_definition", Aliases: []string{"definition", "inline"}, Is: plugin.Manifest},
	{Name: "src", Type: plugin.Path, Is: plugin.File},
}

// definitions returns the objects that a task describes, with the gaps filled
// from its arguments. Text is only ever parsed here, never evaluated.
func (t *task) definitions(ctx context.Context) ([]*value.Map, error) {
	documents, err := t.documents(ctx)
	if err != nil {
		return nil, kubeapi.Failed("load resource definition", err, nil)
	}
	definitions := make([]*value.Map, 0, len(documents))
	for _, document := range documents {
		document = fillFromArgs(document, t.Args)
		itemKind, isList := strings.CutSuffix(document.String("kind"), "List")
		if !isList || itemKind != "" && !document.Has("items") {
			definitions = append(definitions, document)
			continue
		}
		items, err := appendDocuments(hosting.Of(t), nil, document.Dig("items"))
		if err != nil {
			return nil, kubeapi.Failed("load resource definition", err, nil)
		}
		for _, item := range items {
			item = withDefault(withDefault(item, itemKind, "kind"), document.String("apiVersion"), "apiVersion")
			definitions = append(definitions, fillFromArgs(item, t.Args))
		}
	}
	return definitions, nil
}

// documents returns one empty document when the arguments alone name the object.
func (t *task) documents(ctx context.Context) ([]*value.Map, error) {
	switch {
	case t.Args.Bool("resource_definition"):
		return appendDocuments(hosting.Of(t), nil, t.Args.Dig("resource_definition"))
	case t.Args.Bool("src"):
		return readDocuments(ctx, t.Scope, t.Args.String("src"))
	case t.Args.Bool("template"):
		documents, err := renderTemplates(t.Scope, t.Args.Dig("template"))
		if !errors.Is(err, errNoDocument) {
			return documents, err
		}
		if argumentsSuffice := t.Args.Bool("kind") || t.Args.String("state") == "absent"; !argumentsSuffice {
			return nil, nil
		}
	}
	return []*value.Map{value.NewMap(0)}, nil
}

// appendDocuments adds the objects in a dict, in YAML text, or in a list of those.
func appendDocuments(host *hosting.Host, documents []*value.Map, source value.Value) ([]*value.Map, error) {
	items := []value.Value{source}
	if list, ok := source.(*value.List); ok {
		items = list.Items()
	}
	for _, item := range items {
		parsed := []value.Value{item}
		if text, ok := value.AsString(item); ok {
			var err error
			if parsed, err = codec.ParseYAMLAll(text); err != nil {
				return nil, err
			}
			if host.Gate != nil { // only a preview prints the objects, and so needs their origins
				parsed = taint.Trace(parseDocuments, value.NewList(parsed...), item).(*value.List).Items()
			}
		}
		for _, document := range parsed {
			if !value.Truth(document) {
				continue
			}
			object, ok := document.(*value.Map)
			if !ok {
				return nil, fmt.Errorf("got %s, want a dict with apiVersion, kind and metadata", value.TypeName(document))
			}
			if metadata := object.Dig("metadata"); metadata != nil && object.Map("metadata") == nil {
				return nil, fmt.Errorf("metadata: got %s, want a dict", value.TypeName(metadata))
			}
			if err := deep.CheckDepth(object); err != nil {
				return nil, err
			}
			documents = append(documents, object)
		}
	}
	return documents, nil
}

func parseDocuments(text value.Value) (value.Value, error) {
	documents, err := codec.ParseYAMLAll(value.Str(text))
	return value.NewList(documents...), err
}

func fillFromArgs(definition, args *value.Map) *value.Map {
	definition = withDefault(definition, args.String("kind"), "kind")
	definition = withDefault(definition, args.String("api_version"), "apiVersion")
	if definition.Map("metadata") == nil {
		definition = definition.With(value.NewMap(0), "metadata")
	}
	definition = withDefault(definition, args.String("namespace"), "metadata", "namespace")
	definition = withDefault(definition, args.String("name"), "metadata", "name")
	return withDefault(definition, args.String("generate_name"), "metadata", "generateName")
}

func withDefault(object *value.Map, text string, path ...string) *value.Map {
	if text == "" || object.Dig(path...) != nil {
		return object
	}
	return object.With(text, path...)
}

// readDocuments reads the objects in a file, or at a URL.
func readDocuments(ctx context.Context, scope plugin.Scope, src string) ([]*value.Map, error) {
	data, err := readSource(ctx, scope, src)
	if err != nil {
		return nil, err
	}
	documents, err := appendDocuments(hosting.Of(scope), nil, taint.Unsafe(string(data)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src, err)
	}
	return documents, nil
}

func readSource(ctx context.Context, scope plugin.Scope, src string) ([]byte, error) {
	if scheme, _, ok := strings.Cut(src, "://"); ok && slices.Contains([]string{"http", "https", "ftp"}, scheme) {
		return download(ctx, hosting.Of(scope), src)
	}
	path, err := scope.FindFile("files", src)
	if err != nil {
		return nil, err
	}
	return scope.ReadFile(path)
}

func download(ctx context.Context, host *hosting.Host, url string) ([]byte, error) {
	defer host.Idle()()
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: host.Transport(http.DefaultTransport)}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: HTTP Error %s", request.URL.Redacted(), response.Status)
	}
	return limit.ReadAll(ctx, files.Bounded(response.Body, limit.HTTPBody), limit.RenderedBytes)
}
