package triggers

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
)

// A round is someone's change to an object, and then the resource's own. One
// round is a repair, which is an operator's job. Rounds make a fight when the
// same writer comes back to the same fields.

// How many rounds it takes depends on who the other side can be.
const (
	// roundsOfOurOwn prove a loop that this operator drives: the other side is
	// another of its resources, or only reacts to a change that the run makes anyway.
	roundsOfOurOwn = 3
	// roundsOfAController are worth a warning, if no person would write that way.
	roundsOfAController = 4
	// roundsOfAnyone prove a fight whoever it is with, if each answer was prompt.
	roundsOfAnyone = 20
)

const (
	// promptAnswer is the time within which a change answers ours. A slower
	// fight, such as an autoscaler's, costs little and is never slowed.
	promptAnswer = 10 * time.Second
	// fightMemory is how long a fight lasts without a round.
	fightMemory = 15 * time.Minute
)

const (
	resourceFightMessage = "Two resources keep changing one object back and forth, so the runs that it triggers are slowed; let only one of them set these fields"
	managerFightMessage  = "The playbook keeps undoing another manager's change; leave these fields out of the task, or stop the other manager"
)

// fights holds the objects that others have changed lately.
type fights map[ownership.ID]*fight

type fight struct {
	// unanswered is the other side's latest change, until a run has dealt with it.
	// seen says that a run has started since it arrived, at that time.
	unanswered *Change
	seen       bool
	arrived    time.Time

	// last is the other side's part of the latest round, which we answered then.
	last     Change
	answered time.Time
	// rounds counts them all, and prompt the latest ones in which the other side was prompt.
	rounds, prompt int
	// ourOwn is as for roundsOfOurOwn.
	ourOwn, warned bool
}

// note takes in a change, and returns how long the run that it triggers is to wait.
func (f *fights) note(change Change) time.Duration {
	if *f == nil {
		*f = fights{}
	}
	id := ownership.IDOf(change.Object)
	known := (*f)[id]
	if known == nil {
		known = &fight{}
		(*f)[id] = known
	}
	known.unanswered, known.seen, known.arrived = &change, false, time.Now()
	if !known.isContinuedBy(change) {
		return 0
	}
	return time.Until(known.answered.Add(known.backoff()))
}

func (f *fight) isContinuedBy(change Change) bool {
	if f.rounds == 0 || change.Writer != f.last.Writer {
		return false
	}
	return isResource(change) || change.Manager == f.last.Manager && slices.Equal(change.Fields, f.last.Fields)
}

func isResource(change Change) bool { return change.Writer != ownership.ID{} }

func (f *fight) backoff() time.Duration {
	if f.ourOwn {
		return loopBackoff(f.rounds, roundsOfOurOwn)
	}
	return loopBackoff(f.prompt, roundsOfAnyone)
}

// age is called as a run starts.
func (f fights) age() {
	for _, known := range f {
		known.seen = true
	}
}

// judge counts the rounds that a run has completed, and returns the fights that it has proved.
func (f *fights) judge(record *kube.Record) (proved []Loop) {
	if len(*f) == 0 {
		return nil
	}
	for _, entry := range record.Entries {
		known := (*f)[ownership.IDOf(entry.Ref)]
		if known == nil || known.unanswered == nil || entry.Action < kube.Created {
			continue
		}
		if loop := known.count(entry); loop != nil {
			proved = append(proved, *loop)
		}
		// A change that overtook the run's own has hidden the one that the run answered.
		// It has been counted in its place, and is still to be answered.
		if known.seen || known.unanswered.Version <= entry.Version {
			known.unanswered = nil
		}
	}
	maps.DeleteFunc(*f, func(_ ownership.ID, known *fight) bool {
		if known.seen {
			known.unanswered = nil // the run had no quarrel with it
		}
		return known.unanswered == nil && time.Since(known.answered) > fightMemory
	})
	if len(*f) == 0 {
		*f = nil
	}
	return proved
}

// count adds the round that a run's write completes, and returns the fight if that proves it.
func (f *fight) count(ours kube.Entry) *Loop {
	theirs := *f.unanswered
	if !f.isContinuedBy(theirs) || time.Since(f.answered) > fightMemory {
		f.rounds, f.prompt, f.warned = 0, 0, false
	}
	if f.arrived.Sub(f.answered) > promptAnswer {
		f.prompt = 0
	}
	contested := slices.DeleteFunc(slices.Clone(ours.Fields), func(field string) bool { return !overlaps(field, theirs.Fields) })
	onlyReacts := len(theirs.Fields) > 0 && len(ours.Fields) > 0 && len(contested) == 0
	insists := f.rounds > 0 && theirs.Version != f.last.Version && theirs.Values == f.last.Values && len(theirs.Fields) > 0 && !strings.HasPrefix(theirs.Manager, "kubectl")
	isController := insists || slices.Contains(contested, "spec.replicas")
	f.rounds, f.prompt = f.rounds+1, f.prompt+1
	f.last, f.answered, f.ourOwn = theirs, time.Now(), isResource(theirs) || onlyReacts

	proved := f.backoff() > 0 || isController && f.rounds >= roundsOfAController || f.rounds >= roundsOfAnyone
	if !proved || f.warned {
		return nil
	}
	f.warned = true
	if len(contested) > 0 {
		ours.Fields = contested
	}
	switch {
	case isResource(theirs):
		return &Loop{Message: resourceFightMessage, Entry: ours, OtherResource: theirs.Writer.String()}
	case onlyReacts && ours.Child:
		return nil // its echo proves and names it, now that this trigger is slowed
	case onlyReacts:
		return &Loop{Message: restlessMessage, Entry: ours}
	}
	return &Loop{Message: managerFightMessage, Entry: ours, OtherManager: cmp.Or(theirs.Manager, "unknown")}
}

// overlaps reports whether a field is one of others, is inside one, or holds one.
func overlaps(field string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return isWithin(field, other) || isWithin(other, field) })
}

func isWithin(field, outer string) bool {
	rest, ok := strings.CutPrefix(field, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
