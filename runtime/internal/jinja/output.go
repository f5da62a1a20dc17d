package jinja

import (
	"strconv"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An Output collects what a template yields. Its zero value is empty.
type Output struct {
	count int
	first value.Value // unprinted, while it is alone
	text  taint.TextBuilder
	// discards is set for what a template yields after its extends tag.
	discards bool
	// room is how long the text is expected to get.
	room int
}

// Len returns the number of values yielded.
func (o *Output) Len() int { return o.count }

// Only returns the value yielded, if there was exactly one.
func (o *Output) Only() (value.Value, bool) { return o.first, o.count == 1 }

// Text returns the values printed and joined, as a string or a Text.
func (o *Output) Text() (value.Value, error) {
	if o.count != 1 {
		return o.text.Exact(), nil
	}
	if _, ok := value.AsString(o.first); ok && !taint.IsVerbatim(o.first) && !taint.IsDecrypted(o.first) {
		return o.first, nil
	}
	var text taint.TextBuilder
	err := write(&text, o.first)
	return text.Exact(), err
}

// Add yields v.
func (o *Output) Add(v value.Value) error {
	if o.discards {
		return nil
	}
	switch o.count++; o.count {
	case 1:
		o.first = v
		return nil
	case 2:
		o.text.Grow(o.room)
		if err := write(&o.text, o.first); err != nil {
			return err
		}
	}
	return write(&o.text, v)
}

func write(text *taint.TextBuilder, v value.Value) error {
	if n, ok := v.(int); ok {
		text.WriteAuthored(strconv.Itoa(n))
	} else {
		text.Write(v)
	}
	return limit.RenderedBytes.Check(text.Len())
}
