package lookups

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var sequenceOptions = []plugin.Arg{
	{Name: "start", Type: plugin.Int, Default: 1},
	{Name: "end", Type: plugin.Int},
	{Name: "stride", Type: plugin.Int, Default: 1},
	{Name: "count", Type: plugin.Int},
	{Name: "format", Type: plugin.String, Default: "%d"},
}

var sequenceLookup = &plugin.Lookup{
	Name:    "ansible.builtin.sequence",
	Doc:     "Counts, giving each number as text.",
	Options: sequenceOptions,
	Run: func(scope plugin.Scope, terms []value.Value, options *value.Map) ([]value.Value, error) {
		if len(terms) == 0 && isNewer(scope) && (options.Has("end") || options.Has("count")) {
			terms = []value.Value{""}
		}
		return eachTerm(sequence)(scope, terms, options)
	},
}

var sequenceShorthand = regexp.MustCompile(`^(?:(?P<start>\d+)-)?(?P<end>\d+)(?:/(?P<stride>\d+))?(?::(?P<format>.+))?$`)

func sequenceTerm(term string) (*value.Map, error) {
	parts := sequenceShorthand.FindStringSubmatch(term)
	if parts == nil {
		rest, inline := splitInline(term)
		if rest != "" {
			return nil, fmt.Errorf("unrecognized arguments to with_sequence: got '%s', want [start-]end[/stride][:format] or key=value options", rest)
		}
		return inline, nil
	}
	inline := value.NewMap(0)
	for i, name := range sequenceShorthand.SubexpNames() {
		if name != "" && parts[i] != "" {
			inline.Set(name, parts[i])
		}
	}
	return inline, nil
}

func sequence(scope plugin.Scope, term string, options *value.Map) ([]value.Value, error) {
	inline, err := sequenceTerm(term)
	if err != nil {
		return nil, err
	}
	if options, err = withInline(scope, sequenceOptions, options, inline); err != nil {
		return nil, err
	}
	start, end, stride := options.Int("start"), options.Int("end"), options.Int("stride")
	counted := options.Dig("count") != nil
	if counted {
		end = start + options.Int("count")*stride - 1
	}
	switch {
	case counted && options.Dig("end") != nil:
		return nil, errors.New("can't specify both count and end in with_sequence")
	case !counted && options.Dig("end") == nil:
		return nil, errors.New("must specify count or end in with_sequence")
	case stride == 0, counted && options.Int("count") == 0:
		return nil, nil
	case stride > 0 && end < start:
		return nil, errors.New("to count backwards make stride negative")
	case stride < 0 && end > start:
		return nil, errors.New("to count forward don't make stride negative")
	case strings.Count(options.String("format"), "%") != 1:
		return nil, fmt.Errorf("bad formatting string: %s", options.String("format"))
	}
	// In floating point, so that a span which overflows is past the limit too.
	steps := int(min((float64(end)-float64(start))/float64(stride), math.MaxInt32))
	if err := limit.SequenceLength.Check(steps + 1); err != nil {
		return nil, err
	}
	if err := reserve(scope, steps, 1); err != nil {
		return nil, err
	}
	items, size := make([]value.Value, steps+1), 0
	for i := range items {
		if items[i], err = py.Percent(options.String("format"), start+i*stride); err != nil {
			return nil, err
		}
		size += len(value.Str(items[i]))
		if err := limit.RenderedBytes.Check(size); err != nil {
			return nil, err
		}
	}
	return items, nil
}
