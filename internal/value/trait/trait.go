// Package trait names what can be known of a value without walking it: the taint and the
// origin of its text, and the kinds of values inside it. Package deep finds that out.
package trait

// Traits tell what is anywhere inside a value, map keys included. A frozen
// container remembers its own, so asking costs nothing.
type Traits uint16

// The traits.
const (
	HasAuthored  Traits = 1 << iota // a string
	HasTemplate                     // an author's {{, {% or {#, in a string or a Text
	HasUnsafe                       // a Text from a module or a lookup
	HasReadBack                     // such a Text, unless only the author can have supplied it
	HasData                         // a Text from a resource, or Bytes
	HasUndefined                    // an *Undefined
	HasObject                       // an Object
	HasTuple                        // a tuple
	HasVerbatim                     // a Text from taint.Verbatim
	HasOutside                      // text whose Origin is Outside, or Bytes
	HasSecret                       // text whose Origin is Secret
	TooDeep                         // it must not be walked: see deep.CheckDepth
	TooLarge                        // TooDeep is set for limit.DataSize
	IsFrozen                        // only in a seal
)

// Foreign are the traits of text that may be a resource's.
const Foreign = HasData | HasReadBack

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

// Origins are the traits that tell of origin.
const Origins = HasOutside | HasSecret

// Trait returns the trait of text with this origin.
func (o Origin) Trait() Traits { return [...]Traits{0, HasOutside, HasSecret}[o] }

// Origin returns the most secret origin among t.
func (t Traits) Origin() Origin {
	switch {
	case t&HasSecret != 0:
		return Secret
	case t&HasOutside != 0:
		return Outside
	}
	return Public
}
