package files

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Decode reads raw bytes as text in an encoding that Python knows by that name.
func Decode(raw, name string) (string, error) {
	codec, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	return codec.NewDecoder().String(raw)
}

// Encode is the reverse of Decode.
func Encode(text, name string) (string, error) {
	codec, err := encodingNamed(name)
	if err != nil {
		return "", err
	}
	return codec.NewEncoder().String(text)
}

func encodingNamed(name string) (encoding.Encoding, error) {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "utf8", "ascii", "usascii":
		return encoding.Nop, nil
	case "utf8sig":
		return unicode.UTF8BOM, nil
	case "utf16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case "utf16le":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), nil
	case "utf16be":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), nil
	case "latin1", "iso88591":
		return charmap.ISO8859_1, nil
	case "latin9", "iso885915":
		return charmap.ISO8859_15, nil
	case "cp1252", "windows1252":
		return charmap.Windows1252, nil
	}
	return nil, fmt.Errorf("the encoding '%s' is not supported: use utf-8, utf-16, latin-1, latin-9 or cp1252", name)
}
