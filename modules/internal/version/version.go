// Package version reads version numbers into keys that py.Compare orders.
package version

import (
	"cmp"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Scheme returns the key of a version, or an error if it has another form.
type Scheme func(text string) (*value.List, error)

// Schemes are the values of the version test's version_type.
var Schemes = map[string]Scheme{"loose": Loose, "strict": strict, "semver": semantic, "semantic": semantic, "pep440": pep440}

var loosePart = regexp.MustCompile(`[0-9]+|[a-z]+|[^0-9a-z.]+`)

// Loose takes any text as a run of numbers and words. A number and a word in
// the same place cannot be ordered.
func Loose(text string) (*value.List, error) {
	key := value.NewList()
	for _, part := range loosePart.FindAllString(text, -1) {
		key.Append(numberOrWord(part))
	}
	return key, nil
}

func numberOrWord(part string) value.Value {
	if strings.Trim(part, "0123456789") != "" || len(part) > limit.IntegerBits.Max() {
		return part
	}
	n, _ := new(big.Int).SetString("0"+part, 10)
	return value.Integer(n)
}

// In a key, these stand before the parts that may be missing.
const (
	earliest = iota
	middle
	latest
)

// syntax returns a function that splits a version into the pattern's groups.
func syntax(name, pattern string) func(text string) ([]string, error) {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return func(text string) ([]string, error) {
		if groups := compiled().FindStringSubmatch(text); groups != nil {
			return groups, nil
		}
		return nil, fmt.Errorf("not a valid %s version", name)
	}
}

var strictSyntax = syntax("strict", `^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?\n?$`)

func strict(text string) (*value.List, error) {
	g, err := strictSyntax(text)
	if err != nil {
		return nil, err
	}
	return value.NewList(numberOrWord(g[1]), numberOrWord(g[2]), numberOrWord(g[3]), cmp.Or(g[4], "final"), numberOrWord(g[5])), nil
}

var semanticSyntax = syntax("semantic", strings.NewReplacer("NUMBER", `(0|[1-9]\d*)`, "LABEL", `(?:0|[1-9]\d*|\d*[a-zA-Z-][0-9a-zA-Z-]*)`).Replace(
	`^NUMBER\.NUMBER\.NUMBER(?:-(LABEL(?:\.LABEL)*))?(?:\+[0-9a-zA-Z-]+(?:\.[0-9a-zA-Z-]+)*)?\n?$`))

func semantic(text string) (*value.List, error) {
	g, err := semanticSyntax(text)
	if err != nil {
		return nil, err
	}
	key := value.NewList(numberOrWord(g[1]), numberOrWord(g[2]), numberOrWord(g[3]), g[4] == "")
	appendLabels(key, g[4], earliest)
	return key, nil
}

// appendLabels adds labels, of which the numbers rank before or after the words.
func appendLabels(key *value.List, labels string, numberRank int) {
	for label := range strings.FieldsFuncSeq(labels, func(r rune) bool { return r == '.' }) {
		if part := numberOrWord(label); part == label {
			key.Append(middle, part)
		} else {
			key.Append(numberRank, part)
		}
	}
}

var pep440Syntax = syntax("PEP 440", `^v?(?:(\d+)!)?(\d+(?:\.\d+)*)`+
	`(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?`+
	`(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?`+
	`([-_.]?dev[-_.]?(\d*))?`+
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

func pep440(text string) (*value.List, error) {
	g, err := pep440Syntax(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		return nil, err
	}
	release, _ := Loose(g[2])
	for release.Len() > 0 && release.Items()[release.Len()-1] == 0 {
		release.SetItems(release.Items()[:release.Len()-1])
	}
	phase, isPost, isDev := g[3], g[5] != "", g[8] != ""
	key := value.NewList(numberOrWord(g[1]), release)
	switch {
	case phase != "":
		key.Append(middle, min(phase[:1], "c"), numberOrWord(g[4]))
	case isDev && !isPost:
		key.Append(earliest)
	default:
		key.Append(latest)
	}
	key.Append(isPost, numberOrWord(g[6]+g[7]), !isDev, numberOrWord(g[9]))
	appendLabels(key, strings.NewReplacer("-", ".", "_", ".").Replace(g[10]), latest)
	return key, nil
}
