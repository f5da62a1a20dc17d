// Package rawjson finds the parts of JSON text without decoding or copying it.
// It lets the cache read an object's name without paying for the rest. It does
// not validate: malformed text gives wrong parts, but never a panic or a hang.
package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Fields yields the members of an object: each name as it is spelled between
// its quotes, and each value as a slice of object.
func Fields(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for at := enter(object, '{'); ; {
			var name, value []byte
			name, at = next(object, at)
			value, at = next(object, at)
			if len(name) < 2 || len(value) == 0 || !yield(name[1:len(name)-1], value) {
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
	for name, value := range Fields(object) {
		if string(name) == path[0] {
			return Dig(value, path[1:]...)
		}
	}
	return nil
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
