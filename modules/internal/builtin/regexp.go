package builtin

import (
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
)

// search is Python's re.search.
func search(pattern string, flags pyre.Flags, text string) (*pyre.Match, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return nil, err
	}
	return re.Search(text)
}

// searches reports whether pattern matches anywhere in text.
func searches(pattern, text string) (bool, error) {
	match, err := search(pattern, 0, text)
	return match != nil, err
}

// matches reports whether pattern matches at the start of text.
func matches(pattern, text string) (bool, error) {
	match, err := search(pattern, 0, text)
	return match != nil && match.Start() == 0, err
}
