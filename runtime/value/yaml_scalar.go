package value

import (
	"encoding/base64"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The plain scalars of YAML 1.1 that are not strings, as PyYAML reads them.
var (
	yamlBooleans = map[string]bool{
		"yes": true, "Yes": true, "YES": true, "true": true, "True": true, "TRUE": true, "on": true, "On": true, "ON": true,
		"no": false, "No": false, "NO": false, "false": false, "False": false, "FALSE": false, "off": false, "Off": false, "OFF": false,
	}
	yamlInteger = regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	yamlFloat   = regexp.MustCompile(`^(([-+]?[0-9][0-9_]*\.|\.[0-9])[0-9_]*([eE][-+][0-9]+)?|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
	yamlTime    = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)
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
		if _, ok := yamlBooleans[s]; ok {
			return "!!bool"
		}
		return "!!str"
	}
	switch {
	case s[0] != '0' && strings.Trim(s, "0123456789") == "", yamlInteger.MatchString(s):
		return "!!int"
	case yamlFloat.MatchString(s):
		return "!!float"
	case len(s) >= len("2006-01-02") && yamlTime.MatchString(s):
		return "!!timestamp"
	}
	return "!!str"
}

var errUnknownTag = errors.New("unknown tag")

// scalarOf builds the value of a scalar with one of YAML's own tags.
func scalarOf(tag, s string) (Value, error) {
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
		return yamlTimestamp(s)
	case "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s), ""))
		return Bytes(data), err
	}
	return nil, errUnknownTag
}

func cutSign(s string) (sign, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[:1], s[1:]
	}
	return "", s
}

func yamlInt(s string) (Value, error) {
	sign, digits := cutSign(s)
	switch {
	case strings.HasPrefix(digits, "0b"):
		return parseInteger(sign+digits[2:], 2)
	case strings.HasPrefix(digits, "0x"):
		return parseInteger(sign+digits[2:], 16)
	case strings.HasPrefix(digits, "0"):
		return parseInteger(s, 8)
	case strings.Contains(digits, ":"):
		return base60(sign, digits, func(part string) (Value, error) { return parseInteger(part, 10) })
	}
	return parseInteger(s, 10)
}

func yamlReal(s string) (Value, error) {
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

func base60(sign, digits string, parse func(string) (Value, error)) (total Value, err error) {
	total = 0
	for part := range strings.SplitSeq(digits, ":") {
		digit, err := parse(sign + part)
		if err != nil {
			return nil, err
		}
		if total, err = Operate("*", total, 60); err != nil {
			return nil, err
		}
		if total, err = Operate("+", total, digit); err != nil {
			return nil, err
		}
	}
	return total, nil
}

func yamlTimestamp(s string) (Value, error) {
	match := yamlTime.FindStringSubmatch(s)
	if match == nil {
		return nil, errors.New("not a date")
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // absent is zero
		return n
	}
	var zone *time.Location
	if match[8] != "" {
		offset := number(10)*3600 + number(11)*60
		if match[9] == "-" {
			offset = -offset
		}
		zone = time.FixedZone("", offset)
	}
	t, err := timeFields{number(1), number(2), number(3), number(4), number(5), number(6), microseconds(match[7])}.time(zone)
	t.dateOnly = match[4] == ""
	return t, err
}
