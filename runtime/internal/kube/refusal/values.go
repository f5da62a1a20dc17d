package refusal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A rewording holds what is known of one Write.
type rewording struct {
	// sent has each key and value of the request, as text, and the object's name.
	sent map[string]bool
	// changed lists the paths of the fields that the write sets anew, and
	// former the text that it overwrites or removes.
	changed, former []string
}

func newRewording(w Write) *rewording {
	// The server says the names of types where it could have quoted a value.
	r := &rewording{sent: map[string]bool{"": true, "string": true, "integer": true, "number": true, "boolean": true, "object": true, "array": true, "null": true}}
	eachScalar(w.Sent, true, func(text string) { r.sent[text] = true })
	r.sent[w.Live.String("metadata", "name")], r.sent[w.Live.String("metadata", "namespace")] = true, true
	if w.Live != nil && w.Wanted != nil {
		r.compare("", w.Live, w.Wanted)
	}
	slices.SortFunc(r.former, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may hold another
	return r
}

func eachScalar(v value.Value, keysToo bool, visit func(text string)) {
	switch v := v.(type) {
	case nil:
	case *value.Map:
		for key, item := range v.All() {
			if keysToo {
				visit(value.Str(key))
			}
			eachScalar(item, keysToo, visit)
		}
	case *value.List:
		for _, item := range v.Items() {
			eachScalar(item, keysToo, visit)
		}
	default:
		visit(value.Str(v))
	}
}

func (r *rewording) compare(path string, live, wanted value.Value) {
	liveMap, _ := live.(*value.Map)
	wantedMap, _ := wanted.(*value.Map)
	liveList, _ := live.(*value.List)
	wantedList, _ := wanted.(*value.List)
	switch {
	case liveMap != nil && wantedMap != nil:
		for key := range py.Merge(liveMap, wantedMap, false).All() {
			name := value.Str(key)
			r.compare(strings.TrimPrefix(path+"."+name, "."), liveMap.Dig(name), wantedMap.Dig(name))
		}
	case liveList.Len() > 0 && liveList.Len() == wantedList.Len():
		for i, item := range liveList.Items() {
			r.compare(fmt.Sprintf("%s[%d]", path, i), item, wantedList.Items()[i])
		}
	case value.Equal(live, wanted):
	default:
		if wanted != nil { // what is merely left out is mostly the server's own defaults
			r.changed = append(r.changed, path)
		}
		const shortest = 4 // less is in any sentence
		eachScalar(live, false, func(text string) {
			if len(text) >= shortest && !r.sent[text] && text != "True" && text != "False" {
				r.former = append(r.former, text)
			}
		})
	}
}

var (
	// quotation is what leads up to a value in the server's errors about fields.
	quotation = regexp.MustCompile(`(?:(?:Invalid|Unsupported|Duplicate) value|Not found): |\bmap\[`)
	// composite is how JSON and Go's %#v begin a list or an object.
	composite = regexp.MustCompile(`^(?:[{\[(]|&?[\w.]+[{(]|map\[)`)
)

// withoutValues drops each value that message quotes and that the request does not hold.
func (r *rewording) withoutValues(message string) string {
	var out strings.Builder
	for {
		at := quotation.FindStringIndex(message)
		if at == nil {
			break
		}
		if strings.HasSuffix(message[:at[1]], "map[") { // as the errors of a strategic merge print an object
			out.WriteString(message[:at[0]] + "(an object)")
			message = message[at[0]+valueLength(message[at[0]:]):]
			continue
		}
		lead, rest := message[:at[1]], message[at[1]:]
		if length := valueLength(rest); !r.mayQuote(rest[:length]) {
			lead, rest = strings.TrimSuffix(lead, ": "), rest[length:]
		}
		out.WriteString(lead)
		message = rest
	}
	return r.withoutFormer(out.String() + message)
}

func (r *rewording) mayQuote(spelled string) bool {
	if !strings.HasPrefix(spelled, `"`) {
		_, notNumber := strconv.ParseFloat(spelled, 64)
		const fewestDigits = 3 // a smaller number is a count or a default
		return !composite.MatchString(spelled) && (notNumber != nil || len(spelled) < fewestDigits || r.sent[spelled])
	}
	text, err := strconv.Unquote(spelled)
	return err == nil && r.sent[text]
}

// valueLength returns that of the value with which s starts, in JSON or as Go prints it.
func valueLength(s string) int {
	depth, quoted := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("{[(", c) >= 0:
			depth++
		case depth > 0 && strings.IndexByte("}])", c) >= 0:
			depth--
		case depth == 0 && strings.IndexByte(":,] \n", c) >= 0:
			return i
		}
	}
	return len(s)
}

// withoutFormer drops the values that the write would have replaced from text of
// any form, such as a webhook's.
func (r *rewording) withoutFormer(message string) string {
	_, choices, _ := strings.Cut(message, "supported values: ")
	for _, text := range r.former {
		if strings.Contains(choices, strconv.Quote(text)) {
			continue
		}
		for _, spelled := range []string{text, strings.Trim(strconv.Quote(text), `"`)} {
			if strings.Contains(message, spelled) {
				whole := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(spelled) + `($|[^\w-])`)
				message = whole.ReplaceAllString(message, "${1}(the old value)${2}")
			}
		}
	}
	return message
}
