package value

import (
	"regexp"
	"slices"
	"strings"
)

// MarkUnsafe returns v with all its text unsafe, keys too. It is for what a plugin
// returns, so a string's origin becomes Outside. A Text keeps its own. Frozen parts
// that are unsafe already are shared.
func MarkUnsafe(v Value) Value { return markUnsafe(v, Outside) }

// Inert is MarkUnsafe for a value whose strings are the author's, and so stay Public.
func Inert(v Value) Value { return markUnsafe(v, Public) }

func markUnsafe(v Value, ofStrings Origin) Value {
	return retaint(v, HasAuthored|HasData, func(leaf Value) Value {
		if s, ok := leaf.(string); ok {
			return textMarks{traits: HasUnsafe | ofStrings.trait()}.with(s)
		}
		return withTaint(leaf, HasUnsafe)
	})
}

// MarkData returns v with what the author wrote turned to data, keys too.
func MarkData(v Value) Value {
	return retaint(v, HasAuthored, func(leaf Value) Value {
		if s, ok := leaf.(string); ok {
			return Data(s)
		}
		if TraitsOf(leaf)&HasAuthored != 0 {
			return withTaint(leaf, HasData)
		}
		return leaf
	})
}

// Demote returns unsafe text as data, and any other value as it is.
func Demote(v Value) Value {
	if t, ok := v.(Text); ok && t.IsUnsafe() {
		return withTaint(t, HasData)
	}
	return v
}

// withTaint makes all of a Text unsafe or data. Of its marks, only Verbatim outlasts that.
func withTaint(leaf Value, taint Traits) Value {
	t, ok := leaf.(Text)
	if !ok {
		return leaf
	}
	old := t.read()
	marks := textMarks{origins: old.origins, traits: taint | old.traits&(originTraits|HasVerbatim)}
	if old.mark == verbatim {
		marks.mark = verbatim
	}
	return marks.with(t.s)
}

// MarkAuthored returns v with all taint removed, so that its text is evaluated.
func MarkAuthored(v Value) Value {
	return retaint(v, HasUnsafe|HasData, func(leaf Value) Value {
		if t, ok := leaf.(Text); ok {
			return t.s
		}
		return leaf
	})
}

// retaint applies change to the leaves of v, if it has one of the traits. What
// cannot be walked must not keep its old taint, so it loses its contents, and
// goes on failing CheckDepth.
func retaint(v Value, traits Traits, change func(leaf Value) Value) Value {
	switch found := TraitsOf(v); {
	case found&TooDeep != 0:
		if _, isMap := v.(*Map); isMap {
			return &Map{seal: seal{traits: found | isFrozen}}
		}
		return &List{seal: seal{traits: found | isFrozen}}
	case found&traits == 0:
		return v
	}
	return rebuild(v, func(container Value) bool { return TraitsOf(container)&traits != 0 }, change)
}

// Derive gives the text in result the taint and the origin of the inputs that it
// was computed from. It is how both cross a function that knows nothing of them.
//
// Beside data, a whole {{ }} that the author wrote in an input and that stands
// unchanged in the result stays the author's, unless the data could have forged it.
//
// Text that stands unchanged in an input keeps its origin. Any other is as
// secret as the most secret input.
func Derive(result Value, inputs ...Value) Value {
	switch result.(type) {
	case nil, bool, int, float64:
		return result
	}
	return derive(result, inputs, traitsOfAll(inputs))
}

// derive is Derive for inputs whose traits are known.
func derive(result Value, inputs []Value, traits Traits) Value {
	if _, isText := AsString(result); !isText && traits&(HasUnsafe|originTraits) == HasUnsafe|hasOutside {
		return MarkUnsafe(result) // in one pass, since most results of modules come this way
	}
	return deriveOrigin(deriveTaint(result, inputs, traits), inputs, traits)
}

func traitsOfAll(values []Value) (traits Traits) {
	for _, v := range values {
		traits |= allTraits(v)
	}
	return traits
}

// deriveTaint is the half of Derive that decides what may be evaluated. traits are those of the inputs.
func deriveTaint(result Value, inputs []Value, traits Traits) Value {
	switch {
	case traits&(HasUnsafe|TooDeep) != 0:
		return Inert(result)
	case traits&HasData == 0:
		return result
	case traits&HasTemplate == 0:
		return MarkData(result)
	}
	tags := survivingTags(result, inputs)
	return retaint(result, HasAuthored, func(leaf Value) Value {
		if s, ok := leaf.(string); ok {
			return dataAround(s, tags)
		}
		return MarkData(leaf)
	})
}

var tagPattern = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)

// survivingTags returns the author's tags in inputs that data cannot have added
// to result.
func survivingTags(result Value, inputs []Value) []string {
	written := map[string]int{}
	var data []string
	note := func(piece string, authored bool) {
		if authored {
			for _, tag := range tagPattern.FindAllString(piece, -1) {
				written[tag]++
			}
		} else if strings.ContainsAny(piece, `{\%`) { // a brace, or an escape for one
			data = append(data, piece)
		}
	}
	for _, input := range inputs {
		walk(input, 0, func(leaf Value) {
			switch leaf := leaf.(type) {
			case string:
				note(leaf, true)
			case Bytes:
				note(string(leaf), false)
			case Text:
				for piece, authored := range leaf.Pieces() {
					note(piece, authored)
				}
			}
		})
	}
	var tags []string
	for tag, count := range written {
		found := 0
		walk(result, 0, func(leaf Value) {
			s, _ := AsString(leaf)
			found += strings.Count(s, tag)
		})
		quoted := slices.ContainsFunc(data, func(piece string) bool { return strings.Contains(piece, tag) })
		if len(data) == 0 || found == count && !quoted {
			tags = append(tags, tag)
		}
	}
	return tags
}

// dataAround returns s as data, but for the given tags.
func dataAround(s string, tags []string) Value {
	var b TextBuilder
	b.WriteData("")
	for s != "" {
		at, first := len(s), ""
		for _, tag := range tags {
			if i := strings.Index(s, tag); i >= 0 && i < at {
				at, first = i, tag
			}
		}
		b.WriteData(s[:at])
		b.WriteAuthored(first)
		s = s[at+len(first):]
	}
	return b.Value()
}
