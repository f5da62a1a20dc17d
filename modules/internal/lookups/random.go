package lookups

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyrandom"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The character classes of Python's string module.
const (
	lowercase   = "abcdefghijklmnopqrstuvwxyz"
	uppercase   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	whitespace  = " \t\n\r\v\f"
)

// draw picks count characters from alphabet.
func draw(source *pyrandom.Source, alphabet string, count int) ([]rune, error) {
	if alphabet == "" {
		return nil, errors.New("the options leave no characters to choose from")
	}
	if err := limit.SequenceLength.Check(count); err != nil {
		return nil, err
	}
	choices, drawn := []rune(alphabet), make([]rune, max(count, 0))
	for i := range drawn {
		drawn[i] = choices[source.Below(len(choices))]
	}
	return drawn, nil
}

var randomChoiceLookup = &plugin.Lookup{
	Name: "ansible.builtin.random_choice",
	Doc:  "Returns one of its terms.",
	Run: func(scope plugin.Scope, terms []value.Value, _ *value.Map) ([]value.Value, error) {
		if len(terms) == 0 {
			return nil, nil
		}
		return []value.Value{terms[pyrandom.System(scope.Host().Random()).Below(len(terms))]}, nil
	},
}

var randomStringLookup = &plugin.Lookup{
	Name: "community.general.random_string",
	Doc:  "Generates a random string, which is treated as a secret.",
	Options: []plugin.Arg{
		{Name: "length", Type: plugin.Int, Default: 8},
		{Name: "upper", Type: plugin.Bool, Default: true},
		{Name: "lower", Type: plugin.Bool, Default: true},
		{Name: "numbers", Type: plugin.Bool, Default: true},
		{Name: "special", Type: plugin.Bool, Default: true},
		{Name: "min_numeric", Type: plugin.Int, Default: 0},
		{Name: "min_upper", Type: plugin.Int, Default: 0},
		{Name: "min_lower", Type: plugin.Int, Default: 0},
		{Name: "min_special", Type: plugin.Int, Default: 0},
		{Name: "override_special", Type: plugin.String},
		{Name: "override_all", Type: plugin.String},
		{Name: "ignore_similar_chars", Type: plugin.Bool, Default: false},
		{Name: "similar_chars", Type: plugin.String, Default: "il1LoO0"},
		{Name: "base64", Type: plugin.Bool, Default: false},
		{Name: "seed", Type: plugin.String},
	},
	Run: randomString,
}

func randomString(scope plugin.Scope, _ []value.Value, options *value.Map) ([]value.Value, error) {
	source, err := pyrandom.New(options.Dig("seed"), scope.Host().Random())
	if err != nil {
		return nil, err
	}
	alphabet, drawn, err := drawMinimums(source, options)
	if err != nil {
		return nil, err
	}
	rest, err := draw(source, alphabet, options.Int("length")-len(drawn))
	if err != nil {
		return nil, err
	}
	drawn = append(drawn, rest...)
	if !options.Has("seed") {
		source.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	}
	text := string(drawn)
	scope.Host().AddSecret(text)
	if options.Bool("base64") {
		text = base64.StdEncoding.EncodeToString([]byte(text))
	}
	return []value.Value{taint.MarkOrigin(text, trait.Secret)}, nil
}

// drawMinimums returns the characters that the options allow, and draws those
// that the min_ options demand.
func drawMinimums(source *pyrandom.Source, options *value.Map) (alphabet string, drawn []rune, err error) {
	if options.Bool("override_all") {
		return options.String("override_all"), nil, nil
	}
	var similar string
	if options.Bool("ignore_similar_chars") {
		similar = options.String("similar_chars")
	}
	classes := map[string]string{
		"upper": without(uppercase, similar), "lower": without(lowercase, similar), "numbers": without(digits, similar),
		"special": cmp.Or(options.String("override_special"), without(punctuation, similar)),
	}
	for _, class := range []string{"upper", "lower", "numbers", "special"} {
		if options.Bool(class) {
			alphabet += classes[class]
		}
	}
	for _, least := range [][2]string{{"min_numeric", "numbers"}, {"min_lower", "lower"}, {"min_upper", "upper"}, {"min_special", "special"}} {
		if count := options.Int(least[0]); count > 0 {
			more, err := draw(source, classes[least[1]], count)
			if err != nil {
				return "", nil, err
			}
			drawn = append(drawn, more...)
		}
	}
	return alphabet, drawn, nil
}

func without(alphabet, unwanted string) string {
	return string(slices.DeleteFunc([]rune(alphabet), func(r rune) bool { return strings.ContainsRune(unwanted, r) }))
}
