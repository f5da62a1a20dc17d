package redact

import (
	"encoding/base64"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// An index finds many values in text, in one pass over it. It keeps hashes and not
// the values, which may be large. The zero value is ready.
type index struct {
	// pending values are indexed when the first search needs them. Most runs never search.
	pending []string
	// values has each value and its base64, and spellings all that is looked for.
	values    map[uint64]struct{}
	spellings map[uint64]reach
	// lengths lists those of the spellings by how they begin.
	lengths map[string][]int
	// begins has a bit for the first two bytes of each spelling, to pass over most places quickly.
	begins [64]uint64
	// work counts the spellings that have been indexed or tried, which must not grow faster than the text.
	work int
}

// A reach says where a spelling counts. One that could be an ordinary word or number
// is not looked for inside others: masking those would only give it away.
type reach uint8

const (
	anywhere reach = iota
	asWord
	asLine
)

const (
	prefixLength = 4
	// shortestUnusual is the length from which letters alone are taken for a password.
	shortestUnusual = 8
)

var hashSeed = maphash.MakeSeed()

func hashOf(s string) uint64 { return maphash.String(hashSeed, s) }

func reachOf(secret string) reach {
	only := func(is func(rune) bool) bool {
		return !strings.ContainsFunc(secret, func(r rune) bool { return !is(r) })
	}
	switch {
	case len(secret) < prefixLength-1:
		return asLine
	case len(secret) < prefixLength, len(secret) < shortestUnusual && (only(unicode.IsLetter) || only(unicode.IsDigit)):
		return asWord
	}
	return anywhere
}

func (x *index) empty() bool { return len(x.values) == 0 }

func (x *index) has(secret string) bool {
	_, ok := x.values[hashOf(secret)]
	return ok
}

func (x *index) add(secret string) {
	if strings.TrimSpace(secret) == "" || x.has(secret) {
		return
	}
	if x.values == nil {
		x.values, x.spellings, x.lengths = map[uint64]struct{}{}, map[uint64]reach{}, map[string][]int{}
	}
	x.values[hashOf(secret)], x.values[hashOf(inBase64(secret))] = struct{}{}, struct{}{}
	x.pending = append(x.pending, secret)
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (x *index) addSpellings(secret string) {
	trimmed := strings.TrimSpace(secret)
	x.addSpelling(trimmed, reachOf(trimmed))
	x.addSpelling(inBase64(secret), anywhere)
	x.addSpelling(inBase64(trimmed), anywhere)
	addPart := func(part string) {
		if len(part) >= shortestUnusual {
			x.addSpelling(part, anywhere)
		}
	}
	// Inside longer base64 it has one of three alignments, and its neighbours decide its ends.
	for before := range 3 {
		if bits := 8 * (before + len(trimmed)); len(trimmed) >= prefixLength {
			addPart(inBase64("  "[:before] + trimmed)[(8*before+5)/6 : bits/6])
		}
	}
	if utf8.ValidString(trimmed) {
		for line := range strings.Lines(trimmed) {
			addPart(strings.TrimSpace(line))
		}
	}
	// A program may cut a password. Its parts overlap, so that together they cover what is left.
	const longestPassword, mostSpellings = 100, 50000
	if len(trimmed) <= longestPassword && len(x.spellings) < mostSpellings && looksRandom(trimmed) {
		for at := 0; at+shortestUnusual <= len(trimmed); at++ {
			addPart(trimmed[at : at+shortestUnusual])
		}
	}
}

// looksRandom tells a generated password from a name, an address or a sentence: it is
// one word, which changes between small letters, capitals and digits again and again.
func looksRandom(secret string) bool {
	classes := []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit}
	changes, before := 0, -1
	for _, r := range secret {
		now := slices.IndexFunc(classes, func(is func(rune) bool) bool { return is(r) })
		if now != before && min(now, before) >= 0 {
			changes++
		}
		before = now
	}
	isOneWord := !strings.ContainsFunc(secret, unicode.IsSpace) && !strings.Contains(secret, "://")
	return isOneWord && 4*changes >= len(secret)
}

func (x *index) addSpelling(spelling string, r reach) {
	x.work++
	x.spellings[hashOf(spelling)] = r
	prefix := spelling[:min(len(spelling), prefixLength)]
	if !slices.Contains(x.lengths[prefix], len(spelling)) {
		prefix = strings.Clone(prefix)
		x.lengths[prefix] = append(x.lengths[prefix], len(spelling))
	}
	if r != asLine {
		word, bit := beginning(spelling)
		x.begins[word] |= bit
	}
}

func beginning(s string) (word int, bit uint64) { return int(s[0] & 63), 1 << (s[1] & 63) }

// A hit is a range of bytes that spells a value.
type hit struct{ start, end int }

// A result that holds a program's JSON, printed in a message, has three.
const layersOfQuoting = 3

// find returns the values in text, in no order. They may overlap.
func (x *index) find(text string, layers int) []hit {
	for _, secret := range x.pending {
		x.addSpellings(secret)
	}
	x.pending = nil
	hits := append(x.findLines(text), x.findPlain(text)...)
	for i := 0; i < len(escapings) && layers > 0; i++ {
		decoded, differs := escapings[i].decode(text)
		if !differs {
			continue
		}
		if inner := x.find(decoded, layers-1); inner != nil {
			hits = append(hits, escapings[i].locate(text, inner)...)
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return a.start - b.start })
	return slices.Compact(hits)
}

// findLines finds the values that count only as a whole line.
func (x *index) findLines(text string) (hits []hit) {
	at := 0
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimSpace(line); len(trimmed) < prefixLength && x.lengths[trimmed] != nil {
			start := at + strings.Index(line, trimmed)
			hits = append(hits, hit{start, start + len(trimmed)})
		}
		at += len(line)
	}
	return hits
}

func (x *index) findPlain(text string) (hits []hit) {
	for at := 0; at+prefixLength-1 <= len(text); at++ {
		if word, bit := beginning(text[at:]); x.begins[word]&bit == 0 {
			continue
		}
		for end := at + prefixLength - 1; end <= min(at+prefixLength, len(text)); end++ {
			for _, length := range x.lengths[text[at:end]] {
				if at+length > len(text) {
					continue
				}
				x.work++
				r, known := x.spellings[hashOf(text[at:at+length])]
				if known && (r == anywhere || len(wordAround(text, at, at+length)) == length) {
					hits = append(hits, hit{at, at + length})
				}
			}
		}
	}
	return hits
}

// wordAround extends a range of text over the letters and digits beside it, and over
// the punctuation that joins them in a name.
func wordAround(text string, start, end int) string {
	const farthest = 253 // the longest name of an object
	isAlphanumeric := func(i int) bool {
		return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	belongs := func(i, beyond int) bool {
		return isAlphanumeric(i) || isAlphanumeric(beyond) && strings.ContainsRune("-_.", rune(text[i]))
	}
	for limit := max(start-farthest, 0); start > limit && belongs(start-1, start-2); {
		start--
	}
	for limit := min(end+farthest, len(text)); end < limit && belongs(end, end+1); {
		end++
	}
	return text[start:end]
}
