package hosting

import "errors"

type phrased struct {
	error
	phrase string
}

func (e *phrased) Unwrap() error { return e.error }

// WithPhrase gives err Ansible's stable words for it. Playbooks match on a failure's msg, so a
// result's starts with them, and goes on with our own account. Logs and the status leave them out.
func WithPhrase(err error, phrase string) error { return &phrased{err, phrase} }

// PhraseOf returns the outermost phrase of err, or "".
func PhraseOf(err error) string {
	if known, ok := errors.AsType[*phrased](err); ok {
		return known.phrase
	}
	return ""
}
