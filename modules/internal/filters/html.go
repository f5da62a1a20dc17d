package filters

import (
	"errors"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var htmlFilters = []plugin.Filter{
	{
		Name: "escape", Aliases: []string{"e"}, Doc: "Escapes what is special in HTML, unless that is done already.", KeepsTaint: true,
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			if taint.IsMarkup(input) {
				return input, nil
			}
			return escape(scope, input, args)
		},
	},
	{Name: "forceescape", Doc: "Escapes what is special in HTML, even a second time.", KeepsTaint: true, Apply: escape},
	{
		Name: "safe", Doc: "Marks text as needing no escaping.", KeepsTaint: true,
		Apply: func(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			text, err := toText(scope, input, args)
			return taint.Markup(text), err
		},
	},
	{Name: "striptags", Doc: "Removes HTML tags and comments, and tidies white space.", Apply: stripTags},
	{Name: "xmlattr", Doc: "Writes a dict as the attributes of a tag.", Signature: takes(optional("autospace", true)), Apply: xmlAttributes},
	{
		Name: "urlize", Doc: "Turns URLs and mail addresses in text into links.",
		Signature: takes(optional("trim_url_limit", nil), optional("nofollow", false), optional("target", nil), optional("rel", nil), optional("extra_schemes", nil)),
		Apply:     urlize,
	},
}

func escape(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	return taint.Markup(taint.Derive(html.EscapeString(value.Str(input)), input)), nil
}

// A comment that is never closed stays, with all that follows it.
var htmlTag = lazyRegexp(`(?s)<!--.*?-->|(<!--.*)|<[^>]*>`)

func stripTags(_ plugin.Scope, input value.Value, _ plugin.Arguments) (value.Value, error) {
	text := htmlTag().ReplaceAllString(value.Str(input), "$1")
	var spaced strings.Builder
	for word := range strings.FieldsFuncSeq(text, isSpace) {
		spaced.WriteString(" " + word)
	}
	return html.UnescapeString(strings.TrimPrefix(spaced.String(), " ")), nil
}

func xmlAttributes(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	var out strings.Builder
	for key, item := range r.dict(input, theInput).All() {
		if item == nil || isUndefined(item) {
			continue
		}
		name := r.text(key, "an attribute's name")
		if strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			return nil, errors.New("an attribute's name must not hold white space, '/', '>' or '='")
		}
		if out.Len() > 0 || value.Truth(args.Values[0]) {
			out.WriteByte(' ')
		}
		out.WriteString(html.EscapeString(name) + `="` + html.EscapeString(value.Str(item)) + `"`)
	}
	return out.String(), r.err
}

var (
	linkWord   = lazyRegexp(`\S+`)
	linkParts  = lazyRegexp(`^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$`)
	linkScheme = lazyRegexp(`^[\w.+-]{2,}:/{0,2}$`)
	mailLink   = lazyRegexp(`^\S+@[\pL\pN_][\pL\pN_.-]*\.[\pL\pN_]+$`)
	webLink    = lazyRegexp(`(?i)^((https?://|www\.)([\pL\pN_%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})` +
		`|([\pL\pN_%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)` +
		`|https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\]))(:\d{1,5})?([/?#]\S*)?$`)
)

type linker struct {
	attributes string
	longest    int
	schemes    []string
}

func urlize(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	relations := append(strings.Fields(r.textOr(args.Values[3], "rel", "")), "noopener")
	if value.Truth(args.Values[1]) {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	l := linker{
		attributes: ` rel="` + html.EscapeString(strings.Join(slices.Compact(relations), " ")) + `"`,
		longest:    r.integerOr(args.Values[0], "trim_url_limit", math.MaxInt),
	}
	if target := r.textOr(args.Values[2], "target", ""); target != "" {
		l.attributes += ` target="` + html.EscapeString(target) + `"`
	}
	if args.Values[4] != nil {
		for _, scheme := range r.items(args.Values[4]) {
			if l.schemes = append(l.schemes, value.Str(scheme)); !linkScheme().MatchString(value.Str(scheme)) {
				r.check(errors.New("each of extra_schemes must be a prefix such as tel: or ftp://"))
			}
		}
	}
	text := html.EscapeString(value.Str(input))
	if r.fits(len(text), strings.Count(text, ".")+strings.Count(text, ":"), len(l.attributes)); r.err != nil {
		return nil, r.err
	}
	return linkWord().ReplaceAllStringFunc(text, l.word), nil
}

// word links what lies between a word's punctuation.
func (l linker) word(word string) string {
	parts := linkParts().FindStringSubmatch(word)
	head, middle, tail := parts[1], parts[2], parts[3]
	for _, pair := range [][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
		opened := strings.Count(middle, pair[0])
		if opened > strings.Count(middle, pair[1]) {
			pieces := strings.SplitAfterN(tail, pair[1], opened+1)
			rest := pieces[len(pieces)-1]
			middle, tail = middle+tail[:len(tail)-len(rest)], rest
		}
	}
	return head + l.link(middle) + tail
}

func (l linker) link(text string) string {
	anchor := func(target, attributes, label string) string {
		return `<a href="` + target + `"` + attributes + ">" + label + "</a>"
	}
	address, explicit := strings.CutPrefix(text, "mailto:")
	switch {
	case webLink().MatchString(text):
		label := text
		if end := runeOffset(text, l.longest); end < len(text) {
			label = text[:end] + "..."
		}
		if !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") {
			text = "https://" + text
		}
		return anchor(text, l.attributes, label)
	case mailLink().MatchString(address) && (explicit || !strings.HasPrefix(text, "www.") && text[0] != '@' && !strings.Contains(text, ":")):
		return anchor("mailto:"+address, "", address)
	case slices.ContainsFunc(l.schemes, func(scheme string) bool { return text != scheme && strings.HasPrefix(text, scheme) }):
		return anchor(text, l.attributes, text)
	}
	return text
}
