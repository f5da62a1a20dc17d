// Package jinja parses and renders Jinja 3.1 templates over Python's values.
//
// Parse lexes the source (lexer.go, token.go), builds a tree (parse*.go) and
// gives each name a slot by Jinja's scoping rules (scope.go). The tree is
// immutable: each node evaluates itself against a frame (frame.go), so one
// Template serves any number of renders at once.
//
// Filters and tests come from a Library, and variables and other templates from
// a Host. As under Jinja's NativeEnvironment, a template yields values, and the
// Host decides how they are joined.
//
// Text that must not be evaluated never reaches the lexer. It is cut out of the
// source, which keeps a Hole in its place, and is handed to the render as a
// constant (hole.go).
package jinja

import (
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Options say how a source is read.
type Options struct {
	// File names the source in errors. It is empty for a string.
	File string
	// SkippedLines counts lines of the file that come before the source.
	SkippedLines int
	Syntax       Syntax
	Form         Form
	// RawStrings keeps backslashes as written in the strings of {{ }} tags.
	RawStrings bool
	// Lazy puts off computing and failing (lazy.go), and needs a LazyHost. None is not yielded.
	Lazy bool
	// Holes gives each Hole in the source its meaning.
	Holes bool
	// Library supplies the filters and tests. Without one, the template can be
	// inspected but not rendered.
	Library Library
}

// A Form is what a source consists of.
type Form uint8

// The forms.
const (
	Document  Form = iota // text and tags
	Printed               // what could stand between {{ and }}
	Condition             // what could stand between {% if and %}
)

// A Library finds filters and tests when a template is parsed.
type Library interface {
	Filter(name string) (Filter, error)
	Test(name string) (Filter, error)
}

// A Filter is a filter or a test.
type Filter struct {
	Call func(host Host, input value.Value, positional []value.Value, keywords *value.Map) (value.Value, error)
	// SeesIdentity says that the result depends on which parts of the input are
	// one object, so that the sharing of frozen values must not show in it.
	SeesIdentity bool
}

// A Host is the surroundings of one render.
type Host interface {
	// Budget is shared with the renders that this one is nested in.
	Budget() *Budget
	// Variable returns a variable, which the template will not change.
	Variable(name string) (v value.Value, found bool, err error)
	// VariableNames lists the variables, for suggestions.
	VariableNames() []string
	// Global returns a name that even a template imported without context sees.
	Global(name string) (value.Value, bool)
	// Inherit returns a template's local as a template that it includes sees it.
	Inherit(local value.Value) (value.Value, error)
	// Finalize returns what {{ }} yields for v.
	Finalize(v value.Value) (value.Value, error)
	// Join makes one value of what a macro or a captured block yielded.
	Join(out *Output) (value.Value, error)
	// Load finds a template to include, import or extend. The error for one that
	// does not exist is a *NotFound.
	Load(name string) (*Template, error)
}

// A SecretKeeper is a Host that wants to know when secret text gets where its
// origin is lost: into an error's text, or with asBytes into bytes.
type SecretKeeper interface {
	LoseOrigins(asBytes bool, values ...value.Value)
}

// A Template is a parsed source. It is safe for concurrent use.
type Template struct {
	file         string
	source       string
	skippedLines int
	root         *scope
	body         body
	expression   expr // instead of body, for a Condition
	blocks       map[string]*block
	uses         []use
	// private says that the template may change a list or a dict in place, or tell
	// two equal ones apart, so that it needs its own copy of what it reads.
	private bool
	// lends says that its values may be changed where it does not show: by a private template that
	// gets them through a macro, extends, a namespace or a cycler, or by a computed method.
	lends bool
	lazy  bool
	// loads holds the names that a lazy template includes, imports or extends, as far as they are constants.
	loads []value.Value
}

// Parse reads a source. Its error is an *Error.
func Parse(source string, options Options) (*Template, error) {
	t := &Template{file: options.File, source: normalize(source, options.Syntax), skippedLines: options.SkippedLines, lazy: options.Lazy}
	tokens, err := lex(t, options)
	if err != nil {
		return nil, err
	}
	if err := parse(t, tokens, options); err != nil {
		return nil, err
	}
	return t, nil
}

// HasTag reports whether source holds a whole tag or comment, with nothing
// before its end that the lexer rejects.
func HasTag(source string, options Options) bool {
	tokens, _ := lex(&Template{source: source}, options)
	return slices.ContainsFunc(tokens, func(t token) bool { return t.kind == tokenEnd || t.kind == tokenComment })
}

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func normalize(source string, syntax Syntax) string {
	if strings.Contains(source, "\r") {
		source = lineEndings.Replace(source)
	}
	if syntax.KeepTrailingNewline {
		return source
	}
	return strings.TrimSuffix(source, "\n")
}

// A State is the memory of one render, which starts as the zero value. An Object, an
// Undefined or an error that comes out of the render may refer to it. Nothing else does.
type State struct {
	Output
	render render
}

// Render adds what the template yields to the state's Output. holes has one value for each
// Hole in the source. The error is an *Error.
func (t *Template) Render(host Host, holes []value.Value, state *State) error {
	const mostRoom = 8 << 10
	state.room = min(len(t.source), mostRoom)
	state.render.host, state.render.holes = host, holes
	state.render.private = t.loadsPrivate(host, nil)
	return state.render.run(t, &state.Output)
}

// Decide returns the truth of a template parsed as a Condition.
func (t *Template) Decide(host Host, holes []value.Value, state *State) (bool, error) {
	v, err := t.Evaluate(host, holes, state)
	return err == nil && value.Truth(v), err
}

// Evaluate returns the value of a template parsed as a Condition.
func (t *Template) Evaluate(host Host, holes []value.Value, state *State) (value.Value, error) {
	r := &state.render
	r.host, r.holes, r.private = host, holes, t.private
	f := r.frame(t, t.root, nil, nil)
	if err := f.enter(t.root); err != nil {
		return nil, err
	}
	v, err := f.defined(t.expression)
	return v, t.Locate(err)
}
