package filters

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const prettyWidth = 80

func prettyPrint(scope plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	if err := deep.CheckDepth(input); err != nil {
		return nil, err
	}
	if (isList(input) || isMapping(input)) && isNewer(scope) { // Python does not know its lazy types
		return value.Repr(input), nil
	}
	if !isNewer(scope) {
		input = withSortedKeys(input)
	}
	p := printer{scope: scope}
	p.print(input, 0, 0)
	return p.out.String(), p.err
}

func withSortedKeys(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		sorted := v.Clone()
		for i, item := range sorted.Items() {
			sorted.Items()[i] = withSortedKeys(item)
		}
		return sorted
	case *value.Map:
		keys, sorted := v.Keys(), value.NewMap(v.Len())
		slices.SortStableFunc(keys, func(a, b value.Value) int {
			if order, err := py.Compare(a, b); err == nil {
				return order
			}
			return strings.Compare(value.TypeName(a), value.TypeName(b))
		})
		for _, key := range keys {
			item, _ := v.Lookup(key)
			sorted.Set(key, withSortedKeys(item))
		}
		return sorted
	}
	return v
}

type printer struct {
	reader
	scope plugin.Scope
	out   strings.Builder
}

// print writes v from the given column, leaving room for what follows it.
func (p *printer) print(v value.Value, column, following int) {
	flat := value.Repr(v)
	if p.fits(p.out.Len()+len(flat), 0, 0); p.err != nil {
		return
	}
	if column+utf8.RuneCountInString(flat)+following <= prettyWidth {
		p.out.WriteString(flat)
		return
	}
	switch v := v.(type) {
	case *value.List:
		closer := flat[len(flat)-1:]
		if v.IsTuple() && v.Len() == 1 {
			closer = ",)"
		}
		p.container(flat[:1], closer, v.Len(), column, following, func(i, following int) { p.print(v.Items()[i], column+1, following) })
	case *value.Map:
		p.container("{", "}", v.Len(), column, following, func(i, following int) {
			key, item := v.At(i)
			label := value.Repr(key) + ": "
			p.out.WriteString(label)
			p.print(item, column+1+utf8.RuneCountInString(label), following)
		})
	case string, value.Text:
		p.longText(value.Str(v), column, following)
	default:
		p.out.WriteString(flat)
	}
}

func (p *printer) container(opener, closer string, length, column, following int, item func(i, following int)) {
	p.out.WriteString(opener)
	for i := 0; i < length && p.err == nil; i++ {
		if i == length-1 {
			item(i, following+len(closer))
		} else {
			item(i, len(","))
			p.out.WriteString(",\n" + strings.Repeat(" ", column+1))
		}
	}
	p.out.WriteString(closer)
}

// longText writes text as adjacent literals, broken after lines and words.
func (p *printer) longText(text string, column, following int) {
	outermost := column == 0
	if outermost {
		column, following = 1, 1
	}
	var literals []string
	lines := p.items(p.method(p.scope, text, "splitlines", true))
	for i, line := range lines {
		words, pending := p.findAll(`\S+\s*|\s+`, value.Str(line)), ""
		for j, word := range words {
			room := prettyWidth - column
			if i == len(lines)-1 && j == len(words)-1 {
				room -= following
			}
			if pending != "" && utf8.RuneCountInString(value.Repr(pending+word)) > room {
				literals, pending = append(literals, value.Repr(pending)), ""
			}
			pending += word
		}
		literals = append(literals, value.Repr(pending))
	}
	if p.fits(p.out.Len(), len(literals), column); p.err != nil {
		return
	}
	joined := cmp.Or(strings.Join(literals, "\n"+strings.Repeat(" ", column)), "''")
	if outermost && len(literals) > 1 {
		joined = "(" + joined + ")"
	}
	p.out.WriteString(joined)
}
