package filters

import (
	"cmp"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An intSet is a set of integers laid out as CPython lays it out, so that it
// lists them in the same order. Another order of ports, say, would restart pods.
type intSet struct {
	slots        []slot
	used, filled int // filled counts removed slots too
}

type slot struct {
	n     int
	state slotState
}

type slotState uint8

const (
	vacant slotState = iota
	occupied
	removed
)

const (
	fewestSlots  = 8
	linearProbes = 9
)

func newIntSet() *intSet { return &intSet{slots: make([]slot, fewestSlots)} }

// intSetOf is set(items), if they are all integers.
func intSetOf(items []value.Value) (*intSet, bool) {
	s := newIntSet()
	for _, item := range items {
		n, ok := item.(int)
		if !ok {
			return nil, false
		}
		s.add(n)
	}
	return s, true
}

// find returns n's slot, or the one that it would be put in.
func (s *intSet) find(n int) *slot {
	hash := n % (1<<61 - 1)
	if hash == -1 {
		hash = -2
	}
	var reusable *slot
	mask, perturb := uint(len(s.slots)-1), uint(hash)
	for i := perturb & mask; ; i = (i*5 + 1 + perturb) & mask {
		last := i
		if i+linearProbes <= mask {
			last += linearProbes
		}
		for j := i; j <= last; j++ {
			switch here := &s.slots[j]; {
			case here.state == vacant:
				return cmp.Or(reusable, here)
			case here.state == removed:
				reusable = here
			case here.n == n:
				return here
			}
		}
		perturb >>= 5
	}
}

func (s *intSet) has(n int) bool { return s.find(n).state == occupied }

func (s *intSet) all(yield func(n int) bool) {
	for _, here := range s.slots {
		if here.state == occupied && !yield(here.n) {
			return
		}
	}
}

func (s *intSet) list() *value.List {
	l := value.NewList()
	for n := range s.all {
		l.Append(n)
	}
	return l
}

func (s *intSet) add(n int) {
	here := s.find(n)
	if here.state == occupied {
		return
	}
	if here.state == vacant {
		s.filled++
	}
	*here = slot{n, occupied}
	if s.used++; s.crowded(0) && s.used > 50_000 {
		s.resize(2 * s.used)
	} else if s.crowded(0) {
		s.resize(4 * s.used)
	}
}

// remove reports whether n was there.
func (s *intSet) remove(n int) bool {
	here := s.find(n)
	if here.state != occupied {
		return false
	}
	here.state = removed
	s.used--
	return true
}

func (s *intSet) crowded(more int) bool { return (s.filled+more)*5 >= (len(s.slots)-1)*3 }

func (s *intSet) resize(above int) {
	size := fewestSlots
	for size <= above {
		size *= 2
	}
	old := *s
	s.slots, s.filled = make([]slot, size), s.used
	for n := range old.all {
		*s.find(n) = slot{n, occupied}
	}
}

func (s *intSet) update(other *intSet) *intSet {
	if other.used > 0 && s.crowded(other.used) {
		s.resize(2 * (s.used + other.used))
	}
	if s.filled == 0 && len(s.slots) == len(other.slots) {
		copy(s.slots, other.slots)
		s.used, s.filled = other.used, other.filled
		return s
	}
	for n := range other.all {
		s.add(n)
	}
	return s
}

func (s *intSet) filter(keep func(n int) bool) *intSet {
	kept := newIntSet()
	for n := range s.all {
		if keep(n) {
			kept.add(n)
		}
	}
	return kept
}

func (s *intSet) union(other *intSet) *intSet { return newIntSet().update(s).update(other) }

func (s *intSet) intersection(other *intSet) *intSet {
	if other.used > s.used {
		return s.filter(other.has)
	}
	return other.filter(s.has)
}

func (s *intSet) difference(other *intSet) *intSet {
	if s.used/4 <= other.used {
		return s.filter(func(n int) bool { return !other.has(n) })
	}
	rest := newIntSet().update(s)
	for n := range other.all {
		rest.remove(n)
	}
	return rest
}

func (s *intSet) symmetricDifference(other *intSet) *intSet {
	result := newIntSet().update(other)
	for n := range s.all {
		if !result.remove(n) {
			result.add(n)
		}
	}
	return result
}
