package codec

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// JSONAsYAML returns the same JSON for a reader of YAML, such as Helm or a server-side
// apply. That refuses some characters unless they are escaped, and takes others for line breaks.
func JSONAsYAML(text []byte) []byte {
	var escaped []byte
	for {
		i := bytes.IndexFunc(text, needsEscapeInYAML)
		if i < 0 && escaped == nil {
			return text
		} else if i < 0 {
			return append(escaped, text...)
		}
		r, size := utf8.DecodeRune(text[i:])
		escaped, text = fmt.Appendf(escaped, `%s\u%04x`, text[:i], r), text[i+size:]
	}
}

func needsEscapeInYAML(r rune) bool {
	return 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfffe || r == 0xffff
}
