package jinja

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// newBytesMethods borrows the methods that bytes shares with str.
func newBytesMethods(ofString methodTable) methodTable {
	table := containerMethods()
	table["decode"] = takes("encoding? errors?", decode).named().deriving()
	table["hex"] = takes("sep?", toHex).named().deriving()
	table["fromhex"] = takes("string", fromHex)
	for name := range strings.FieldsSeq(`capitalize center count endswith expandtabs find index isalnum isalpha isascii
		isdigit islower isspace istitle isupper join ljust lower lstrip partition removeprefix removesuffix replace rfind
		rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title upper zfill`) {
		onText := ofString[name]
		onBytes := *onText
		onBytes.derives = false
		onBytes.do = func(c *invocation) value.Value {
			c.self = c.widen(c.self)
			c.args = c.items(c.widen(value.NewList(c.args...)))
			if c.err != nil {
				return nil
			}
			return narrow(onText.do(c))
		}
		table[name] = &onBytes
	}
	return table
}

// firstPrivate starts a range of characters that have no case and no class.
// Bytes beyond ASCII stand there while a method of str works on them.
const firstPrivate = 0xe000

func (c *invocation) widen(v value.Value) value.Value {
	switch v := v.(type) {
	case string, value.Text:
		return c.failf("bytes are required, not str")
	case value.Bytes:
		runes := make([]rune, len(v))
		for i := range runes {
			if runes[i] = rune(v[i]); runes[i] >= utf8.RuneSelf {
				runes[i] += firstPrivate
			}
		}
		return string(runes)
	case *value.List:
		if c.check(deep.CheckDepth(v)) {
			return mapItems(v, c.widen)
		}
	}
	return v
}

func narrow(v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		var octets []byte
		for _, r := range v {
			octets = append(octets, byte(r))
		}
		return value.Bytes(octets)
	case *value.List:
		return mapItems(v, narrow)
	}
	return v
}

func mapItems(list *value.List, change func(value.Value) value.Value) *value.List {
	changed := list.Clone()
	for i, item := range list.Items() {
		changed.Items()[i] = change(item)
	}
	return changed
}

func (c *invocation) bytes() []byte {
	b, _ := c.self.(value.Bytes)
	return []byte(b)
}

func toHex(c *invocation) value.Value {
	separator := c.text(0, "")
	if len(separator) > 1 {
		return c.failf("the separator must be one character")
	}
	if octets := c.bytes(); c.fits(len(octets), 2+len(separator), 0) {
		return strings.ReplaceAll(fmt.Sprintf("% x", octets), " ", separator)
	}
	return nil
}

func fromHex(c *invocation) value.Value {
	octets, err := hex.DecodeString(strings.Join(strings.Fields(c.text(0, "")), ""))
	if err != nil {
		return c.failf("the text is not pairs of hexadecimal digits")
	}
	return value.Bytes(octets)
}

// A codec is a text encoding.
type codec struct {
	highest rune
	// order is set for UTF-16, and marked when that starts with a byte order mark.
	order interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
	marked bool
}

var codecs = map[string]codec{
	"utf8":     {highest: unicode.MaxRune},
	"ascii":    {highest: unicode.MaxASCII},
	"usascii":  {highest: unicode.MaxASCII},
	"latin1":   {highest: unicode.MaxLatin1},
	"iso88591": {highest: unicode.MaxLatin1},
	"utf16":    {highest: unicode.MaxRune, order: binary.LittleEndian, marked: true},
	"utf16le":  {highest: unicode.MaxRune, order: binary.LittleEndian},
	"utf16be":  {highest: unicode.MaxRune, order: binary.BigEndian},
}

var codecPunctuation = strings.NewReplacer("-", "", "_", "", " ", "")

func (c *invocation) codec() codec {
	name := c.text(0, "utf-8")
	found, ok := codecs[codecPunctuation.Replace(strings.ToLower(name))]
	if !ok {
		c.failf("unknown encoding '%s'; use utf-8, utf-16, ascii or latin-1", name)
	}
	return found
}

// substitute returns what the errors argument puts in place of a character or a
// byte that cannot be converted.
func (c *invocation) substitute(code rune, replacement string) string {
	switch handler := c.text(1, "strict"); {
	case handler == "ignore":
		return ""
	case handler == "replace":
		return replacement
	case handler == "xmlcharrefreplace":
		return fmt.Sprintf("&#%d;", code)
	case handler != "backslashreplace":
		c.failf("the text does not fit the encoding '%s'", c.text(0, "utf-8"))
		return ""
	case code <= unicode.MaxLatin1:
		return fmt.Sprintf(`\x%02x`, code)
	case code <= 0xffff:
		return fmt.Sprintf(`\u%04x`, code)
	}
	return fmt.Sprintf(`\U%08x`, code)
}

func encode(c *invocation) value.Value {
	s, to := c.string(), c.codec()
	var out []byte
	switch {
	case to.order != nil:
		if to.marked {
			s = "\ufeff" + s
		}
		for _, unit := range utf16.Encode([]rune(s)) {
			out = to.order.AppendUint16(out, unit)
		}
	case to.highest == unicode.MaxRune:
		return value.Bytes(s)
	default:
		for _, r := range s {
			if r <= to.highest {
				out = append(out, byte(r))
			} else if c.err == nil {
				out = append(out, c.substitute(r, "?")...)
			}
		}
	}
	c.fits(0, 0, len(out))
	return value.Bytes(out)
}

func decode(c *invocation) value.Value {
	octets, from := c.bytes(), c.codec()
	if from.order != nil {
		return c.decodeUTF16(octets, from)
	}
	var out strings.Builder
	for len(octets) > 0 && c.err == nil {
		r, size := rune(octets[0]), 1
		if from.highest == unicode.MaxRune {
			r, size = utf8.DecodeRune(octets)
		}
		if r > from.highest || r == utf8.RuneError && size == 1 {
			out.WriteString(c.substitute(rune(octets[0]), "\ufffd"))
		} else {
			out.WriteRune(r)
		}
		octets = octets[size:]
	}
	return out.String()
}

func (c *invocation) decodeUTF16(octets []byte, from codec) string {
	if from.marked && len(octets) >= 2 {
		switch string(octets[:2]) {
		case "\xfe\xff":
			from.order, octets = binary.BigEndian, octets[2:]
		case "\xff\xfe":
			octets = octets[2:]
		}
	}
	var units []uint16
	for ; len(octets) >= 2; octets = octets[2:] {
		units = append(units, from.order.Uint16(octets))
	}
	text := string(utf16.Decode(units))
	if len(octets) > 0 {
		text += c.substitute(rune(octets[0]), "\ufffd")
	}
	return text
}
