package rawjson

// A Size tells what it would take to decode a JSON value.
type Size struct {
	// Depth is the nesting of its arrays and objects, and Bytes about the memory of its values.
	Depth, Bytes int
}

// What each part takes once it is decoded, with its place in its container.
// Empty containers are shared, so they take only that place.
const (
	emptySize     = 16
	scalarSize    = 24
	stringSize    = 40
	containerSize = 64
)

// Measure returns the size of a value, in one pass over its text.
func Measure(text []byte) (size Size) {
	depth := 0
	for at := skipSeparators(text, 0); at < len(text); at = skipSeparators(text, at) {
		switch text[at] {
		case '{', '[':
			depth++
			size.Depth = max(size.Depth, depth)
			if at++; at < len(text) && isClosing(text[at]) {
				size.Bytes += emptySize
			} else {
				size.Bytes += containerSize
			}
		case '}', ']':
			depth, at = depth-1, at+1
		default:
			var value []byte
			if value, at = next(text, at); value[0] == '"' {
				size.Bytes += stringSize + len(value)
			} else {
				size.Bytes += scalarSize
			}
		}
	}
	return size
}

func isClosing(c byte) bool { return c == '}' || c == ']' }

// ReplaceAt returns a copy of text in which each array or object that lies inside
// that many others has been passed through replace.
func ReplaceAt(text []byte, depth int, replace func(value []byte) []byte) []byte {
	var out []byte
	copied := 0
	for at, open := skipSeparators(text, 0), 0; at < len(text); at = skipSeparators(text, at) {
		opens := text[at] == '{' || text[at] == '['
		switch {
		case isClosing(text[at]):
			open, at = open-1, at+1
		case opens && open < depth:
			open, at = open+1, at+1
		case opens:
			value, end := next(text, at)
			out = append(append(out, text[copied:at]...), replace(value)...)
			at, copied = end, end
		default:
			_, at = next(text, at)
		}
	}
	return append(out, text[copied:]...)
}

// ReplaceFields returns a copy of an object whose values have been passed through replace.
func ReplaceFields(object []byte, replace func(name string, value []byte) []byte) []byte {
	out := []byte{'{'}
	for name, value := range Fields(object) {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), name...), `":`...)
		out = append(out, replace(string(name), value)...)
	}
	return append(out, '}')
}
