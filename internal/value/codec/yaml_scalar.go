package codec

import (
	"encoding/base64"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// The plain scalars of YAML 1.1 that are not strings, as PyYAML reads them.
var (
	yamlBooleans = map[string]bool{
		"yes": true, "Yes": true, "YES": true, "true": true, "True": true, "TRUE": true, "on": true, "On": true, "ON": true,
		"no": false, "No": false, "NO": false, "false": false, "False": false, "FALSE": false, "off": false, "Off": false, "OFF": false,
	}
	yamlInteger = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	yamlFloat   = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.|\.[0-9])[0-9_]*([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// implicitTag returns the type that a scalar has when written without quotes.
func implicitTag(s string) string {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "<<":
		return "!!merge"
	case "=":
		return "!!value"
	}
	if c := s[0]; !isDigit(c) && c != '-' && c != '+' && c != '.' {
		if len(s) <= len("false") {
			if _, ok := yamlBooleans[s]; ok {
				return "!!bool"
			}
		}
		return "!!str"
	}
	// Most of what starts as a number does is an address, a version, a quantity or a flag.
	numeric := strings.Count(s, ".") < 2 && strings.Trim(s, "0123456789abcdefABCDEFx_:+-.inIN") == ""
	switch {
	case s[0] != '0' && strings.Trim(s, "0123456789") == "", numeric && yamlInteger.MatchString(s):
		return "!!int"
	case numeric && yamlFloat.MatchString(s):
		return "!!float"
	case len(s) >= len("2006-01-02") && s[4] == '-' && py.Timestamp.MatchString(s):
		return "!!timestamp"
	}
	return "!!str"
}

var errUnknownTag = errors.New("unknown tag")

// scalarOf builds the value of a scalar with one of YAML's own tags.
func scalarOf(tag, s string) (value.Value, error) {
	switch tag {
	case "!!str", "!!merge", "!!value":
		return s, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		if b, ok := yamlBooleans[strings.ToLower(s)]; ok {
			return b, nil
		}
		return nil, errors.New("not a boolean")
	case "!!int":
		return yamlInt(strings.ReplaceAll(s, "_", ""))
	case "!!float":
		return yamlReal(strings.ToLower(strings.ReplaceAll(s, "_", "")))
	case "!!timestamp":
		return py.ParseTimestamp(s)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s), ""))
		return value.Bytes(data), err
	}
	return nil, errUnknownTag
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func yamlInt(s string) (value.Value, error) {
	sign, digits := cutSign(s)
	switch {
	case strings.HasPrefix(digits, "0b"):
		return parseInteger(sign+digits[2:], 2)
	case strings.HasPrefix(digits, "0x"):
		return parseInteger(sign+digits[2:], 16)
	case strings.HasPrefix(digits, "0"):
		return parseInteger(s, 8)
	case strings.Contains(digits, ":"):
		return base60(sign, digits, func(part string) (value.Value, error) { return parseInteger(part, 10) })
	}
	return parseInteger(s, 10)
}

func yamlReal(s string) (value.Value, error) {
	sign, digits := cutSign(s)
	switch {
	case digits == ".nan":
		return math.NaN(), nil
	case digits == ".inf":
		s = sign + "inf"
	case strings.Contains(digits, ":"):
		return base60(sign, digits, yamlReal)
	}
	f, err := strconv.ParseFloat(s, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, errors.New("not a number")
	}
	return f, nil
}

func base60(sign, digits string, parse func(string) (value.Value, error)) (total value.Value, err error) {
	total = 0
	for part := range strings.SplitSeq(digits, ":") {
		digit, err := parse(sign + part)
		if err != nil {
			return nil, err
		}
		if total, err = py.Operate("*", total, 60); err != nil {
			return nil, err
		}
		if total, err = py.Operate("+", total, digit); err != nil {
			return nil, err
		}
	}
	return total, nil
}
