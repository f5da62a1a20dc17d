package kube

import (
	"net/http"
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A run that changes or deletes a child of its own resource is followed by
// another, and roles count on that to converge in several passes. This is the
// run's echo. It comes from the replies to the writes rather than from the
// watches, so that a run has one echo however many children it changed.

// promptEchoes is how many runs in a row may echo before the next is put off.
// It holds back the roles that churn does not: those that pick another child each time.
const promptEchoes = 10

// noteEcho takes in the answer to a write of an object whose last known state was before.
func (s *Session) noteEcho(ref plugin.Ref, method string, before []byte, answer *cache.Object) {
	if s.options.Owner == nil || before == nil || answer == nil || method == http.MethodPost || ownership.IDOf(ref) == s.owner {
		return
	}
	old := cache.Inspect(before)
	var changed bool
	switch {
	case method == http.MethodDelete:
		changed = !old.Deleting()
	case isObject(ref, answer):
		changed = answer.UID() == old.UID() && answer.Content() != old.Content()
	default:
		changed = answer.Version > old.Version // a Scale
	}
	if changed && slices.Contains(s.client.dependentsOf(ref.Kind, old, answer), s.owner) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.echo = &ref
	}
}

// A streak is a series of runs that all echoed, while their owner stayed the same.
type streak struct {
	length int
	// owner is a hash of the owner's intent.
	owner   uint64
	warned  bool
	delayed *time.Timer
}

// end also cancels the echo that was put off.
func (s *streak) end() {
	if s.delayed != nil {
		s.delayed.Stop()
	}
	*s = streak{}
}

// extendStreak follows recordChanges, for a run that has an echo. If that must
// wait, it sets the streak's timer to fire it. It reports whether the streak has
// just proved endless, without any one object having been named for that.
func (a *account) extendStreak(changes map[objectID]*change, owner uint64, fire func()) (endless bool) {
	s := &a.streak
	if s.owner != owner {
		s.end()
	}
	waited := s.delayed != nil && !s.delayed.Stop()
	s.length, s.owner, s.delayed = s.length+1, owner, nil
	wait := backOff(s.length - promptEchoes)
	for id := range changes {
		wait, s.warned = max(wait, a.churn[id].backOff()), s.warned || a.churn[id].warned
	}
	if wait > 0 {
		s.delayed = time.AfterFunc(wait, fire)
	}
	// Repairs in quick succession make a streak too, but one that ends with the first pause.
	endless = waited && !s.warned
	s.warned = s.warned || endless
	return endless
}
