package possible

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Texts lists the ways in which v may print.
func Texts(v value.Value) []string {
	var texts []string
	for _, option := range Options(v) {
		text := Unknown
		switch option.(type) {
		case nil:
			text = ""
		case string, bool, int, float64:
			text = value.Str(option)
		}
		texts = appendNew(texts, text)
	}
	return texts
}

// Given is Texts without the empty one, which stands for none.
func Given(v value.Value) []string {
	return slices.DeleteFunc(Texts(v), func(text string) bool { return text == "" })
}

func appendNew(texts []string, text string) []string {
	if slices.Contains(texts, text) {
		return texts
	}
	return append(texts, text)
}

// mostSpellings bounds the ways in which one line may be written.
const mostSpellings = 64

// longestText stops variables that each repeat the one before.
const longestText = 4 << 20

// Concat returns parts, printed one after another. Text of one line is a choice of
// its spellings. Longer text would have too many: it is one text, which holds
// every spelling of each line.
func Concat(parts ...value.Value) value.Value {
	var done strings.Builder
	line := []string{""}
	for _, part := range parts {
		texts := Texts(part)
		if len(texts) == 0 || len(texts)*len(line) > mostSpellings && !strings.Contains(strings.Join(texts, ""), "\n") {
			texts = []string{Unknown}
		}
		var next []string
		for _, text := range texts {
			first, rest, ends := strings.Cut(text, "\n")
			if !ends {
				for _, start := range line {
					next = appendNew(next, start+first)
				}
				continue
			}
			for _, start := range line {
				done.WriteString(start + first + "\n")
			}
			last := strings.LastIndexByte(rest, '\n') + 1
			done.WriteString(rest[:last])
			next = appendNew(next, rest[last:])
		}
		if line = next; len(line) > mostSpellings {
			line = []string{Unknown}
		}
		if done.Len()+len(line)*len(line[0]) > longestText {
			return Unknown
		}
	}
	if done.Len() > 0 {
		return done.String() + strings.Join(line, "\n")
	}
	return Join(value.Strings(line).Items()...)
}
