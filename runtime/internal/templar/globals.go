package templar

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// globals are the functions that Ansible adds to Jinja's.
var globals map[string]func(r *render, positional []value.Value, keywords *value.Map) (value.Value, error)

func init() { // since a lookup renders templates in turn
	globals = map[string]func(*render, []value.Value, *value.Map) (value.Value, error){
		"lookup": (*render).lookup,
		"query":  (*render).query,
		"q":      (*render).query,
		"now":    (*render).now,
		"undef":  (*render).undef,
	}
}

// Global implements jinja.Host.
func (r *render) Global(name string) (value.Value, bool) {
	do, ok := globals[name]
	if !ok {
		return nil, false
	}
	return &py.Func{Name: name, Do: func(positional []value.Value, keywords *value.Map) (value.Value, error) {
		return do(r, positional, keywords)
	}}, true
}

// optionalArguments returns one value for each name, and None for any left out.
func optionalArguments(function string, positional []value.Value, keywords *value.Map, names ...string) ([]value.Value, error) {
	values := make([]value.Value, len(names))
	if copy(values, positional) < len(positional) {
		return nil, fmt.Errorf("%s(): got %d arguments, want at most %d", function, len(positional), len(names))
	}
	for key, v := range keywords.All() {
		i := slices.Index(names, value.Str(key))
		if i < len(positional) {
			return nil, fmt.Errorf("%s(): unexpected argument '%s'", function, value.Str(key))
		}
		values[i] = v
	}
	return values, nil
}

func (r *render) now(positional []value.Value, keywords *value.Map) (value.Value, error) {
	args, err := optionalArguments("now", positional, keywords, "utc", "fmt")
	if err != nil {
		return nil, err
	}
	utc, format := args[0], args[1]
	if err := cmp.Or(value.Defined(utc), value.Defined(format)); err != nil {
		return nil, err
	}
	t := r.scope.host.Now()
	if value.Truth(utc) {
		t = t.UTC()
	}
	if !value.Truth(format) {
		return py.Now(t), nil
	}
	layout, ok := value.AsString(format)
	if !ok {
		return nil, fmt.Errorf("now(): 'fmt' must be a string, not %s", value.TypeName(format))
	}
	return taint.Derive(py.Strftime(t, false, layout), format), nil
}

func (r *render) undef(positional []value.Value, keywords *value.Map) (value.Value, error) {
	args, err := optionalArguments("undef", positional, keywords, "hint")
	if err != nil {
		return nil, err
	}
	if !value.Truth(args[0]) {
		return value.NewUndefined("Mandatory variable has not been overridden"), nil
	}
	r.scope.host.Secrets.AddFrom(args[0])
	return value.NewUndefined(value.Str(args[0])), nil
}
