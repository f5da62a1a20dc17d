package model

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestNoObjectOfAFileIsLost(t *testing.T) {
	const a, b = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n", "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\n"
	asJSON := func(name string) string {
		return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "---\n" + b)
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct{ text, want string }{
		"BOM and CRLF":        {"\ufeff" + strings.ReplaceAll(a+"---\n"+b, "\n", "\r\n"), "a f:1, b f:5"},
		"lone CR":             {strings.ReplaceAll(a+"---\n"+b, "\n", "\r"), "a f:1, b f:5"},
		"text after a marker": {"--- # a\n" + a + "--- " + asJSON("b"), "a f:1, b f:5"},
		"UTF-16":              {wide, "a f:1, b f:5"},
		"ends of documents":   {a + "...\n" + b + "...\n", "a f:1, b f:5"},
		"a directive":         {"%YAML 1.1\n---\n" + a, "a f:3"},
		"JSON in a row":       {asJSON("a") + "\n" + asJSON("b") + "\n", "a f:1, b f:2"},
		"JSON in documents":   {asJSON("a") + "\n---\n" + asJSON("b"), "a f:1, b f:3"},
		"a missing separator": {a + b, "f:5: this document has a kind already; put a line of --- between objects"},
	} {
		manifests, err := ParseManifests([]byte(test.text), "f")
		var got []string
		for _, m := range manifests {
			got = append(got, m.Object.String("metadata", "name")+" "+m.Place)
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, ", ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
