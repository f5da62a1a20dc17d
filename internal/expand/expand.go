// Package expand resolves ~ and $NAME in paths, as Python's os.path does.
package expand

import (
	"os"
	"os/user"
	"regexp"
	"strings"
)

// Path is Variables and then User, which is what Ansible does to a path.
func Path(path string, lookup func(name string) (string, bool)) string {
	return User(Variables(path, lookup))
}

// User replaces a leading ~ or ~name. That of an unknown user stays as written.
func User(path string) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, known := os.LookupEnv("HOME")
	if name != "" || !known {
		account, err := accountOf(name)
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	if expanded := strings.TrimRight(home, "/") + path[1+len(name):]; expanded != "" {
		return expanded
	}
	return "/"
}

func accountOf(name string) (*user.User, error) {
	if name == "" {
		return user.Current()
	}
	return user.Lookup(name)
}

var reference = regexp.MustCompile(`\$(\w+|\{[^}]*\})`)

// Variables replaces $NAME and ${NAME}. One that is not set stays as written.
func Variables(text string, lookup func(name string) (string, bool)) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		if expanded, ok := lookup(strings.Trim(written, "${}")); ok {
			return expanded
		}
		return written
	})
}
