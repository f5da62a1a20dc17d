package taint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// MarkUnsafe returns v with all its text unsafe, keys too. It is for what a plugin
// returns, so a string's origin becomes Outside. A Text keeps its own. Frozen parts
// that are unsafe already are shared.
func MarkUnsafe(v value.Value) value.Value { return markUnsafe(v, readBack, trait.Outside) }

// Inert is MarkUnsafe for a value whose strings are the author's, and so stay Public.
func Inert(v value.Value) value.Value { return markUnsafe(v, readBack, trait.Public) }

// Own is Inert for a value that no resource had a hand in choosing, so that the
// author's text in it is still known to be the author's. Other text is not.
func Own(v value.Value) value.Value { return markUnsafe(v, trait.HasUnsafe, trait.Public) }

// IsForeign reports whether any text in v may be a resource's.
func IsForeign(v value.Value) bool { return deep.TraitsOf(v)&(trait.Foreign|trait.TooDeep) != 0 }

func markUnsafe(v value.Value, ofAuthored trait.Traits, ofStrings trait.Origin) value.Value {
	return retaint(v, trait.HasAuthored|trait.HasData, func(leaf value.Value) value.Value {
		if s, ok := leaf.(string); ok {
			return textMarks{Traits: ofAuthored | ofStrings.Trait()}.with(s)
		}
		switch traits := read(leaf.(value.Text)).Traits; {
		case traits&trait.HasUnsafe != 0:
			return leaf
		case traits&trait.HasData != 0:
			return withTaint(leaf, readBack)
		}
		return withTaint(leaf, ofAuthored)
	})
}

// MarkData returns v with what the author wrote turned to data, keys too.
func MarkData(v value.Value) value.Value {
	return retaint(v, trait.HasAuthored, func(leaf value.Value) value.Value {
		if s, ok := leaf.(string); ok {
			return Data(s)
		}
		if deep.TraitsOf(leaf)&trait.HasAuthored != 0 {
			return withTaint(leaf, trait.HasData)
		}
		return leaf
	})
}

// Disarm returns v with each text that holds a template turned to data.
func Disarm(v value.Value) value.Value {
	return retaint(v, trait.HasTemplate, func(leaf value.Value) value.Value {
		if deep.TraitsOf(leaf)&trait.HasTemplate == 0 {
			return leaf
		} else if s, ok := leaf.(string); ok {
			return Data(s)
		}
		return withTaint(leaf, trait.HasData)
	})
}

// Demote returns unsafe text as data, and any other value as it is.
func Demote(v value.Value) value.Value {
	if t, ok := v.(value.Text); ok && IsUnsafe(t) {
		return withTaint(t, trait.HasData)
	}
	return v
}

// withTaint makes all of a Text unsafe or data. Of its marks, only Verbatim outlasts that.
func withTaint(leaf value.Value, taint trait.Traits) value.Value {
	t, ok := leaf.(value.Text)
	if !ok {
		return leaf
	}
	old := read(t)
	marks := textMarks{Origins: old.Origins, Traits: taint | old.Traits&(trait.Origins|trait.HasVerbatim)}
	if old.Mark == verbatim {
		marks.Mark = verbatim
	}
	return marks.with(t.String())
}

// retaint applies change to the text in v, if it has one of the traits. What
// cannot be walked must not keep its old taint, so it loses its contents, and
// goes on failing CheckDepth.
func retaint(v value.Value, traits trait.Traits, change func(leaf value.Value) value.Value) value.Value {
	switch found := deep.TraitsOf(v); {
	case found&trait.TooDeep != 0:
		return deep.Hollow(v, found)
	case found&traits == 0:
		return v
	}
	return deep.Retext(v, traits, change)
}

// Derive gives the text in result the taint and the origin of the inputs that it
// was computed from. It is how both cross a function that knows nothing of them.
//
// Beside data, a whole {{ }} that the author wrote in an input and that stands
// unchanged in the result stays the author's, unless the data could have forged it.
//
// Text that stands unchanged in an input keeps its origin. Any other is as
// secret as the most secret input.
func Derive(result value.Value, inputs ...value.Value) value.Value {
	switch result.(type) {
	case nil, bool, int, float64:
		return result
	}
	return derive(result, inputs, traitsOfAll(inputs))
}

// derive is Derive for inputs whose traits are known.
func derive(result value.Value, inputs []value.Value, traits trait.Traits) value.Value {
	if _, isText := value.AsString(result); !isText && traits&(readBack|trait.Origins) == readBack|trait.HasOutside {
		return MarkUnsafe(result) // in one pass, since most results of modules come this way
	}
	return deriveOrigin(deriveTaint(result, inputs, traits), inputs, traits)
}

func traitsOfAll(values []value.Value) (traits trait.Traits) {
	for _, v := range values {
		traits |= deep.AllTraits(v)
	}
	return traits
}

// deriveTaint is the half of Derive that decides what may be evaluated. traits are those of the inputs.
func deriveTaint(result value.Value, inputs []value.Value, traits trait.Traits) value.Value {
	switch {
	case traits&(trait.HasUnsafe|trait.Foreign|trait.TooDeep) == trait.HasUnsafe:
		return Own(result)
	case traits&(trait.HasUnsafe|trait.TooDeep) != 0:
		return Inert(result)
	case traits&trait.HasData == 0:
		return result
	case traits&trait.HasTemplate == 0:
		return MarkData(result)
	}
	tags := survivingTags(result, inputs)
	return retaint(result, trait.HasAuthored, func(leaf value.Value) value.Value {
		if s, ok := leaf.(string); ok {
			return dataAround(s, tags)
		}
		return MarkData(leaf)
	})
}

var tagPattern = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)

// survivingTags returns the author's tags in inputs that data cannot have added
// to result.
func survivingTags(result value.Value, inputs []value.Value) []string {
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
		deep.Walk(input, 0, func(leaf value.Value) {
			switch leaf := leaf.(type) {
			case string:
				note(leaf, true)
			case value.Bytes:
				note(string(leaf), false)
			case value.Text:
				for piece, authored := range Pieces(leaf) {
					note(piece, authored)
				}
			}
		})
	}
	var tags []string
	for tag, count := range written {
		found := 0
		deep.Walk(result, 0, func(leaf value.Value) {
			s, _ := value.AsString(leaf)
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
func dataAround(s string, tags []string) value.Value {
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
