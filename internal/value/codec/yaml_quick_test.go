package codec

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const manifest = `---
# A comment
apiVersion: apps/v1
metadata:
  name: shop  # another
  labels: {"app.kubernetes.io/name": "webapp", tier: 'a b'}
  empty:

spec:
  replicas: 2
  containers:
    - name: web
      image: registry.example.com/shop:1.4
      args:
      - --port=80
      - [yes, 0644, {a: []}, --ssl=on, -1, -]
      -
      - - 1.5
  conf: |
    a = 1

      b # kept
  folded: >
    one
    two

    three
      more
    café
  quoted: ['it''s', "a\"b\n", ./x, .5, =]
  last: |-
    x
---
`

func agreesWithFullParser(t interface{ Fatalf(string, ...any) }, text string) bool {
	quick, ok := quickDocuments(text, false)
	if !ok {
		return false
	}
	full, err := (&yamlReader{}).documents(text)
	if got, want := value.Repr(value.NewList(quick...)), value.Repr(value.NewList(full...)); err != nil || got != want {
		t.Fatalf("%q: got %s, want %s, %v", text, got, want, err)
	}
	unsafe, _ := quickDocuments(text, true)
	if all := value.NewList(unsafe...); value.Repr(all) != value.Repr(value.NewList(full...)) || deep.TraitsOf(all)&trait.HasAuthored != 0 {
		t.Fatalf("%q: read as unsafe, it gave %#v", text, unsafe)
	}
	return true
}

func TestQuickYAMLReadsAManifest(t *testing.T) {
	if !agreesWithFullParser(t, manifest) {
		t.Error("it was left to the full parser")
	}
}

func TestQuickYAMLAgreesOnEditedManifests(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("\n~ ~  ~- ~: ~:~#~ #~|\n~---~\n---\n~\"~'~[~]~{~}~,~a~<<~?~...~>\n~>-~\\~é~\u2028~.~", "~"))
	rapid.Check(t, func(t *rapid.T) {
		text := manifest
		for range rapid.IntRange(1, 3).Draw(t, "edits") {
			at := rapid.IntRange(0, len(text)).Draw(t, "at")
			end := min(at+rapid.IntRange(0, 3).Draw(t, "cut"), len(text))
			text = text[:at] + pieces.Draw(t, "piece") + text[end:]
		}
		agreesWithFullParser(t, text)
	})
}

func FuzzQuickYAML(f *testing.F) {
	for _, seed := range []string{manifest, "a: b\n", "- a: |\n   x\n- {a: [b]}", "'a': \"b\"\n---\n- c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithFullParser(t, text) })
}

func BenchmarkParseYAML(b *testing.B) {
	for name, parse := range map[string]func(string) ([]value.Value, error){
		"quick": ParseYAMLAll,
		"full":  func(text string) ([]value.Value, error) { return (&yamlReader{}).documents(text) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := parse(manifest); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
