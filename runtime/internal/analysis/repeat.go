package analysis

// mostRounds bounds the walks through one loop, and so the chain of facts that is followed from round to round.
const mostRounds = 6

// A read is a look at the facts of a name, from a scope of some time.
type read struct {
	factKey
	time int
}

// rounds implements playbook.Visitor.Rounds. A round hands the next one the facts that were read before
// they were set. Each of those may pass its value to another, so each takes one more round.
func (t *tour) rounds() func() int {
	start, firstRead := len(t.history), len(t.reads)
	return func() int {
		for _, f := range t.history[start:] {
			if f.Raw != nil && f.value != nil {
				f.value() // for its reads, which may otherwise come after the loop
			}
		}
		carried := map[factKey]bool{}
		for _, r := range t.reads[firstRead:] {
			if facts := t.facts[r.factKey]; r.time >= start && len(facts) > 0 && facts[len(facts)-1].time >= r.time {
				carried[r.factKey] = true
			}
		}
		return min(1+len(carried), mostRounds)
	}
}
