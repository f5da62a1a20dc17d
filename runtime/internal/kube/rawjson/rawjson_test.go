package rawjson_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/rawjson"
)

var awkwardText = rapid.StringOfN(rapid.RuneFrom([]rune(`a"\{}[],: é`+"\n")), 0, 6, -1)

func anyValue(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{awkwardText.AsAny(), rapid.Int().AsAny(), rapid.Bool().AsAny(), rapid.Just[any](nil)}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(anyValue(depth-1), 0, 3).AsAny(), rapid.MapOfN(awkwardText, anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestSplitsAsEncodingJSONDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, _ := json.MarshalIndent(rapid.SliceOf(anyValue(3)).Draw(t, "items"), "", rapid.SampledFrom([]string{"", " "}).Draw(t, "indent"))
		var want, sliced, streamed []json.RawMessage
		if err := json.Unmarshal(text, &want); err != nil {
			t.Fatal(err)
		}
		for item := range rawjson.Items(text) {
			sliced = append(sliced, item)
		}
		stream := rawjson.NewStream(iotest.OneByteReader(bytes.NewReader(text)))
		err := stream.Each(func() error {
			item, err := stream.Next()
			streamed = append(streamed, bytes.Clone(item))
			return err
		})
		if len(want) == 0 {
			want = nil
		}
		if diff := cmp.Diff(want, sliced) + cmp.Diff(want, streamed); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestStringDecodesEscapes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := awkwardText.Draw(t, "text")
		text, _ := json.Marshal(map[string]any{"a": anyValue(2).Draw(t, "before"), "b": map[string]string{"c": want}})
		if got := rawjson.String(text, "b", "c"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestTruncatedStreamIsAnError(t *testing.T) {
	const whole = `[{"a":"b\""},12]`
	for length := range len(whole) {
		stream := rawjson.NewStream(strings.NewReader(whole[:length]))
		err := stream.Each(func() error {
			_, err := stream.Next()
			return err
		})
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: got %v", whole[:length], err)
		}
	}
}

func TestMeasureAndReplaceAtIgnoreBracketsInStrings(t *testing.T) {
	const text = `{"a": ["[[\"[", {"b": [1, {}]}], "c": {"d": "}"}}`
	if got := rawjson.Measure([]byte(text)).Depth; got != 5 {
		t.Errorf("got the depth %d, want 5", got)
	}
	got := rawjson.ReplaceAt([]byte(text), 2, func([]byte) []byte { return []byte("0") })
	if want := `{"a": ["[[\"[", 0], "c": {"d": "}"}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
