package codec

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// The YAML library refuses three things that libyaml, and so Ansible, reads: a '?'
// inside a plain scalar in [] or {}, as in a URL; JSON's escape \/; and %YAML 1.2.
// Text that it refuses is read again with stand-ins of the same width. Those in
// scalars are noncharacters, which Unicode sets aside for such use.
const (
	questionStandIn = "\ufdd0"
	slashStandIn    = "\ufdd1\ufdd1"
)

// refusedSpellings also matches \\, so that its second half starts no escape.
var refusedSpellings = regexp.MustCompile(`(?m)^\x{feff}?%YAML 1\.2|\\[\\/]|[^\s\[{,?-] *\?+|[^\s]-\?+`)

// withStandIns reports false if it has nothing to offer.
func withStandIns(text string) (string, bool) {
	changed := refusedSpellings.ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found == `\/`:
			return slashStandIn
		case strings.HasSuffix(found, "1.2"):
			return strings.TrimSuffix(found, "2") + "1"
		}
		return strings.ReplaceAll(found, "?", questionStandIn)
	})
	return changed, changed != text && !strings.ContainsAny(text, questionStandIn+slashStandIn)
}

// restoreStandIns undoes withStandIns in the scalars under n.
func restoreStandIns(n *yaml.Node) {
	slash := `\/`
	if n.Style&yaml.DoubleQuotedStyle != 0 {
		slash = "/"
	}
	n.Value = strings.ReplaceAll(strings.ReplaceAll(n.Value, questionStandIn, "?"), slashStandIn, slash)
	for _, child := range n.Content {
		restoreStandIns(child)
	}
}
