package analysis

import (
	"cmp"
	"slices"

	"github.com/playbook-operator/playbook-operator/runtime/internal/analysis/possible"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// mostIterations bounds the combinations of loop items that are told apart.
const mostIterations = 256

func loopVariable(task *playbook.Task) string {
	return value.Str(cmp.Or[value.Value](task.Loop.Var, "item"))
}

// loopLevel returns the place in the chain of the loop that sets a variable, or -1.
func (s *Scope) loopLevel(name string) int {
	return slices.IndexFunc(s.Chain, func(task *playbook.Task) bool {
		return task.Loop != nil && loopVariable(task) == name && (task != s.Task || !s.beforeLoop)
	})
}

// Iterations returns a scope for each combination of the items of the loops
// around, so that the fields of one item are seen together.
func (s *Scope) Iterations() []*Scope {
	if s.inIteration {
		return []*Scope{s}
	}
	if s.iterations != nil {
		return s.iterations
	}
	scopes := []*Scope{s}
	for level, task := range slices.Backward(s.Chain) {
		if task.Loop == nil || level == 0 && s.beforeLoop {
			continue
		}
		next := []*Scope{}
		for _, outer := range scopes {
			items, exact := outer.loopItems(level)
			if len(items)*len(scopes) > mostIterations {
				items, exact = []value.Value{possible.Join(items...)}, false
			}
			if len(items) == 0 { // as a default that the resource replaces
				items, exact = []value.Value{possible.Unknown}, false
			}
			for _, item := range items {
				inner := outer.with(value.MapOf(loopVariable(task), item))
				inner.Doubtful, inner.inIteration = inner.Doubtful || !exact, true
				next = append(next, inner)
			}
		}
		scopes = next
	}
	s.iterations = scopes
	return scopes
}

// loopItems returns the items of the loop at a level of the chain.
func (s *Scope) loopItems(level int) (items []value.Value, exact bool) {
	head := s.loopHead(level)
	if loop := head.Task.Loop; loop.Lookup == "" {
		return possible.Items(head.Value(loop.Items))
	}
	return possible.Items(head.loopLookup().result())
}

// loopLookup returns the lookup of a with_ loop, from the loop's head.
func (s *Scope) loopLookup() Lookup {
	loop := s.Task.Loop
	return Lookup{Scope: s, At: loop.Position, Plugin: s.findLookup(loop.Lookup), Terms: asList(s.Value(loop.Items)), Computed: IsComputed(loop.Items)}
}

// loopHead returns the scope in which the loop at a level of the chain finds its items.
func (s *Scope) loopHead(level int) *Scope {
	head := s.with(nil)
	head.Task, head.Chain, head.Parents, head.beforeLoop = s.Chain[level], s.Chain[level:], s.Chain[level+1:], true
	for frame := s.Frame; frame != nil; frame = frame.Outer {
		if frame.Task == head.Task {
			head.Frame, head.view = frame.Outer, s.viewer.At(frame.Outer, head.Task)
			break
		}
	}
	return head
}

// asList puts each option of v that is not a list in one. What is unknown may be a list already.
func asList(v value.Value) value.Value {
	return possible.Each(v, func(option value.Value) value.Value {
		if _, ok := option.(*value.List); ok || option == possible.Unknown {
			return option
		}
		return value.NewList(option)
	})
}
