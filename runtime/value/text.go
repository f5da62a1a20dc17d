package value

import "github.com/playbook-operator/playbook-operator/internal/value/layout"

// Text is a string that the playbook's author did not write, or that may be secret.
// It is never evaluated as a template, and remembers where its characters came from.
// The runtime makes it: a plugin reads it with AsString, and returns plain strings.
type Text layout.Text

// String returns the characters.
func (t Text) String() string { return layout.Text(t).String() }

// AsString returns the characters of a string or a Text.
func AsString(v Value) (string, bool) {
	switch v := v.(type) {
	case string:
		return v, true
	case Text:
		return v.String(), true
	}
	return "", false
}
