// Package pyre is Python's re module.
//
// A pattern is parsed by Python's grammar and rewritten for one of two engines.
// Go's regexp serves the common case in which it gives Python's answer: short
// ASCII text, and no construct that needs backtracking. Everything else goes to
// regexp2, under limit.RegexpMillis.
//
// All positions are byte offsets.
package pyre

import (
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
)

// Flags are those of re.compile.
type Flags uint8

// The flags.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII
)

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	flags   Flags
	shape
	linear       [modes]linearProgram
	backtracking [modes]backtrackingProgram
}

// Patterns can come from resources, so the cache is emptied when it is full.
const (
	cachedPatterns       = 256
	longestCachedPattern = 2048
)

type cacheKey struct {
	pattern string
	flags   Flags
}

var cache = struct {
	sync.RWMutex
	compiled map[cacheKey]*Regexp
}{compiled: map[cacheKey]*Regexp{}}

// Compile parses a pattern, or finds it in a cache.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	cache.RLock()
	re := cache.compiled[cacheKey{pattern, flags}]
	cache.RUnlock()
	if re != nil {
		return re, nil
	}
	_, found, err := translate(pattern, flags, linear)
	if err != nil {
		return nil, &py.Unexpected{Err: err}
	}
	re = &Regexp{pattern: strings.Clone(pattern), flags: flags, shape: found}
	if len(pattern) <= longestCachedPattern {
		cache.Lock()
		defer cache.Unlock()
		if len(cache.compiled) == cachedPatterns {
			clear(cache.compiled)
		}
		cache.compiled[cacheKey{re.pattern, flags}] = re
	}
	return re, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// GroupIndex returns the number of a named group.
func (re *Regexp) GroupIndex(name string) (int, bool) {
	index, ok := re.names[name]
	return index, ok
}

// GroupName returns the name of a group, or "" if it has none.
func (re *Regexp) GroupName(index int) string {
	for name, i := range re.names {
		if i == index {
			return name
		}
	}
	return ""
}

// Search returns the first match anywhere in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.first(text, anywhere) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(text, atStart) }

// FullMatch returns the match of the whole text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(text, whole) }

// FindAll returns the matches that re.finditer would, as many as a list may hold.
func (re *Regexp) FindAll(text string) ([]*Match, error) {
	var all []*Match
	err := re.each(text, limit.SequenceLength.Max()+1, func(m *Match) error {
		all = append(all, m)
		return limit.SequenceLength.Check(len(all))
	})
	return all, err
}

// A Match is one occurrence of a pattern. Group 0 is all of it.
type Match struct {
	re    *Regexp
	text  string
	spans []int // start and end of each group, or -1
}

// Start returns where the match begins.
func (m *Match) Start() int { return m.spans[0] }

// End returns where the match ends.
func (m *Match) End() int { return m.spans[1] }

// Span returns where a group begins and ends, or -1 if it took no part in the match.
func (m *Match) Span(index int) (start, end int) { return m.spans[2*index], m.spans[2*index+1] }

// Group returns a group's text, and false if it took no part in the match.
func (m *Match) Group(index int) (string, bool) {
	if index < 0 || index > m.re.groups || m.spans[2*index] < 0 {
		return "", false
	}
	return m.text[m.spans[2*index]:m.spans[2*index+1]], true
}

// Escape is re.escape.
func Escape(text string) string { return EscapeOnly(text, "()[]{}?*+-|^$\\.&~# \t\n\r\v\f") }

// EscapeOnly puts a backslash before each of the special ASCII characters in text.
func EscapeOnly(text, special string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
