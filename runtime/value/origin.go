package value

import (
	"iter"
	"slices"
	"strings"
)

// An Origin says where text came from, and so whether it may be shown. It is
// apart from taint, which says whether text may be evaluated.
type Origin uint8

// The origins, from the least secret to the most.
const (
	// Public text is from the project's files, an object's name or a resource's
	// ordinary field. It is shown as it is. A string is Public.
	Public Origin = iota
	// Outside text is from a program, a server or a file. It may quote a secret.
	Outside
	// Secret text is a secret, or was made from one. It is never shown.
	Secret
)

const originTraits = hasOutside | hasSecret

func (o Origin) trait() Traits { return [...]Traits{0, hasOutside, hasSecret}[o] }

// OriginOf returns the most secret origin of any text in v. A frozen container remembers its own.
func OriginOf(v Value) Origin { return allTraits(v).origin() }

func (t Traits) origin() Origin {
	switch {
	case t&hasSecret != 0:
		return Secret
	case t&hasOutside != 0:
		return Outside
	}
	return Public
}

// A stretch is the bytes from the end of the one before it up to end.
type stretch struct {
	end    int
	origin Origin
}

func (m *textMarks) setOrigins(earlier []stretch, last stretch) {
	m.origins, m.traits = nil, m.traits&^originTraits|last.origin.trait()
	if len(earlier) > 0 {
		m.origins = append(slices.Clip(earlier), last)
	}
	for _, s := range earlier {
		m.traits |= s.origin.trait()
	}
}

// Origins yields t in order, with the origin of each piece.
func (t Text) Origins() iter.Seq2[string, Origin] {
	return func(yield func(piece string, origin Origin) bool) {
		marks, at := t.read(), 0
		if marks.origins == nil {
			yield(t.s, marks.traits.origin())
		}
		for _, s := range marks.origins {
			if !yield(t.s[at:s.end], s.origin) {
				return
			}
			at = s.end
		}
	}
}

// OriginOfBytes lists the origin of each byte of a string or a Text.
func OriginOfBytes(text Value) []Origin {
	origins, at := make([]Origin, len(Str(text))), 0
	if t, ok := text.(Text); ok {
		for piece, origin := range t.Origins() {
			for end := at + len(piece); at < end; at++ {
				origins[at] = origin
			}
		}
	}
	return origins
}

// WithOrigins returns a string or a Text with one origin for each byte. The taint is unchanged.
func WithOrigins(text Value, origins []Origin) Value {
	s, marks, isText := marksOf(text)
	if !isText || s == "" {
		return text
	}
	var earlier []stretch
	for i := 1; i < len(s); i++ {
		if origins[i] != origins[i-1] {
			earlier = append(earlier, stretch{i, origins[i-1]})
		}
	}
	marks.setOrigins(earlier, stretch{len(s), origins[len(s)-1]})
	return marks.with(s)
}

// MarkOrigin returns v with its text at least as secret as origin. The taint
// is unchanged, and so are the keys.
func MarkOrigin(v Value, origin Origin) Value {
	if origin == Public || allTraits(v)&TooDeep != 0 {
		return v
	}
	switch c := v.(type) {
	case *Map:
		marked := c.Clone()
		for key, item := range c.All() {
			marked.Set(key, MarkOrigin(item, origin))
		}
		return marked
	case *List:
		items := make([]Value, c.Len())
		for i, item := range c.Items() {
			items[i] = MarkOrigin(item, origin)
		}
		return &List{items: items, tuple: c.IsTuple()}
	}
	return raise(v, origin)
}

// raise makes all of a leaf at least as secret as origin.
func raise(leaf Value, origin Origin) Value {
	s, marks, isText := marksOf(leaf)
	switch {
	case !isText || s == "", marks.origins == nil && marks.traits.origin() >= origin:
		return leaf
	case marks.traits.origin() > origin:
		return raiseBytes(leaf, slices.Repeat([]Origin{origin}, len(s)))
	}
	marks.setOrigins(nil, stretch{len(s), origin})
	return marks.with(s)
}

// raiseBytes makes each byte of text at least as secret as floor says.
func raiseBytes(text Value, floor []Origin) Value {
	origins := OriginOfBytes(text)
	for i := range origins {
		origins[i] = max(origins[i], floor[i])
	}
	return WithOrigins(text, origins)
}

// raiseLike makes leaf at least as secret as source, which has the same characters.
func raiseLike(leaf, source Value) Value {
	if t, ok := source.(Text); ok && t.read().origins != nil {
		return raiseBytes(leaf, OriginOfBytes(t))
	}
	return raise(leaf, OriginOf(source))
}

func mapLeaves(v Value, change func(leaf Value) Value) Value {
	if allTraits(v)&TooDeep != 0 {
		return v
	}
	return rebuild(v, func(Value) bool { return true }, change)
}

// deriveOrigin is the half of Derive that decides what may be shown. traits are those of the inputs.
func deriveOrigin(result Value, inputs []Value, traits Traits) Value {
	highest := traits.origin()
	if highest == Public {
		return result
	}
	s, isText := AsString(result)
	if whole, ok := inputs[0].(Text); ok && isText && traitsOfAll(inputs[1:]).origin() == Public {
		// What was trimmed or cut out keeps its origins, if it can only have come from one place.
		if at := strings.Index(whole.s, s); whole.read().origins != nil && at >= 0 && at == strings.LastIndex(whole.s, s) {
			return raiseLike(result, whole.Cut(at, at+len(s)))
		}
	}
	var unchanged map[string]Value
	if highest == Secret {
		unchanged = textsIn(inputs)
	}
	return mapLeaves(result, func(leaf Value) Value {
		if s, _ := AsString(leaf); unchanged[s] != nil {
			return raiseLike(leaf, unchanged[s])
		}
		return raise(leaf, highest)
	})
}

// textsIn indexes the text in values by its characters. Of equal ones, it has the most secret.
func textsIn(values []Value) map[string]Value {
	texts := map[string]Value{}
	for _, v := range values {
		walk(v, 0, func(leaf Value) {
			if s, ok := AsString(leaf); ok && texts[s] == nil {
				texts[s] = leaf
			} else if ok {
				texts[s] = raiseLike(texts[s], leaf)
			}
		})
	}
	return texts
}
