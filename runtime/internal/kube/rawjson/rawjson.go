// Package rawjson finds the parts of JSON text without decoding or copying it.
// It lets the cache read an object's name without paying for the rest. It does
// not validate: malformed text gives wrong parts, but never a panic or a hang.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
)

// A Cursor goes through the members of an object: Name, then Value or Enter, and so on.
type Cursor struct {
	data []byte
	at   int
	// start is where the object's brace is, or -1 if there is no object.
	start int
}

// Open returns a cursor before the first member. What is no object has none.
func Open(object []byte) Cursor { return Cursor{data: object}.Enter() }

// Enter is Open for the next value, which it does not read ahead.
func (c Cursor) Enter() Cursor {
	if at := skipSeparators(c.data, c.at); at < len(c.data) && c.data[at] == '{' {
		return Cursor{c.data, at + 1, at}
	}
	return Cursor{start: -1}
}

// Name returns the next name as it is spelled between its quotes, or nil at the end.
func (c *Cursor) Name() []byte {
	if name := c.Value(); len(name) >= 2 {
		return name[1 : len(name)-1]
	}
	return nil
}

// Value returns the next value as a slice of the object, or nil at the end.
func (c *Cursor) Value() (value []byte) {
	if value, c.at = next(c.data, c.at); len(value) == 0 {
		return nil
	}
	return value
}

// Whole returns the object that the cursor has come to the end of, or nil if there is none.
func (c *Cursor) Whole() []byte {
	if c.start < 0 {
		return nil
	}
	return c.data[c.start:min(c.at+1, len(c.data))]
}

// Fields yields the members of an object, as a Cursor gives them.
func Fields(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for members := Open(object); ; {
			name, value := members.Name(), members.Value()
			if name == nil || value == nil || !yield(name, value) {
				return
			}
		}
	}
}

// Items yields the elements of an array.
func Items(array []byte) iter.Seq[[]byte] {
	return func(yield func(item []byte) bool) {
		for at := enter(array, '['); ; {
			var item []byte
			if item, at = next(array, at); len(item) == 0 || !yield(item) {
				return
			}
		}
	}
}

// Dig follows names through nested objects, and returns nil where they end early.
func Dig(object []byte, path ...string) []byte {
	if len(path) == 0 {
		return object
	}
	for members := Open(object); ; {
		switch name := members.Name(); {
		case name == nil:
			return nil
		case string(name) != path[0]:
			members.Value()
		case len(path) == 1:
			return members.Value()
		default:
			members, path = members.Enter(), path[1:]
		}
	}
}

// String returns the characters of the string at path, or the spelling of any
// other value there.
func String(object []byte, path ...string) string {
	value := Dig(object, path...)
	if len(value) < 2 || value[0] != '"' {
		return string(value)
	}
	var s string
	if bytes.IndexByte(value, '\\') >= 0 && json.Unmarshal(value, &s) == nil {
		return s
	}
	return string(value[1 : len(value)-1])
}

// enter returns the position after the opening bracket, or the end of data
// when it does not start with that bracket.
func enter(data []byte, bracket byte) int {
	if at := skipSeparators(data, 0); at < len(data) && data[at] == bracket {
		return at + 1
	}
	return len(data)
}

// next returns the value at or after a position, and where it ends. The value
// is empty at a closing bracket.
func next(data []byte, at int) (value []byte, end int) {
	at = skipSeparators(data, at)
	end, _ = new(scanner).advance(data, at)
	return data[at:end], end
}

func skipSeparators(data []byte, at int) int {
	for at < len(data) && isSeparator(data[at]) {
		at++
	}
	return at
}

func isSeparator(c byte) bool { return c == ',' || c == ':' || c <= ' ' }

// A scanner looks for the end of one value, and can go on when more text arrives.
type scanner struct {
	depth    int
	inString bool
}

// advance scans data from a position, and returns where it stopped.
func (s *scanner) advance(data []byte, at int) (end int, complete bool) {
	for at < len(data) {
		if s.inString {
			quote := bytes.IndexByte(data[at:], '"')
			if quote < 0 {
				break
			}
			at += quote + 1
			if s.inString = endsInEscape(data[:at-1]); !s.inString && s.depth == 0 {
				return at, true
			}
			continue
		}
		switch c := data[at]; c {
		case '"':
			s.inString = true
		case '{', '[':
			s.depth++
		case '}', ']':
			if s.depth == 0 {
				return at, true
			}
			if s.depth--; s.depth == 0 {
				return at + 1, true
			}
		default:
			if s.depth == 0 && isSeparator(c) {
				return at, true
			}
		}
		at++
	}
	return len(data), false
}

func endsInEscape(text []byte) bool {
	escaped := false
	for i := len(text) - 1; i >= 0 && text[i] == '\\'; i-- {
		escaped = !escaped
	}
	return escaped
}
