package binding

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/expand"
	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Boolean reads v as Ansible reads a boolean argument: y, yes, on, 1, true or t,
// and their opposites, in any case. ok is false for anything else.
func Boolean(v value.Value) (b, ok bool) {
	if f, isNumber := value.AsFloat(v); isNumber {
		return f == 1, f == 0 || f == 1
	}
	s, _ := value.AsString(v)
	switch strings.ToLower(strings.TrimSpace(s)) {
	case "y", "yes", "on", "1", "true", "t":
		return true, true
	case "n", "no", "off", "0", "false", "f":
		return false, true
	}
	return false, false
}

func convert(t plugin.Type, v value.Value) (value.Value, error) {
	converted, ok := v, true
	text, isText := value.AsString(v)
	switch t {
	case plugin.String:
		if moment, isTime := v.(py.Time); isTime {
			converted = strings.Replace(moment.String(), " ", "T", 1) // Ansible hands a module its arguments as JSON
		} else if !isText {
			converted, ok = taint.Derive(value.Str(v), v), v != nil
		}
	case plugin.Path:
		converted = taint.Derive(expand.Path(value.Str(v), os.LookupEnv), v)
	case plugin.Bool:
		converted, ok = Boolean(v)
	case plugin.Int:
		if converted, ok = value.AsInt(v); !ok {
			f, isNumber := asNumber(v)
			converted, ok = int(f), isNumber && f == math.Trunc(f) && math.Abs(f) <= 1<<53
		}
	case plugin.Float:
		converted, ok = asNumber(v)
	case plugin.List:
		if _, isNumber := value.AsFloat(v); isText || isNumber {
			converted = taint.Derive(value.Strings(strings.Split(value.Str(v), ",")), v)
		}
		_, ok = converted.(*value.List)
	case plugin.Dict:
		if isText {
			converted = taint.Derive(parseDict(text), v)
		}
		_, ok = converted.(*value.Map)
	}
	if !ok {
		return nil, fmt.Errorf("this value is of type '%s' and we were unable to convert to %s", value.TypeName(v), t)
	}
	return converted, nil
}

func asNumber(v value.Value) (float64, bool) {
	if text, ok := value.AsString(v); ok {
		f, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		return f, err == nil
	}
	return value.AsFloat(v)
}

var (
	dictField   = regexp.MustCompile(`(?:\\.|"[^"]*"|'[^']*'|[^, ])+`)
	dictQuoting = regexp.MustCompile(`\\(.)|"([^"]*)"|'([^']*)'`)
)

// parseDict reads a JSON or Python dict, or key=value pairs. It returns nil for anything else.
func parseDict(text string) value.Value {
	if strings.HasPrefix(text, "{") {
		v, err := codec.ParseJSON(text)
		if err != nil {
			v, _ = codec.ParseYAML(text) // which reads the literals that Python prints
		}
		return v
	}
	pairs := value.NewMap(0)
	for _, field := range dictField.FindAllString(strings.TrimSpace(text), -1) {
		key, v, ok := strings.Cut(dictQuoting.ReplaceAllString(field, "$1$2$3"), "=")
		if !ok {
			return nil
		}
		pairs.Set(key, v)
	}
	if pairs.Len() == 0 {
		return nil
	}
	return pairs
}
