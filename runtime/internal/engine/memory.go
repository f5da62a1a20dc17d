package engine

import (
	"cmp"
	"math"
	"os"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/internal/jinja"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Templates, modules and the cluster count what they make in the run's share of
// memory. The engine knows what lasts, so it takes the rest off again: after
// each retry, each pass of a loop and each task.

// passSize is about what a loop keeps of each pass, beside its values.
const passSize = 1 << 10

// holdVariables counts the variables that the run was given.
func (r *run) holdVariables() error {
	return r.memory.Add(r.ctx, deep.Footprint(math.MaxInt, r.ExtraVars, r.WeakVars))
}

// endTask leaves the run with the memory that its variables take.
func (r *run) endTask() {
	if r.tally.Due() {
		variables := []value.Value{r.ExtraVars, r.WeakVars}
		for _, t := range r.targets {
			variables = append(variables, t.setFacts, t.includedVars, t.factVars)
			if r.amended != nil {
				variables = append(variables, t.host.Vars)
			}
		}
		for _, j := range r.jobs {
			select {
			case <-j.done:
				variables = append(variables, j.data)
			default:
			}
		}
		r.tally.Keep(deep.Footprint(r.tally.Made(), variables...) + r.included)
	}
	r.memory.Trim()
}

// keepPass takes off all that a pass of a loop made, but for its result.
func keepPass(tally limit.Tally, res *result) {
	tally.Keep(deep.Footprint(tally.Made(), res.data, res.label) + passSize/4)
}

// holdIncludes keeps the items and steps of an include in the count, and returns what it added.
func (r *run) holdIncludes(all []*inclusion) (bytes int) {
	for i, in := range all {
		if bytes += len(in.steps) * passSize / 4; i == 0 || in.res != all[i-1].res {
			bytes += deep.Footprint(r.tally.Made(), in.res.data)
		}
	}
	r.included += bytes
	return bytes
}

// holdResult counts what a module returned, less what it has counted itself
// since tally began, and the lines that its output is about to be cut into.
func (r *run) holdResult(tally limit.Tally, data *value.Map) error {
	size, err := deep.Weigh(data)
	if err = cmp.Or(err, checkLines(data)); err != nil {
		return err
	}
	lines := strings.Count(data.String("stdout"), "\n") + strings.Count(data.String("stderr"), "\n")
	return cmp.Or(r.memory.Add(r.ctx, size-tally.Made()), r.memory.Take(r.ctx, lines*jinja.PieceSize))
}

// expectFile waits for room to read a file, at so many bytes for each of its own.
func (r *run) expectFile(path string, times int) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // reading it reports that
	}
	return r.memory.Reserve(r.ctx, times*int(min(info.Size(), int64(limit.RenderedBytes.Max()))))
}
