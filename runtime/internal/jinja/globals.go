package jinja

import (
	"math/rand/v2"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var globals = map[string]*boundMethod{
	"range":     {name: "range", method: takes("start stop? step?", newRange)},
	"dict":      {name: "dict", method: takesAnything(func(c *invocation) value.Value { return c.fill(value.NewMap(0)) })},
	"namespace": {name: "namespace", method: takesAnything(func(c *invocation) value.Value { return &namespace{c.fill(value.NewMap(0))} })},
	"cycler":    {name: "cycler", method: takesAnything(newCycler)},
	"joiner":    {name: "joiner", method: takes("sep?", newJoiner).named()},
	"lipsum":    {name: "lipsum", method: takes("n? html? min? max?", lipsum).named()},
}

// Attr implements py.HasAttrs, for dict.fromkeys.
func (b *boundMethod) Attr(name string) (value.Value, bool) {
	if b.self != nil || b.name != "dict" || name != "fromkeys" {
		return nil, false
	}
	return &boundMethod{name: name, method: dictMethods[name]}, true
}

// A namespace is the one value whose attributes a template can set.
type namespace struct{ fields *value.Map }

// TypeName implements value.Object.
func (*namespace) TypeName() string { return "Namespace" }

// Repr implements value.Object.
func (n *namespace) Repr() string {
	if deep.CheckDepth(n) != nil {
		return "<Namespace {...}>"
	}
	return "<Namespace " + value.Repr(n.fields) + ">"
}

// Attr implements py.HasAttrs.
func (n *namespace) Attr(name string) (value.Value, bool) { return n.fields.Get(name) }

// Held implements deep.Holder. It gives a copy, so that the fields are never frozen.
func (n *namespace) Held() []value.Value { return []value.Value{n.fields.Clone()} }

type cycler struct {
	items    []value.Value
	position int
}

func newCycler(c *invocation) value.Value {
	if len(c.args) == 0 || c.keywords.Len() > 0 {
		return c.failf("needs at least one item, and no named arguments")
	}
	return &cycler{items: c.args}
}

// TypeName implements value.Object.
func (*cycler) TypeName() string { return "Cycler" }

// Repr implements value.Object.
func (*cycler) Repr() string { return "<Cycler>" }

// Attr implements py.HasAttrs.
func (c *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "current":
		return c.items[c.position], true
	case "items":
		return value.NewTuple(c.items...), true
	case "pos":
		return c.position, true
	case "next":
		return function(name, func() value.Value {
			item := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return item
		}), true
	case "reset":
		return function(name, func() value.Value {
			c.position = 0
			return nil
		}), true
	}
	return nil, false
}

// function returns a callable that takes no arguments.
func function(name string, do func() value.Value) value.Value {
	return &boundMethod{name: name, method: takes("", func(*invocation) value.Value { return do() })}
}

func newJoiner(c *invocation) value.Value {
	var next, separator value.Value = "", ", "
	if c.has(0) {
		separator = c.args[0]
	}
	return function("joiner", func() (current value.Value) {
		current, next = next, separator
		return current
	})
}

var loremIpsum = strings.Fields(`lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut
	labore et dolore magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip ex ea commodo`)

func lipsum(c *invocation) value.Value {
	count, html, fewest, most := max(c.integer(0, 5), 0), !c.has(1) || c.flag(1), max(c.integer(2, 20), 0), c.integer(3, 100)
	if fewest >= most {
		return c.failf("min must be less than max")
	}
	const longestWord, wordsInSentence = 16, 12
	if !c.fits(most, longestWord, 0) || !c.fits(count, most*longestWord, 0) {
		return nil
	}
	random := rand.New(rand.NewPCG(0, 0)) // filler that stays the same changes no object and no golden file
	paragraphs := make([]string, count)
	for i := range paragraphs {
		var sentences []string
		for left := fewest + random.IntN(most-fewest); left > 0; left -= wordsInSentence {
			words := make([]string, min(left, wordsInSentence))
			for j := range words {
				words[j] = loremIpsum[random.IntN(len(loremIpsum))]
			}
			sentences = append(sentences, Capitalize(strings.Join(words, " "))+".")
		}
		if paragraphs[i] = strings.Join(sentences, " "); html {
			paragraphs[i] = "<p>" + paragraphs[i] + "</p>"
		}
	}
	if html {
		return strings.Join(paragraphs, "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}
