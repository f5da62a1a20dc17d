package redact

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escaping is one way in which text is quoted. read decodes the escape that
// s starts with, and returns its length, or 0 if there is none.
type escaping struct {
	starts string
	read   func(s string) (decoded string, length int)
}

var escapings = []escaping{
	{`\`, readBackslash},
	{"%", readPercent},
	{"%+", readQuery},
	{"'&", readQuoted},
}

// each decodes text, and tells visit what each part of it stands for.
func (e escaping) each(text string, visit func(decoded string, start, end int, escaped bool)) {
	for at, from := 0, 0; at < len(text); {
		i := strings.IndexAny(text[from:], e.starts)
		if i < 0 {
			visit(text[at:], at, len(text), false)
			return
		}
		from += i
		decoded, length := e.read(text[from:])
		if length == 0 {
			from++
			continue
		}
		visit(text[at:from], at, from, false)
		visit(decoded, from, from+length, true)
		from += length
		at = from
	}
}

// decode returns text without its escapes, and false if it has none.
func (e escaping) decode(text string) (string, bool) {
	if !slices.ContainsFunc([]byte(e.starts), func(c byte) bool { return strings.IndexByte(text, c) >= 0 }) { // far faster than IndexAny
		return text, false
	}
	var out strings.Builder
	found := false
	e.each(text, func(decoded string, start, end int, escaped bool) {
		if found = found || escaped; end-start < len(text) || escaped {
			out.WriteString(decoded)
		}
	})
	return out.String(), found
}

// locate returns the places in text of hits in its decoded form.
func (e escaping) locate(text string, hits []hit) []hit {
	var places []hit // for each decoded byte
	e.each(text, func(decoded string, start, end int, escaped bool) {
		for i := range len(decoded) {
			if escaped {
				places = append(places, hit{start, end})
			} else {
				places = append(places, hit{start + i, start + i + 1})
			}
		}
	})
	for i, h := range hits {
		hits[i] = hit{places[h.start].start, places[h.end-1].end}
	}
	return hits
}

// readBackslash reads the escapes of JSON, Python, Go and YAML.
func readBackslash(s string) (string, int) {
	if len(s) > 1 && strings.ContainsRune(`'"/`, rune(s[1])) {
		return s[1:2], 2
	}
	const pair = len(`\ud83d\ude00`)
	if len(s) >= pair && s[1] == 'u' && s[6:8] == `\u` {
		high, _ := strconv.ParseUint(s[2:6], 16, 16) // zero is no surrogate
		low, _ := strconv.ParseUint(s[8:pair], 16, 16)
		if r := utf16.DecodeRune(rune(high), rune(low)); r != utf8.RuneError {
			return string(r), pair
		}
	}
	r, isRune, rest, err := strconv.UnquoteChar(s, 0)
	switch {
	case err != nil:
		return "", 0
	case isRune:
		return string(r), len(s) - len(rest)
	}
	return string([]byte{byte(r)}), len(s) - len(rest)
}

func readPercent(s string) (string, int) {
	if len(s) >= 3 {
		if b, err := strconv.ParseUint(s[1:3], 16, 8); err == nil {
			return string([]byte{byte(b)}), 3
		}
	}
	return "", 0
}

func readQuery(s string) (string, int) {
	if s[0] == '+' {
		return " ", 1
	}
	return readPercent(s)
}

// quotings are those of a shell, of YAML and of HTML.
var quotings = [][2]string{
	{`'"'"'`, "'"}, {`'\''`, "'"}, {"''", "'"},
	{"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}, {"&#34;", `"`}, {"&quot;", `"`}, {"&#39;", "'"},
}

func readQuoted(s string) (string, int) {
	for _, q := range quotings {
		if strings.HasPrefix(s, q[0]) {
			return q[1], len(q[0])
		}
	}
	return "", 0
}
