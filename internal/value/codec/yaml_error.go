package codec

import (
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
)

const quoteTemplates = `quote a value that starts with {{, as in "{{ name }}"`

var (
	yamlMessage       = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	unquotedTemplate  = regexp.MustCompile(`(^|[:-]\s)\s*\{[{%]`)
	manifestKind      = regexp.MustCompile(`^kind: +["']?([A-Z]\w*)["']?\s*$`)
	fieldName         = regexp.MustCompile(`^[ -]*([a-z][A-Za-z]{0,40}):\s`)
	yamlCuresByPhrase = [][2]string{
		{"mapping values are not allowed", "quote a value that holds ': ', and check this line's indentation"},
		{"unexpected end of stream", "close the quotation mark"},
		{"unknown escape", `write \\ for a backslash between double quotes, or use single quotes`},
		{"cannot start any token", "quote a value that starts with @, ` or %"},
		{"expected ',' or", "add the missing comma or closing bracket"},
		{"expected ':'", "add the ':' after the key, or indent the line if it goes on from the last"},
		{"expected key", "line this up with the keys above it, and check the quotation marks"},
		{"expected '-'", "line this up with the items above it"},
		{"UTF-8", "save the file as UTF-8"},
		{"unknown anchor", "quote a value that starts with '*', or define the anchor first"},
	}
)

// explainYAML turns the parser's error into one with the right line and a cure.
func explainYAML(text string, err error) error {
	line, problem := splitYAMLError(err)
	lines := strings.SplitAfter(text, "\n")
	// The parser names the line where the enclosing block began, so look for
	// the first line at which the text shows this very fault.
	from := min(max(line-1, 0), len(lines)-1)
	line = from + 1 + sort.Search(len(lines)-from-1, func(i int) bool {
		_, failure := yamlNodes(strings.Join(lines[:from+i+1], ""))
		return failure != nil && failure.Error() == err.Error()
	})
	if strings.HasPrefix(problem, "unknown anchor") {
		problem = "unknown anchor" // its name may be part of a secret
	}
	source := lines[line-1]
	indentation := source[:len(source)-len(strings.TrimLeft(source, " \t"))]
	return &SyntaxError{Position{line, len(indentation) + 1}, "invalid YAML" + landmark(lines[:line]) + ": " + problem + yamlCure(problem, source, indentation, lines[max(line-2, 0)])}
}

// landmark tells where the last of lines is, if it is in a Kubernetes manifest. That is
// usually rendered text, whose line numbers the author cannot see. No value is quoted.
func landmark(lines []string) string {
	field := ""
	for _, line := range slices.Backward(lines) {
		if name := fieldName.FindStringSubmatch(line); name != nil && field == "" {
			field = name[1]
		}
		if kind := manifestKind.FindStringSubmatch(line); kind != nil {
			return " near '" + field + "' in the " + kind[1]
		}
		if strings.HasPrefix(line, "---") {
			break
		}
	}
	return ""
}

// yamlCure also looks at the line before, since a fault there often shows only on the next.
func yamlCure(problem, source, indentation, before string) string {
	switch {
	case strings.Contains(indentation, "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(before+source, "\u00a0"):
		return "; replace the no-break space on this line or the one before with a plain one"
	case strings.HasPrefix(source, "```"):
		return "; remove the lines of ``` around the text"
	case strings.HasPrefix(strings.TrimSpace(before), "//"):
		return "; a comment starts with #, not //"
	case unquotedTemplate.MatchString(source):
		return "; " + quoteTemplates
	}
	for _, cure := range yamlCuresByPhrase {
		if strings.Contains(problem, cure[0]) {
			return "; " + cure[1]
		}
	}
	return ""
}

func splitYAMLError(err error) (line int, problem string) {
	match := yamlMessage.FindStringSubmatch(err.Error())
	if match == nil {
		return 0, err.Error()
	}
	line, _ = strconv.Atoi(match[1]) // absent is zero
	return line, match[2]
}
