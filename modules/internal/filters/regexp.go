package filters

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var (
	ignoreCase = optional("ignorecase", false)
	multiline  = optional("multiline", false)
)

var regexpFilters = []plugin.Filter{
	{
		Name: "regex_replace", Doc: "Replaces the matches of a Python regular expression.",
		Signature: takes(optional("pattern", ""), optional("replacement", ""), ignoreCase, multiline, optional("count", 0), optional("mandatory_count", 0)),
		Apply:     regexReplace,
	},
	{
		Name: "regex_search", Doc: "Gives the first match or none; with `\\1` or `\\g<name>` arguments, a list of those groups.",
		Signature: plugin.Signature{Params: []plugin.Param{required("regex")}, Variadic: true, Keywords: true}, Apply: regexSearch,
	},
	{
		Name: "regex_findall", Doc: "Lists every match, or the groups of each.",
		Signature: takes(required("regex"), multiline, ignoreCase), Apply: regexFindAll,
	},
	{
		Name: "regex_escape", Doc: "Escapes what is special in a python or posix_basic regular expression.",
		Signature: takes(optional("re_type", "python")),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			switch value.Str(args.Values[0]) {
			case "python":
				return pyre.Escape(asText(input)), nil
			case "posix_basic":
				return pyre.EscapeOnly(asText(input), `[].^$*\`), nil
			}
			return nil, failf("Invalid regex type: use python or posix_basic")
		},
	},
}

var regexpTests = []plugin.Test{
	{
		Name: "match", Doc: "A regular expression matches at the start.", Signature: takes(optional("pattern", ""), ignoreCase, multiline),
		Apply: matchesBy((*pyre.Regexp).Match),
	},
	{
		Name: "search", Doc: "A regular expression matches anywhere.", Signature: takes(optional("pattern", ""), ignoreCase, multiline),
		Apply: matchesBy((*pyre.Regexp).Search),
	},
	{
		Name: "regex", Doc: "A regular expression matches by `match_type`: search, match or fullmatch.",
		Signature: takes(optional("pattern", ""), ignoreCase, multiline, optional("match_type", "search")),
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
			find, ok := matchTypes[value.Str(args.Values[3])]
			if !ok {
				return false, failf("Invalid match_type specified: use search, match or fullmatch")
			}
			return matchesBy(find)(scope, input, args)
		},
	},
}

type finder = func(*pyre.Regexp, string) (*pyre.Match, error)

var matchTypes = map[string]finder{"search": (*pyre.Regexp).Search, "match": (*pyre.Regexp).Match, "fullmatch": (*pyre.Regexp).FullMatch}

func matchesBy(find finder) testFunc {
	return func(_ plugin.Scope, input value.Value, args plugin.Arguments) (bool, error) {
		var r reader
		re := r.regexp(args.Values[0], args.Values[1], args.Values[2])
		if r.err != nil {
			return false, r.err
		}
		match, err := find(re, asText(input))
		return match != nil, err
	}
}

func (r *reader) regexp(pattern, ignoreCase, multiline value.Value) *pyre.Regexp {
	var flags pyre.Flags
	if value.Truth(ignoreCase) {
		flags |= pyre.IgnoreCase
	}
	if value.Truth(multiline) {
		flags |= pyre.Multiline
	}
	re, err := pyre.Compile(r.text(pattern, "the pattern"), flags)
	r.check(err)
	return re
}

// findAll returns the text of every match.
func (r *reader) findAll(pattern, text string) (found []string) {
	re := r.regexp(pattern, false, false)
	if r.err != nil {
		return nil
	}
	matches, err := re.FindAll(text)
	r.check(err)
	for _, m := range matches {
		found = append(found, text[m.Start():m.End()])
	}
	return found
}

func regexReplace(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	re := r.regexp(args.Values[0], args.Values[2], args.Values[3])
	replacement, count := r.text(args.Values[1], "the replacement"), r.integer(args.Values[4], "count")
	if r.err != nil {
		return nil, r.err
	}
	result, replaced, err := re.Sub(replacement, asText(input), count)
	if mandatory := args.Values[5]; err == nil && value.Truth(mandatory) && !value.Equal(mandatory, replaced) {
		return nil, fmt.Errorf("the pattern should match %s times, but matches %d times", value.Str(mandatory), replaced)
	}
	return result, err
}

var groupReference = lazyRegexp(`^\\(?:(\d+)|g<(\S+)>)`)

func regexSearch(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	re := r.regexp(args.Values[0], args.Keywords.Dig("ignorecase"), args.Keywords.Dig("multiline"))
	var references [][]string
	for _, argument := range args.Rest {
		reference := groupReference().FindStringSubmatch(r.text(argument, "a group"))
		if references = append(references, reference); reference == nil {
			r.check(failf(`Unknown argument: a group must be written as \1 or \g<name>`))
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	match, err := re.Search(asText(input))
	if match == nil {
		return nil, err
	}
	if len(references) == 0 {
		whole, _ := match.Group(0)
		return whole, nil
	}
	groups := make([]value.Value, len(references))
	for i, reference := range references {
		index, known := re.GroupIndex(reference[2])
		if number, err := strconv.Atoi(reference[1]); err == nil {
			index, known = number, number <= re.Groups()
		}
		if !known {
			return nil, errors.New("the pattern has no such group")
		}
		if text, ok := match.Group(index); ok {
			groups[i] = text
		}
	}
	return value.NewList(groups...), nil
}

func regexFindAll(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	re := r.regexp(args.Values[0], args.Values[2], args.Values[1])
	if r.err != nil {
		return nil, r.err
	}
	matches, err := re.FindAll(asText(input))
	found := make([]value.Value, len(matches))
	for i, match := range matches {
		if re.Groups() <= 1 {
			found[i], _ = match.Group(re.Groups())
			continue
		}
		groups := make([]value.Value, re.Groups())
		for j := range groups {
			groups[j], _ = match.Group(j + 1)
		}
		found[i] = value.NewTuple(groups...)
	}
	return value.NewList(found...), err
}
