package taint

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// TraceLines is Trace for YAML that a foreign engine has rendered from input, and in
// which a secret may be encoded, hashed or spread over lines. The result is unsafe.
//
// A line is secret unless render gives it again with placeholders in the secrets' stead.
// Its indentation and its key are not, if they come again, so the rest still parses as it did.
func TraceLines(render func(input value.Value) (string, error), text string, input value.Value) value.Value {
	if deep.AllTraits(input)&trait.HasSecret == 0 {
		return Unsafe(text)
	}
	again, err := render(withPlaceholders(input))
	if err != nil {
		return raise(Unsafe(text), trait.Secret)
	}
	public := map[string]bool{}
	for line := range strings.Lines(again) {
		public[line], public[line[:valueStart(line)]] = true, true
	}
	origins, at := slices.Repeat([]trait.Origin{trait.Outside}, len(text)), 0
	for line := range strings.Lines(text) {
		if !public[line] {
			start := valueStart(line)
			if !public[line[:start]] {
				start = indentation(line)
			}
			for i := start; i < len(strings.TrimSuffix(line, "\n")); i++ {
				origins[at+i] = trait.Secret
			}
		}
		at += len(line)
	}
	return WithOrigins(Unsafe(text), origins)
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// valueStart skips a line's indentation, and its dash and its key if it has them.
func valueStart(line string) int {
	if key, _, ok := strings.Cut(line, ": "); ok {
		return len(key) + len(": ")
	}
	return len(line) - len(strings.TrimPrefix(line[indentation(line):], "- "))
}
