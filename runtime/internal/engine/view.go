package engine

import (
	"context"
	"iter"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/internal/playbook"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A Viewer shows the places of a walk as a run would see them, and runs nothing.
// It lets analysis use the engine's precedence of variables and its search for files.
type Viewer struct {
	run *run
	// standIns holds a map for each layer whose content only a run has.
	standIns [layers]*value.Map
	steps    map[*playbook.Frame]*step
	// plays holds the latest state of the play of each root step. An earlier view keeps an earlier state.
	plays map[*step]*playRun
}

// A Layer is a source of variables.
type Layer int

// The layers, in no order. Written is for what plays, roles and tasks hold.
const (
	Written Layer = iota
	ExtraVars
	SetFacts
	IncludedVars
	VarsFiles
	InventoryVars
	layers
)

// Viewer returns one for a walk. extra are the extra vars that are known. It must be closed when the walk ends.
func (e *Engine) Viewer(extra *value.Map) *Viewer {
	withhold := func(effect plugin.Effect, target string) error {
		return &hosting.Withheld{Effect: effect, Target: target}
	}
	v := &Viewer{steps: map[*playbook.Frame]*step{}, plays: map[*step]*playRun{}}
	v.run = e.newRun(context.Background(), Options{Host: &hosting.Host{Setup: hosting.Setup{Gate: withhold}}, ExtraVars: extra.Clone()})
	for layer := range v.standIns {
		v.standIns[layer] = value.NewMap(0)
	}
	v.standIns[ExtraVars] = v.run.ExtraVars
	return v
}

// Close leaves the views that were made usable.
func (v *Viewer) Close() { v.run.finish() }

// A View is one place of a walk.
type View struct {
	viewer *Viewer
	place  *place
}

// At returns the view of a task inside frame. Without a task, it is that of the frame itself.
func (v *Viewer) At(frame *playbook.Frame, task *playbook.Task) View {
	s := v.stepOf(frame)
	if task != nil {
		s = s.place(task)
	}
	return View{v, v.playOf(s).place(s)}
}

func (v *Viewer) playOf(s *step) *playRun {
	for v.plays[s] == nil {
		s = s.parent
	}
	return v.plays[s]
}

// stepOf returns the step under which what is inside frame stands.
func (v *Viewer) stepOf(frame *playbook.Frame) *step {
	if s := v.steps[frame]; s != nil || frame == nil {
		return s
	}
	s := v.stepOf(frame.Outer)
	switch {
	case frame.Play != nil:
		s = v.enterPlay(frame, s)
	case frame.Role != nil:
		s = v.enterRole(frame, s)
	case frame.Task.Apply != nil:
		s = s.place(frame.Task).child(nil, frame.Task.Apply)
	default:
		s = s.place(frame.Task)
	}
	v.steps[frame] = s
	return s
}

// enterPlay plans the play, because a role's variables are the whole play's from then on.
// The walk reports whatever cannot be loaded.
func (v *Viewer) enterPlay(frame *playbook.Frame, importer *step) *step {
	p, _ := v.run.newPlayRun(frame.Playbook, frame.Play, importer)
	if p.inventory == nil {
		p.inventory = &playbook.Inventory{}
	}
	host := &playbook.Host{Name: playbook.Localhost, Text: playbook.Localhost, Vars: v.standIns[InventoryVars]}
	p.target = &target{host: host, setFacts: v.standIns[SetFacts], includedVars: v.standIns[IncludedVars], factVars: noFacts}
	p.files = &varsFiles{vars: v.standIns[VarsFiles]}
	_, _ = p.planPlay()
	v.plays[p.root] = p
	return p.root
}

func (v *Viewer) enterRole(frame *playbook.Frame, outer *step) *step {
	p, include := v.playOf(outer), frame.Outer.Task
	r := &roleRun{Role: frame.Role, use: frame.Use, parent: outer.role}
	public := frame.Outer.Play != nil && !p.settings.PrivateRoles
	if frame.Use == nil {
		r.use, r.included = &playbook.RoleUse{Keywords: playbook.Keywords{Vars: include.Vars}}, true
		given := include.Args.Dig("public")
		public = needsTemplating(given) || p.place(outer).flag("public", given, p.settings.IsPublic(include))
	}
	if p.link(r, outer) != nil {
		r.layOut()
	}
	isPlanned := slices.ContainsFunc(p.exported, func(other *roleRun) bool { return other.Dir == r.Dir && other.Entry == r.Entry })
	if public && (!isPlanned || r.included && include.Kind == playbook.IncludeRole) {
		next := *p
		next.roles, next.exported = slices.Clone(p.roles), slices.Clone(p.exported)
		next.addRole(r, true)
		v.plays[p.root] = &next
	}
	return r.enter(outer)
}

// Layers yields the sources in which a variable is looked for, strongest first. Only those that are Written have content.
func (w View) Layers(name string) iter.Seq2[Layer, *value.Map] {
	return func(yield func(Layer, *value.Map) bool) {
		for _, sources := range []iter.Seq[*value.Map]{w.place.aboveFacts(name), w.place.belowFacts()} {
			for vars := range sources {
				if !yield(max(Written, Layer(slices.Index(w.viewer.standIns[:], vars))), vars) {
					return
				}
			}
		}
	}
}

// SearchPath lists the folders in which files are looked for.
func (w View) SearchPath() []string { return w.place.SearchPath() }
