package taint

import (
	"iter"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/layout"
	"github.com/playbook-operator/playbook-operator/internal/value/trait"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// OriginOf returns the most secret origin of any text in v. A frozen container remembers its own.
func OriginOf(v value.Value) trait.Origin { return deep.AllTraits(v).Origin() }

func (m *textMarks) setOrigins(earlier []layout.Stretch, last layout.Stretch) {
	m.Origins, m.Traits = nil, m.Traits&^trait.Origins|last.Origin.Trait()
	if len(earlier) > 0 {
		m.Origins = append(slices.Clip(earlier), last)
	}
	for _, s := range earlier {
		m.Traits |= s.Origin.Trait()
	}
}

// Origins yields t in order, with the origin of each piece.
func Origins(t value.Text) iter.Seq2[string, trait.Origin] {
	return func(yield func(piece string, origin trait.Origin) bool) {
		marks, at := read(t), 0
		if marks.Origins == nil {
			yield(t.String(), marks.Traits.Origin())
		}
		for _, s := range marks.Origins {
			if !yield(t.String()[at:s.End], s.Origin) {
				return
			}
			at = s.End
		}
	}
}

// OriginOfBytes lists the origin of each byte of a string or a Text.
func OriginOfBytes(text value.Value) []trait.Origin {
	origins, at := make([]trait.Origin, len(value.Str(text))), 0
	if t, ok := text.(value.Text); ok {
		for piece, origin := range Origins(t) {
			for end := at + len(piece); at < end; at++ {
				origins[at] = origin
			}
		}
	}
	return origins
}

// WithOrigins returns a string or a Text with one origin for each byte. The taint is unchanged.
func WithOrigins(text value.Value, origins []trait.Origin) value.Value {
	s, marks, isText := marksOf(text)
	if !isText || s == "" {
		return text
	}
	var earlier []layout.Stretch
	for i := 1; i < len(s); i++ {
		if origins[i] != origins[i-1] {
			earlier = append(earlier, layout.Stretch{End: i, Origin: origins[i-1]})
		}
	}
	marks.setOrigins(earlier, layout.Stretch{End: len(s), Origin: origins[len(s)-1]})
	return marks.with(s)
}

// MarkOrigin returns v with its text at least as secret as origin. The taint
// is unchanged, and so are the keys.
func MarkOrigin(v value.Value, origin trait.Origin) value.Value {
	if origin == trait.Public || deep.AllTraits(v)&trait.TooDeep != 0 {
		return v
	}
	switch c := v.(type) {
	case *value.Map:
		marked := c.Clone()
		for key, item := range c.All() {
			marked.Set(key, MarkOrigin(item, origin))
		}
		return marked
	case *value.List:
		items := make([]value.Value, c.Len())
		for i, item := range c.Items() {
			items[i] = MarkOrigin(item, origin)
		}
		return deep.ListLike(c, items)
	}
	return raise(v, origin)
}

// raise makes all of a leaf at least as secret as origin.
func raise(leaf value.Value, origin trait.Origin) value.Value {
	if t, ok := leaf.(value.Text); ok && read(t).Origins == nil && read(t).Traits.Origin() >= origin {
		return leaf
	}
	s, marks, isText := marksOf(leaf)
	switch {
	case !isText || s == "", marks.Origins == nil && marks.Traits.Origin() >= origin:
		return leaf
	case marks.Traits.Origin() > origin:
		return raiseBytes(leaf, slices.Repeat([]trait.Origin{origin}, len(s)))
	}
	marks.setOrigins(nil, layout.Stretch{End: len(s), Origin: origin})
	return marks.with(s)
}

// raiseBytes makes each byte of text at least as secret as floor says.
func raiseBytes(text value.Value, floor []trait.Origin) value.Value {
	origins := OriginOfBytes(text)
	for i := range origins {
		origins[i] = max(origins[i], floor[i])
	}
	return WithOrigins(text, origins)
}

// raiseLike makes leaf at least as secret as source, which has the same characters.
func raiseLike(leaf, source value.Value) value.Value {
	if t, ok := source.(value.Text); ok && read(t).Origins != nil {
		return raiseBytes(leaf, OriginOfBytes(t))
	}
	return raise(leaf, OriginOf(source))
}

func mapTexts(v value.Value, change func(leaf value.Value) value.Value) value.Value {
	if deep.AllTraits(v)&trait.TooDeep != 0 {
		return v
	}
	return deep.Retext(v, ^trait.Traits(0), change)
}

// deriveOrigin is the half of Derive that decides what may be shown. traits are those of the inputs.
func deriveOrigin(result value.Value, inputs []value.Value, traits trait.Traits) value.Value {
	highest := traits.Origin()
	if highest == trait.Public {
		return result
	}
	s, isText := value.AsString(result)
	if whole, ok := inputs[0].(value.Text); ok && isText && traitsOfAll(inputs[1:]).Origin() == trait.Public {
		// What was trimmed or cut out keeps its origins, if it can only have come from one place.
		if at := strings.Index(whole.String(), s); read(whole).Origins != nil && at >= 0 && at == strings.LastIndex(whole.String(), s) {
			return raiseLike(result, Cut(whole, at, at+len(s)))
		}
	}
	var unchanged map[string]value.Value
	if highest == trait.Secret {
		unchanged = textsIn(inputs)
	}
	return mapTexts(result, func(leaf value.Value) value.Value {
		if s, _ := value.AsString(leaf); unchanged[s] != nil {
			return raiseLike(leaf, unchanged[s])
		}
		return raise(leaf, highest)
	})
}

// textsIn indexes the text in values by its characters. Of equal ones, it has the most secret.
func textsIn(values []value.Value) map[string]value.Value {
	texts := map[string]value.Value{}
	for _, v := range values {
		deep.Walk(v, 0, func(leaf value.Value) {
			if s, ok := value.AsString(leaf); ok && texts[s] == nil {
				texts[s] = leaf
			} else if ok {
				texts[s] = raiseLike(texts[s], leaf)
			}
		})
	}
	return texts
}
