package codec_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// recorded reads cases that hack/record/values.py recorded from Python.
func recorded[Case any](t *testing.T, name string) (cases []Case) {
	t.Helper()
	file, err := os.Open(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var c Case
		if err := decoder.Decode(&c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatal("no cases in", name)
	}
	return cases
}

func fromJSON(t *testing.T, text string) value.Value {
	t.Helper()
	v, err := codec.ParseJSON(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

type dumpOptions struct {
	Indent, Width int
	Flow          *bool  `json:"default_flow_style"`
	SortKeys      *bool  `json:"sort_keys"`
	Unicode       bool   `json:"allow_unicode"`
	Start         bool   `json:"explicit_start"`
	End           bool   `json:"explicit_end"`
	Scalars       string `json:"default_style"`
}

func (o dumpOptions) style() codec.YAMLStyle {
	style := codec.YAMLStyle{
		Indent: o.Indent, Width: o.Width, KeepOrder: o.SortKeys != nil, EscapeUnicode: !o.Unicode,
		ExplicitStart: o.Start, ExplicitEnd: o.End, ScalarStyle: (o.Scalars + "\x00")[0],
	}
	if o.Flow != nil {
		style.Flow = map[bool]codec.FlowStyle{false: codec.FlowNever, true: codec.FlowAlways}[*o.Flow]
	}
	return style
}

func TestPrintingAgreesWithPython(t *testing.T) {
	for _, c := range recorded[struct {
		JSON, Repr, YAML, Reread string
		NiceJSON                 string `json:"nice_json"`
		Style                    dumpOptions
	}](t, "printing.jsonl") {
		v := fromJSON(t, c.JSON)
		check := func(what, want string) func(string, error) {
			return func(got string, err error) {
				if err != nil || got != want {
					t.Errorf("%s of %s: %v\n got %q\nwant %q", what, c.JSON, err, got, want)
				}
			}
		}
		check("repr", c.Repr)(value.Repr(v), nil)
		check("JSON", c.JSON)(codec.DumpJSON(v, codec.JSONStyle{}))
		check("nice JSON", c.NiceJSON)(codec.DumpJSON(v, codec.JSONStyle{Indent: new("  "), SortKeys: true, KeepUnicode: true}))
		check("YAML", c.YAML)(codec.DumpYAML(v, c.Style.style()))
		if c.Style.Scalars == "" { // the other styles write the bare tag `!`, which is not read
			reread, err := codec.ParseYAML(c.YAML)
			check("rereading "+c.YAML, c.Reread)(value.Repr(reread), err)
		}
	}
}

func TestComputingAgreesWithPython(t *testing.T) {
	for _, c := range recorded[struct {
		Op, A, B string
		Want     *string
	}](t, "computing.jsonl") {
		a, b := fromJSON(t, c.A), fromJSON(t, c.B)
		var got value.Value
		var err error
		switch c.Op {
		case "yaml":
			got, err = codec.ParseYAML(value.Str(a))
		case "format":
			got, err = py.Format(a, []value.Value{b}, nil)
		default:
			got, err = py.Operate(c.Op, a, b)
		}
		switch {
		case c.Want == nil && err == nil:
			t.Errorf("%s %s %s = %s, want an error", c.A, c.Op, c.B, value.Repr(got))
		case c.Want != nil && (err != nil || value.Repr(got) != *c.Want):
			t.Errorf("%s %s %s = %s, %v; want %s", c.A, c.Op, c.B, value.Repr(got), err, *c.Want)
		}
	}
}
