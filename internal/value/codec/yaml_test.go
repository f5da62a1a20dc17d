package codec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestYAMLErrorsNameTheLineAndTheCure(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for text, wants := range map[string][]string{
		"- name: a\n  debug:\n    msg: {{ x }}\n":              {"line 3:", "quote a value that starts with {{"},
		"- name: a\n  debug:\n    msg: {{ x }} y\n- name: b\n": {"line 3:", "quote a value that starts with {{"},
		"a: 1\nb:\n\tc: 2\n":                                   {"line 3:", "not tabs"},
		"a: 1\nb: c: d\ne: 2\n":                                {"line 2:", "quote a value that holds ': '"},
		"a:\n  b: 1\n  c: 2\n  d: 3\n e: 4\nf: 5\n":            {"line 5:", "line this up"},
		"a: 1\nb: \"\\d\"\n":                                   {"line 2:", "single quotes"},
		"a: 1\nb: caf\xe9 x\nc: 2\n":                           {"line 2:", "UTF-8"},
		"a: 1\n---\nb: 2\n":                                    {"line 2:", "single YAML document"},
		"a: 1\nb: 2020-13-45\n":                                {"line 2:", "quote the value"},
		"a:\u00a01\nb: 2\n":                                    {"line 2:", "no-break space"},
		"```yaml\na: 1\n```\n":                                 {"line 1:", "remove the lines"},
		"// note\n{\"a\": 1}\n":                                {"line 2:", "not //"},
		"a: [x?y]\nb: c: d\n":                                  {"line 2:", "quote a value that holds ': '"},
		"a: &x [*x]\n":                                         {"line 1:", "its own anchor"},
		bomb:                                                   {"alias-nodes"},
		strings.Repeat("[", 500) + strings.Repeat("]", 500):    {"data-depth"},
	} {
		_, err := codec.ParseYAML(text)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60q: got %v, want %q", text, err, want)
			}
		}
	}
}

func TestYAMLAsPeopleSaveIt(t *testing.T) {
	const clean = "a: |\n  one\n  two\nb: [1, x]\n"
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "# note\n---\n" + clean + "...\n", "\ufeff---\r\n" + clean, "%YAML 1.2\n---\n" + clean} {
		if v, err := codec.ParseYAML(text); err != nil || value.Repr(v) != `{'a': 'one\ntwo\n', 'b': [1, 'x']}` {
			t.Errorf("%q: got %s, %v", text, value.Repr(v), err)
		}
	}
}

func TestPositions(t *testing.T) {
	v, positions, err := codec.YAMLSource{}.Parse("# tasks\n- name: a\n  loop:\n    - x\n    -   y\n")
	if err != nil {
		t.Fatal(err)
	}
	task := v.(*value.List).Items()[0].(*value.Map)
	got := fmt.Sprint(positions.Of(task), positions.Key(task, "loop"), positions.Value(task, "name"), positions.Item(task.Dig("loop").(*value.List), 1))
	if want := "{2 3} {3 3} {2 9} {5 9}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// FuzzYAML checks that nothing panics, and that what is read can be written and read again.
func FuzzYAML(f *testing.F) {
	for _, seed := range []string{"a: &x {k: 1}\nb: {<<: *x}\n", "- 0644\n- 1:30\n- 2020-01-02\n- !!binary aGk=\n- |+\n  a\n\n", `{"a": [1.5, "\u00e9"]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = codec.ParseJSON(text)
		v, _, err := codec.YAMLSource{}.Parse(text)
		if err != nil {
			return
		}
		written, err := codec.DumpYAML(v, codec.YAMLStyle{KeepOrder: true, Flow: codec.FlowNever})
		if err != nil {
			return
		}
		if again, err := codec.ParseYAML(written); err != nil || value.Repr(again) != value.Repr(v) {
			t.Fatalf("%s was written as %q and read as %s, %v", value.Repr(v), written, value.Repr(again), err)
		}
	})
}

func TestAFaultInAManifestIsPlacedByItsField(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Service\n---\nkind: Pod\nspec:\n  - image: a: hunter2\n": "line 5: invalid YAML near 'image' in the Pod: mapping values",
		"kind: Secret\ndata:\n  token: a\nhunter2\nmore: b\n":           " in the Secret: ",
		"kind: Service\n---\nhunter: a: b\n":                            "line 3: invalid YAML: mapping values",
	} {
		if _, err := codec.ParseYAMLAll(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
