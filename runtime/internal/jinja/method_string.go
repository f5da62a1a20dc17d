package jinja

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func newStringMethods() methodTable {
	table := methodTable{
		"count":      takes("sub start? end?", countIn),
		"find":       finder(strings.Index, false),
		"rfind":      finder(strings.LastIndex, false),
		"index":      finder(strings.Index, true),
		"rindex":     finder(strings.LastIndex, true),
		"startswith": affixTest(strings.HasPrefix),
		"endswith":   affixTest(strings.HasSuffix),

		"strip":        stripper(strings.TrimFunc),
		"lstrip":       stripper(strings.TrimLeftFunc),
		"rstrip":       stripper(strings.TrimRightFunc),
		"removeprefix": affixRemover(strings.TrimPrefix),
		"removesuffix": affixRemover(strings.TrimSuffix),
		"replace":      takes("old new count?", replace).deriving(),
		"translate":    takes("table", translate).deriving(),
		"maketrans":    takes("x y? z?", makeTranslation),
		"expandtabs":   takes("tabsize?", expandTabs).named().deriving(),

		"split":      splitter(split),
		"rsplit":     splitter(splitFromRight),
		"splitlines": takes("keepends?", splitLines).named().deriving(),
		"partition":  partitioner(false),
		"rpartition": partitioner(true),
		"join":       takes("iterable", joinStrings),

		"ljust":  padder(func(int, int) int { return 0 }),
		"rjust":  padder(func(margin, _ int) int { return margin }),
		"center": padder(func(margin, width int) int { return margin/2 + margin&width&1 }),
		"zfill":  takes("width", zeroFill).deriving(),

		"encode":     takes("encoding? errors?", encode).named(),
		"format":     takesAnything(func(c *invocation) value.Value { return c.format(c.args, c.keywords) }),
		"format_map": takes("mapping", formatMap),
	}
	maps.Copy(table, caseMethods())
	maps.Copy(table, containerMethods())
	return table
}

func (c *invocation) string() string { return value.Str(c.self) }

// fits checks the size of a string that is about to be made of n copies of
// something and a rest.
func (c *invocation) fits(n, each, rest int) bool {
	bound := limit.RenderedBytes
	return c.check(bound.Check(min(n, bound.Max()+1)*each + rest))
}

// window returns the part of the receiver between the arguments start and end,
// and its index. ok is false when it starts beyond its end.
func (c *invocation) window() (part string, start int, ok bool) {
	s := c.string()
	if len(c.args) == 1 {
		return s, 0, true
	}
	length := utf8.RuneCountInString(s)
	r, err := sliceIndexes(c.arg(1), c.arg(2), nil, length)
	if asked, _ := sliceBound(c.arg(1), 0); !c.check(err) || r.start > r.stop || asked > length {
		return "", 0, false
	}
	return s[byteOffset(s, r.start):byteOffset(s, r.stop)], r.start, true
}

func countIn(c *invocation) value.Value {
	sub := c.text(0, "")
	if part, _, ok := c.window(); ok {
		return strings.Count(part, sub)
	}
	return 0
}

func finder(find func(s, sub string) int, mustFind bool) *method {
	return takes("sub start? end?", func(c *invocation) value.Value {
		part, start, ok := c.window()
		if i := find(part, c.text(0, "")); ok && i >= 0 {
			return start + utf8.RuneCountInString(part[:i])
		}
		if mustFind {
			return c.failf("substring not found")
		}
		return -1
	})
}

func affixTest(has func(s, affix string) bool) *method {
	return takes("affix start? end?", func(c *invocation) value.Value {
		affixes := c.args[:1]
		if tuple, ok := c.args[0].(*value.List); ok && tuple.IsTuple() {
			affixes = tuple.Items()
		}
		part, _, inside := c.window()
		return slices.ContainsFunc(affixes, func(v value.Value) bool {
			affix, ok := value.AsString(v)
			if !ok {
				c.mistyped(0, "a string or a tuple of strings")
			}
			return inside && has(part, affix)
		})
	})
}

func stripper(trim func(string, func(rune) bool) string) *method {
	return takes("chars?", func(c *invocation) value.Value {
		if c.arg(0) == nil {
			return trim(c.string(), isSpace)
		}
		chars := c.text(0, "")
		return trim(c.string(), func(r rune) bool { return strings.ContainsRune(chars, r) })
	}).deriving()
}

func affixRemover(remove func(s, affix string) string) *method {
	return takes("affix", func(c *invocation) value.Value { return remove(c.string(), c.text(0, "")) }).deriving()
}

func replace(c *invocation) value.Value {
	s, old, replacement, count := c.string(), c.text(0, ""), c.text(1, ""), c.integer(2, -1)
	if found := strings.Count(s, old); count < 0 || count > found {
		count = found
	}
	if !c.fits(count, len(replacement)-len(old), len(s)) {
		return nil
	}
	return strings.Replace(s, old, replacement, count)
}

func translate(c *invocation) value.Value {
	var out strings.Builder
	table := c.args[0]
	if _, isText := value.AsString(table); isText { // indexing text takes a scan each time
		table = value.NewList(c.items(table)...)
	}
	for _, r := range c.string() {
		v, found, err := itemOf(table, int(r))
		code, isCode := value.AsInt(v)
		text, isText := value.AsString(v)
		switch {
		case !c.check(err) || !c.fits(0, 0, out.Len()):
			return nil
		case !found:
			out.WriteRune(r)
		case isCode && 0 <= code && code <= unicode.MaxRune:
			out.WriteRune(rune(code))
		case isText:
			out.WriteString(text)
		case v != nil:
			return c.failf("the table must give a character's code, a string or None")
		}
	}
	// A table of codes shows no taint, yet data may have made it.
	return taint.Data(out.String())
}

func makeTranslation(c *invocation) value.Value {
	table := value.NewMap(0)
	if c.has(1) {
		from, to := []rune(c.text(0, "")), []rune(c.text(1, ""))
		if len(from) != len(to) {
			return c.failf("the first two arguments must have equal length")
		}
		for i, r := range from {
			table.Set(int(r), int(to[i]))
		}
		for _, r := range c.text(2, "") {
			table.Set(int(r), nil)
		}
		return table
	}
	given, ok := c.args[0].(*value.Map)
	if !ok {
		c.mistyped(0, "a dict")
	}
	for key, v := range given.All() {
		if s, _ := value.AsString(key); utf8.RuneCountInString(s) == 1 {
			r, _ := utf8.DecodeRuneInString(s)
			key = int(r)
		} else if _, ok := key.(int); !ok {
			return c.failf("each key must be one character or its code")
		}
		table.Set(key, v)
	}
	return table
}

func expandTabs(c *invocation) value.Value {
	size := c.integer(0, 8)
	var out strings.Builder
	column := 0
	for _, r := range c.string() {
		switch {
		case r != '\t':
			out.WriteRune(r)
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
		case size > 0 && c.fits(size, 1, out.Len()):
			out.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return out.String()
}

// A splitFunc cuts s at most cuts times: at separator, or at runs of space when
// that is empty.
type splitFunc func(s, separator string, cuts int) []string

func splitter(split splitFunc) *method {
	return takes("sep? maxsplit?", func(c *invocation) value.Value {
		var separator string
		if c.arg(0) != nil {
			if separator = c.text(0, ""); separator == "" {
				return c.failf("empty separator")
			}
		}
		cuts := c.integer(1, -1)
		if cuts < 0 || cuts > limit.SequenceLength.Max() {
			cuts = limit.SequenceLength.Max()
		}
		parts := split(c.string(), separator, cuts)
		c.check(limit.SequenceLength.Check(len(parts)))
		return value.Strings(parts)
	}).named().deriving()
}

func split(s, separator string, cuts int) []string {
	if separator != "" {
		return strings.SplitN(s, separator, min(cuts, strings.Count(s, separator))+1)
	}
	var parts []string
	for s = strings.TrimLeftFunc(s, isSpace); s != ""; {
		end := strings.IndexFunc(s, isSpace)
		if end < 0 || len(parts) == cuts {
			end = len(s)
		}
		parts, s = append(parts, s[:end]), strings.TrimLeftFunc(s[end:], isSpace)
	}
	return parts
}

func splitFromRight(s, separator string, cuts int) []string {
	parts := split(reversed(s), reversed(separator), cuts)
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = reversed(part)
	}
	return parts
}

func reversed(s string) string {
	out := make([]byte, 0, len(s))
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		out, s = append(out, s[len(s)-size:]...), s[:len(s)-size]
	}
	return string(out)
}

func splitLines(c *invocation) value.Value {
	keepEnds := c.flag(0)
	var lines []string
	for s := c.string(); s != "" && c.check(limit.SequenceLength.Check(len(lines))); {
		end := strings.IndexAny(s, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			end = len(s)
		}
		_, size := utf8.DecodeRuneInString(s[end:])
		if strings.HasPrefix(s[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, s = append(lines, s[:end]), s[next:]
	}
	return value.Strings(lines)
}

func partitioner(fromRight bool) *method {
	return takes("sep", func(c *invocation) value.Value {
		s, separator := c.string(), c.text(0, "")
		i := strings.Index(s, separator)
		switch {
		case separator == "":
			return c.failf("empty separator")
		case i < 0 && fromRight:
			return value.NewTuple("", "", s)
		case i < 0:
			return value.NewTuple(s, "", "")
		case fromRight:
			i = strings.LastIndex(s, separator)
		}
		return value.NewTuple(s[:i], separator, s[i+len(separator):])
	}).deriving()
}

func joinStrings(c *invocation) value.Value {
	items := c.items(c.args[0])
	for i, item := range items {
		if _, ok := value.AsString(item); !ok {
			c.check(present(item))
			return c.failf("item %d must be a string, not %s", i, value.TypeName(item))
		}
	}
	return c.checked(join(c.self, items))
}

// padder makes a method that puts leftOf(margin, width) fill characters on the left.
func padder(leftOf func(margin, width int) int) *method {
	return takes("width fillchar?", func(c *invocation) value.Value {
		s, width, fill := c.string(), max(c.integer(0, 0), 0), c.text(1, " ")
		if utf8.RuneCountInString(fill) != 1 {
			return c.failf("the fill character must be exactly one character long")
		}
		margin := max(width-utf8.RuneCountInString(s), 0)
		if !c.fits(margin, len(fill), len(s)) {
			return nil
		}
		left := leftOf(margin, width)
		return strings.Repeat(fill, left) + s + strings.Repeat(fill, margin-left)
	}).deriving()
}

func zeroFill(c *invocation) value.Value {
	s, sign := c.string(), ""
	margin := max(max(c.integer(0, 0), 0)-utf8.RuneCountInString(s), 0)
	if !c.fits(margin, 1, len(s)) {
		return nil
	}
	if strings.HasPrefix(s, "-") || strings.HasPrefix(s, "+") {
		sign, s = s[:1], s[1:]
	}
	return sign + strings.Repeat("0", margin) + s
}

func (c *invocation) format(positional []value.Value, keywords *value.Map) value.Value {
	return c.checked(py.Format(c.self, positional, keywords))
}

func formatMap(c *invocation) value.Value {
	m, ok := c.checked(Unroll(c.args[0])).(*value.Map)
	if !ok {
		c.mistyped(0, "a dict")
		return nil
	}
	return c.format(nil, m)
}
