package crypto

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// domainOfName finds the domain in a general name such as DNS:a.test, email:b@a.test or URI:http://a.test/.
var domainOfName = regexp.MustCompile(`^(DNS:|email:(?:.*@)?|URI:[^/]*//(?:[^/@]*@)?)([^/:?#]*)(.*)$`)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// recodeDomain writes a general name's domain as name_encoding says. What cannot be converted stays as it is.
func recodeDomain(name, encoding string) string {
	parts := domainOfName.FindStringSubmatch(name)
	if parts == nil {
		return name
	}
	labels := strings.Split(parts[2], ".")
	for i, label := range labels {
		recoded, err := label, error(nil)
		switch {
		case encoding == "idna" && !isASCII(label):
			recoded, err = idna.Lookup.ToASCII(label)
		case encoding == "unicode" && strings.HasPrefix(label, "xn--"):
			recoded, err = idna.Lookup.ToUnicode(label)
		}
		if err == nil {
			labels[i] = recoded
		}
	}
	return parts[1] + strings.Join(labels, ".") + parts[3]
}

// recodeNames applies name_encoding to the general names in a description.
func recodeNames(result *value.Map, encoding string) {
	for _, field := range []string{"subject_alt_name", "authority_cert_issuer", "name_constraints_permitted", "name_constraints_excluded"} {
		names := result.Strings(field)
		for i, name := range names {
			names[i] = recodeDomain(name, encoding)
		}
		if len(names) > 0 {
			result.Set(field, value.Strings(names))
		}
	}
}
