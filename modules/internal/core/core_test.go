package core_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/modules/internal/core"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func registry() *plugin.Registry {
	registry := &plugin.Registry{}
	core.Register(registry)
	return registry
}

func TestFailPermanently(t *testing.T) {
	module, err := registry().Modules.Find("playbook_operator.core.fail_permanently")
	if err != nil {
		t.Fatal(err)
	}
	_, err = module.Run(t.Context(), &plugin.Call{Args: value.MapOf("msg", taint.Data("size is 0"))})
	if permanent, ok := errors.AsType[*plugin.Permanent](err); !ok || permanent.Error() != "size is 0" {
		t.Errorf("got %#v, want a permanent error with the message", err)
	}
}

func TestTouching(t *testing.T) {
	const (
		image  = `{op: change, path: [spec, image], old: a, new: b}`
		parent = `{op: change, path: [spec, db], old: {size: 1, hosts: [a, b]}, new: {size: 2, hosts: [a, c], tls: false}}`
		label  = `{op: remove, path: [metadata, labels, example.com/tier], old: web, new: null}`
	)
	test, err := registry().Tests.Find("touching")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		input, path string
		want        bool
		wantError   string
	}{
		{input: image, path: "spec.image", want: true},
		{input: image, path: "spec", want: true},
		{input: image, path: "spec.imagePullPolicy"},
		{input: image, path: "spec.image.tag"},
		{input: parent, path: "spec.db.size", want: true},
		{input: parent, path: "spec.db.tls", want: true},
		{input: parent, path: "spec.db.hosts.1", want: true},
		{input: parent, path: "spec.db.hosts.0"},
		{input: parent, path: "spec.db.name"},
		{input: label, path: "[metadata, labels, example.com/tier]", want: true},
		{input: label, path: "metadata.labels", want: true},
		{input: "[" + label + ", " + image + "]", path: "spec.image", want: true},
		{input: "{cause: update, diff: [" + image + "]}", path: "spec.image", want: true},
		{input: "{cause: resume, diff: []}", path: "spec"},
		{input: "{cause: update}", path: "spec", wantError: "trackChanges"},
		{input: "text", path: "spec", wantError: "got str"},
		{input: image, path: "spec..image", wantError: "got the path"},
		{input: image, path: "1", wantError: "got the path"},
	} {
		parsed, err := codec.ParseYAMLAll(c.input + "\n---\n" + c.path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := binding.CallTest(test, nil, parsed[0], parsed[1:], nil)
		if got != c.want || (err == nil) != (c.wantError == "") || err != nil && !strings.Contains(err.Error(), c.wantError) {
			t.Errorf("%s is touching(%s): got %v, %v; want %v, %q", c.input, c.path, got, err, c.want, c.wantError)
		}
	}
}
