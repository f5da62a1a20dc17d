package lookups

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/binding"
	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/spell"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	// A word runs to the next white space outside quotes.
	inlineWord    = regexp.MustCompile(`(?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\S)+`)
	inlineEscapes = strings.NewReplacer(`\\`, `\`, `\t`, "\t", `\n`, "\n", `\r`, "\r", `\'`, `'`, `\"`, `"`)
)

// splitInline takes the key=value words out of a term such as "file length=8".
func splitInline(term string) (rest string, inline *value.Map) {
	inline = value.NewMap(0)
	var words []string
	for _, word := range inlineWord.FindAllString(term, -1) {
		name, text, found := strings.Cut(word, "=")
		if !found || name == "" || strings.HasSuffix(name, `\`) {
			words = append(words, strings.ReplaceAll(word, `\=`, "="))
			continue
		}
		if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
			text = text[1:last]
		}
		inline.Set(name, inlineEscapes.Replace(text))
	}
	return strings.Join(words, " "), inline
}

// withInline lays the options that a term gives over the lookup's own.
func withInline(scope plugin.Scope, declared []plugin.Arg, options, inline *value.Map) (*value.Map, error) {
	if inline.Len() == 0 {
		return options, nil
	}
	for key := range inline.All() {
		if !slices.ContainsFunc(declared, func(o plugin.Arg) bool { return key == o.Name || slices.Contains(o.Aliases, value.Str(key)) }) {
			return nil, fmt.Errorf("%s is not a valid option%s", key, spell.Hint(value.Str(key), namesOf(declared)))
		}
	}
	return binding.Bind(declared, plugin.Rules{}, false, py.Merge(options, inline, false), hosting.Of(scope))
}

func namesOf(options []plugin.Arg) (names []string) {
	for _, option := range options {
		names = append(names, option.Name)
	}
	return names
}
