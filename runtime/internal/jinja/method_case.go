package jinja

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// caseMethods returns the methods of str that convert or classify characters.
func caseMethods() methodTable {
	return methodTable{
		"lower":      converter(lower),
		"upper":      converter(upper),
		"casefold":   converter(func(s string) string { return cases.Fold().String(s) }),
		"capitalize": converter(Capitalize),
		"title":      converter(title),
		"swapcase":   converter(swapCase),

		"isalnum":      allOf(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isalpha":      allOf(unicode.IsLetter),
		"isdecimal":    allOf(unicode.IsDigit),
		"isdigit":      allOf(func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune(smallDigits, r) }),
		"isnumeric":    allOf(unicode.IsNumber),
		"isspace":      allOf(isSpace),
		"isascii":      predicate(isASCII),
		"isprintable":  predicate(func(s string) bool { return every(s, unicode.IsPrint) }),
		"isidentifier": predicate(isIdentifier),
		"islower":      predicate(func(s string) bool { return casedOnlyAs(s, unicode.IsLower) }),
		"isupper":      predicate(func(s string) bool { return casedOnlyAs(s, unicode.IsUpper) }),
		"istitle":      predicate(func(s string) bool { return strings.ContainsFunc(s, isCased) && title(s) == s }),
	}
}

const smallDigits = "⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉①②③④⑤⑥⑦⑧⑨"

func converter(convert func(string) string) *method {
	return takes("", func(c *invocation) value.Value { return convert(c.string()) }).deriving()
}

func predicate(holds func(string) bool) *method {
	return takes("", func(c *invocation) value.Value { return holds(c.string()) })
}

func allOf(holds func(rune) bool) *method {
	return predicate(func(s string) bool { return s != "" && every(s, holds) })
}

func every(s string, holds func(rune) bool) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !holds(r) })
}

func isIdentifier(s string) bool { return strings.IndexFunc(s, startsWord) == 0 && every(s, isWord) }

func isCased(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) || unicode.IsTitle(r) }

func casedOnlyAs(s string, isCase func(rune) bool) bool {
	return strings.ContainsFunc(s, isCase) && every(s, func(r rune) bool { return isCase(r) || !isCased(r) })
}

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return cases.Lower(language.Und).String(s)
}

func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return cases.Upper(language.Und).String(s)
}

// Capitalize is the str.capitalize of Python.
func Capitalize(s string) string {
	first := byteOffset(s, 1)
	if isASCII(s[:first]) {
		return upper(s[:first]) + lower(s[first:])
	}
	return cases.Title(language.Und).String(s[:first]) + lower(s[first:])
}

// title capitalizes each run of cased letters.
func title(s string) string {
	var out strings.Builder
	for s != "" {
		rest := strings.TrimLeftFunc(s, isCased)
		next := strings.TrimLeftFunc(rest, func(r rune) bool { return !isCased(r) })
		out.WriteString(Capitalize(s[:len(s)-len(rest)]))
		out.WriteString(rest[:len(rest)-len(next)])
		s = next
	}
	return out.String()
}

func swapCase(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsUpper(r) {
			out.WriteString(lower(string(r)))
		} else {
			out.WriteString(upper(string(r)))
		}
	}
	return out.String()
}
