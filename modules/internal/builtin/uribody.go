package builtin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// requestBody encodes uri's body or src as body_format says.
func requestBody(call *plugin.Call) (body, contentType string, err error) {
	given, format := call.Args.Dig("body"), call.Args.String("body_format")
	contentType = map[string]string{"json": "application/json", "form-urlencoded": "application/x-www-form-urlencoded"}[format]
	text, isText := value.AsString(given)
	switch {
	case call.Args.Bool("src"):
		var path string
		if path, err = sourcePath(call); err == nil {
			body, err = files.At(path).Read()
		} else if isRemote(call.Args) {
			err = failf("Unable to open source file %s", call.Args.String("src"))
		}
	case format == "form-multipart":
		return multipartBody(call, given)
	case isText:
		body = text
	case format == "json":
		body, err = codec.DumpJSON(given, codec.JSONStyle{})
	case given == nil:
	case format == "form-urlencoded":
		body, err = formBody(given)
	default:
		err = fmt.Errorf("body is of type %s: give a string, or set body_format to json or form-urlencoded", value.TypeName(given))
	}
	return body, contentType, err
}

// formBody encodes a mapping, or a list of pairs, in order. A list stands for a repeated field.
func formBody(given value.Value) (string, error) {
	errShape := errors.New("failed to parse body as form_urlencoded: want a mapping, or a list of [name, value] pairs")
	var fields []string
	add := func(name, v value.Value) {
		values := []value.Value{v}
		switch v := v.(type) {
		case *value.List:
			values = v.Items()
		case *value.Map:
			values = v.Keys()
		}
		for _, v := range values {
			if v != nil {
				fields = append(fields, url.QueryEscape(value.Str(name))+"="+url.QueryEscape(value.Str(v)))
			}
		}
	}
	switch given := given.(type) {
	case *value.Map:
		for name, v := range given.All() {
			add(name, v)
		}
	case *value.List:
		for _, item := range given.Items() {
			pair, _ := item.(*value.List)
			if pair.Len() != 2 {
				return "", errShape
			}
			add(pair.Items()[0], pair.Items()[1])
		}
	default:
		return "", errShape
	}
	return strings.Join(fields, "&"), nil
}

func multipartBody(scope plugin.Scope, given value.Value) (body, contentType string, err error) {
	fields, ok := given.(*value.Map)
	if !ok {
		return "", "", fmt.Errorf("body must be mapping, cannot be type %s", value.TypeName(given))
	}
	var out strings.Builder
	form := multipart.NewWriter(&out)
	names := fields.Keys()
	slices.SortFunc(names, func(a, b value.Value) int { return cmp.Compare(value.Str(a), value.Str(b)) })
	for _, name := range names {
		field, _ := fields.Lookup(name)
		if err := writePart(scope, form, value.Str(name), field); err != nil {
			return "", "", fmt.Errorf("failed to parse body as form-multipart: the field '%s': %w", value.Str(name), err)
		}
	}
	err = form.Close()
	return out.String(), form.FormDataContentType(), err
}

// writePart writes a field, which is text or {filename, content, mime_type}.
func writePart(scope plugin.Scope, form *multipart.Writer, name string, field value.Value) error {
	content, isText := value.AsString(field)
	mediaType, disposition := "text/plain", fmt.Sprintf("form-data; name=%q", name)
	if !isText {
		described, ok := field.(*value.Map)
		if !ok {
			return fmt.Errorf("value must be a string, or mapping, cannot be type %s", value.TypeName(field))
		}
		filename := described.String("filename")
		if content = described.String("content"); content == "" {
			if filename == "" {
				return errors.New("at least one of filename or content must be provided")
			}
			path, err := scope.FindFile("files", filename)
			if err != nil {
				return err
			}
			if content, err = files.At(path).Read(); err != nil {
				return err
			}
		}
		guessed, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(filename)), ";")
		mediaType = cmp.Or(described.String("mime_type"), guessed, "application/octet-stream")
		if filename != "" {
			disposition = multipart.FileContentDisposition(name, filepath.Base(filename))
		}
	}
	part, err := form.CreatePart(textproto.MIMEHeader{"Content-Type": {mediaType}, "Content-Disposition": {disposition}})
	if err == nil {
		_, err = io.WriteString(part, content)
	}
	return err
}
