package pyre

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/playbook-operator/playbook-operator/internal/limit"
)

// A mode says where a match may lie.
type mode int

const (
	anywhere mode = iota
	atStart
	whole
	advancing // anywhere, but not empty at the starting point
	modes
)

func (m mode) wrap(expression string) string {
	switch m {
	case atStart:
		return `\A(?:` + expression + `)`
	case whole:
		return `\A(?:` + expression + `)\z`
	case advancing:
		return `(?:` + expression + `)(?!\G)`
	}
	return expression
}

// Go's engine cannot be interrupted, so it only gets text on which it is sure to be quick.
const longestLinearText = 4096

type linearProgram struct {
	once     sync.Once
	compiled *regexp.Regexp
}

// linearFor returns Go's program if it means on text what Python's does, else nil.
func (re *Regexp) linearFor(text string, m mode) *regexp.Regexp {
	if re.backtracks || text == "" || len(text) > longestLinearText || !isASCII(text) ||
		re.hasDollar && strings.HasSuffix(text, "\n") {
		return nil
	}
	program := &re.linear[m]
	program.once.Do(func() {
		expression, _, _ := translate(re.pattern, re.flags, linear)
		// What Go refuses, such as a count above 1000, is left to the other engine.
		program.compiled, _ = regexp.Compile(m.wrap(expression))
	})
	return program.compiled
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

type backtrackingProgram struct {
	once     sync.Once
	compiled *regexp2.Regexp
}

// The most integers that one match may keep in order to backtrack: 64 MiB.
const backtrackingSlots = 8 << 20

func (re *Regexp) backtrackingFor(m mode) (*regexp2.Regexp, error) {
	program := &re.backtracking[m]
	program.once.Do(func() { program.compiled = re.compileBacktracking(m, timeLimit()) })
	if program.compiled == nil {
		return nil, errors.New("the regular expression is too complex")
	}
	return program.compiled, nil
}

// compileBacktracking returns a program that gives up after so long by the wall clock, or nil.
func (re *Regexp) compileBacktracking(m mode, patience time.Duration) *regexp2.Regexp {
	expression, _, _ := translate(re.pattern, re.flags, backtracking)
	compiled, err := regexp2.Compile(m.wrap(expression), regexp2.OptionMaxBacktrackingStackSize(backtrackingSlots))
	if err != nil {
		return nil
	}
	compiled.MatchTimeout = patience
	return compiled
}

// A subject is text as regexp2 reads it, for one search. Its stopwatch must be stopped.
type subject struct {
	text    string
	runes   []rune
	offsets []int32 // of each rune and of the end; nil for ASCII
	stopwatch
	// patient holds programs that replace the shared ones, once those have run out of time.
	patient [modes]*regexp2.Regexp
}

func newSubject(text string) *subject {
	s := &subject{text: text, runes: []rune(text), stopwatch: startStopwatch()}
	if len(s.runes) != len(text) {
		s.offsets = make([]int32, 0, len(s.runes)+1)
		for offset := range text {
			s.offsets = append(s.offsets, int32(offset))
		}
		s.offsets = append(s.offsets, int32(len(text)))
	}
	return s
}

func (s *subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return int(s.offsets[index])
}

// backtrack finds a match from the rune at start on, and the rune at which it ends.
func (re *Regexp) backtrack(s *subject, start int, m mode) (match *Match, end int, err error) {
	program, err := re.backtrackingFor(m)
	if err != nil {
		return nil, 0, err
	}
	program = cmp.Or(s.patient[m], program)
	found, err := program.FindRunesMatchStartingAt(s.runes, start)
	// regexp2 knows only the wall clock. If the time went to other work, the match
	// starts again with twice as much, so all attempts cost a few times the limit at most.
	for errors.Is(err, regexp2.ErrMatchTimeout) && s.check() == nil {
		program = re.compileBacktracking(m, 2*program.MatchTimeout)
		s.patient[m] = program
		s.reset()
		found, err = program.FindRunesMatchStartingAt(s.runes, start)
	}
	switch {
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return nil, 0, errors.New("the regular expression needs too much memory to match")
	case err != nil: // a time-out, whose message would quote the text
		return nil, 0, &limit.Error{Limit: limit.RegexpMillis}
	case found == nil:
		return nil, 0, nil
	}
	match = &Match{re: re, text: s.text, spans: make([]int, 0, 2*re.groups+2)}
	for i := range re.groups + 1 {
		if group := found.GroupByNumber(i); group == nil || len(group.Captures) == 0 {
			match.spans = append(match.spans, -1, -1)
		} else {
			match.spans = append(match.spans, s.offset(group.RuneIndex), s.offset(group.RuneIndex+group.RuneLength))
		}
	}
	return match, found.RuneIndex + found.RuneLength, nil
}

func (re *Regexp) first(text string, m mode) (*Match, error) {
	program := re.linearFor(text, m)
	if program == nil {
		s := newSubject(text)
		defer s.stop()
		match, _, err := re.backtrack(s, 0, m)
		return match, err
	}
	if spans := program.FindStringSubmatchIndex(text); spans != nil {
		return &Match{re: re, text: text, spans: spans}, nil
	}
	return nil, nil
}

// each visits the first count matches, or all when count is 0.
func (re *Regexp) each(text string, count int, visit func(*Match) error) error {
	// The engines disagree on empty matches, so Go's only gets patterns that have none.
	if !re.matchesEmpty {
		if program := re.linearFor(text, anywhere); program != nil {
			if count == 0 {
				count = -1
			}
			for _, spans := range program.FindAllStringSubmatchIndex(text, count) {
				if err := visit(&Match{re: re, text: text, spans: spans}); err != nil {
					return err
				}
			}
			return nil
		}
	}
	s := newSubject(text)
	defer s.stop()
	for at, m, seen := 0, anywhere, 0; count == 0 || seen < count; seen++ {
		match, end, err := re.backtrack(s, at, m)
		if match == nil {
			return err
		}
		if err := s.check(); err != nil {
			return err
		}
		if err := errors.Join(limit.SequenceLength.Check(seen), visit(match)); err != nil {
			return err
		}
		if at, m = end, anywhere; match.Start() == match.End() {
			m = advancing
		}
	}
	return nil
}
