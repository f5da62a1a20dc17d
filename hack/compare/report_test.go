package main

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/kubelet"
)

func sideOf(object fields) *side {
	noon := time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)
	return &side{Objects: snapshot{"Secret a": object}, Runs: []outcome{{}}, From: noon, To: noon.Add(time.Hour)}
}

func TestOnlyChanceAndTimeAreExcused(t *testing.T) {
	const a, b, c, d = "aaaaaaaaaa", "bbbbbbbbbb", "cccccccccc", "dddddddddd"
	key := func(size int) string {
		return `{"key":"` + base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "KEY", Bytes: make([]byte, size)})) + `"}`
	}
	quoted := func(size int) string {
		return fmt.Sprintf(`{"key":%q}`, pem.EncodeToMemory(&pem.Block{Type: "KEY", Bytes: make([]byte, size)}))
	}
	// Each value is given as Ansible has it, as ours has it, and as ours has it again.
	for name, test := range map[string]struct {
		values    map[string]random
		different string
	}{
		"the same":                      {map[string]random{".x": {a, a, a}}, ""},
		"a random value":                {map[string]random{".x": {a, b, c}}, ""},
		"punctuation on one side only":  {map[string]random{".x": {`"aaaa:aaaa,"`, `"` + b + `"`, `"` + c + `"`}}, ""},
		"another separator":             {map[string]random{".x": {`"k:` + a + `"`, `"k,` + b + `"`, `"k,` + c + `"`}}, ".x"},
		"a constant":                    {map[string]random{".x": {a, b, b}}, ".x"},
		"a number and its text":         {map[string]random{".x": {`1`, `"1"`, `"1"`}}, ".x"},
		"a missing field":               {map[string]random{".x": {a, absent, absent}}, ".x"},
		"an extra random field":         {map[string]random{".x": {absent, b, c}}, ".x"},
		"another length":                {map[string]random{".x": {a + a, b, c}}, ".x"},
		"a random value in a file":      {map[string]random{".x": {a, b, c}, ".y": {"key = " + a, "key = " + b, "key = " + c}}, ""},
		"a word beside it":              {map[string]random{".y": {"on = " + a, "no = " + b, "no = " + c}}, ".y"},
		"one password where two were":   {map[string]random{".x": {a, b, c}, ".y": {d, b, c}}, ".y"},
		"two passwords where one was":   {map[string]random{".x": {a, b, c}, ".y": {a, c, d}}, ".y"},
		"keys of about one size":        {map[string]random{".x": {key(1024), key(1027), key(1030)}}, ""},
		"a smaller key":                 {map[string]random{".x": {key(2048), key(1027), key(1030)}}, ".x"},
		"quoted keys of about one size": {map[string]random{".x": {quoted(1024), quoted(1027), quoted(1030)}}, ""},
		"a smaller quoted key":          {map[string]random{".x": {quoted(2048), quoted(1027), quoted(1030)}}, ".x"},
		"times of the runs":             {map[string]random{".x": {"2026-01-31T12:01:00Z", "2026-01-31T12:02:00Z", "2026-01-31T12:03:00Z"}}, ""},
		"another layout":                {map[string]random{".x": {"2026-01-31T12:01:00", "2026-01-31 12:02:00", "2026-01-31 12:03:00"}}, ".x"},
		"other times":                   {map[string]random{".x": {"2020-01-31T12:01:00Z", "2020-01-31T12:02:00Z", "2020-01-31T12:02:00Z"}}, ".x"},
	} {
		objects := [3]fields{{}, {}, {}}
		for path, values := range test.values {
			for i, value := range values {
				objects[i][path] = value
			}
		}
		differences, _ := compareSides(sideOf(objects[0]), sideOf(objects[1]), sideOf(objects[2]))
		got := ""
		for _, d := range differences {
			got += d.Path
		}
		if got != test.different {
			t.Errorf("%s: got differences at %q, want %q", name, got, test.different)
		}
	}
}

func TestObjectsWithRandomNamesArePaired(t *testing.T) {
	named := func(name, size string) *side {
		s := sideOf(nil)
		s.Objects = snapshot{"Job a/" + name: {".metadata.name": `"` + name + `"`, uidPath: `"uid-` + name + `"`, ".size": size}}
		return s
	}
	for name, test := range map[string]struct {
		ours, again, size string
		differences       int
	}{
		"random":              {"backup-bbbbb", "backup-ccccc", "1", 0},
		"with another field":  {"backup-bbbbb", "backup-ccccc", "2", 1},
		"another fixed name":  {"backup-bbbbb", "backup-bbbbb", "1", 2},
		"a name that is long": {"backup-bbbbbb", "backup-cccccc", "1", 2},
	} {
		got, _ := compareSides(named("backup-aaaaa", "1"), named(test.ours, test.size), named(test.again, test.size))
		if len(got) != test.differences {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestACommandOnStandardInputIsComparedAsArguments(t *testing.T) {
	const line = `set -- /bin/sh -c 'echo "a"'"$nl"'b'; command -v "$1" >/dev/null || exit 127; exec "$@"` + "\n"
	got, err := unwrap(kubelet.Command{Arguments: []string{"/bin/sh", "-c", `IFS= read -r line; eval "$line"`}, Stdin: strings.NewReader(line)})
	if want := []string{"/bin/sh", "-c", "echo \"a\"\nb"}; err != nil || !reflect.DeepEqual(got.Arguments, want) {
		t.Errorf("got %q and %v", got.Arguments, err)
	}
}

func TestEachKindOfDifferenceDecidesTheVerdict(t *testing.T) {
	type findings struct {
		ours                *side
		takeOver, goingBack visit
	}
	change := []difference{{place{"Secret a", ".x"}, "1", "2"}}
	for want, spoil := range map[string]func(*findings){
		"": func(*findings) {},
		"DIFFERENT\n  Secret a .x\n    Ansible: 1\n    ours:    nothing": func(f *findings) { f.ours.Objects["Secret a"] = fields{} },
		"first run: DIFFERENT":     func(f *findings) { f.ours.Runs[0].Failure = "no status" },
		"Taking over: DIFFERENT":   func(f *findings) { f.takeOver.changes = change },
		"same objects: DIFFERENT":  func(f *findings) { f.takeOver.run.Recap.Changed++ },
		"Going back: DIFFERENT":    func(f *findings) { f.goingBack.changes = change },
		"The finalizer: DIFFERENT": func(f *findings) { f.goingBack.finalized = change },
	} {
		finalized := visit{finalizer: outcome{Recap: recap{OK: 1}}}
		f := findings{sideOf(fields{".x": "1"}), finalized, finalized}
		spoil(&f)
		var out strings.Builder
		err := (&report{out: &out}).verdict(sideOf(fields{".x": "1"}), f.ours, f.ours, &f.takeOver, &f.goingBack)
		if errors.Is(err, errDifferent) != (want != "") || !strings.Contains(out.String(), want) {
			t.Errorf("got %v, and\n%s\nwant %q", err, &out, want)
		}
	}
}

func TestConditionsThatASchemaPrunedAreDropped(t *testing.T) {
	own := map[string]any{"type": "Ready"}
	if got := without([]any{map[string]any{}, own, map[string]any{"type": "Running"}}, afterSuccess); !reflect.DeepEqual(got, []any{own}) {
		t.Errorf("got %v, want only the playbook's own condition", got)
	}
}
