package expand_test

import (
	"os"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/expand"
)

func TestPath(t *testing.T) {
	t.Setenv("PART", "x")
	t.Setenv("EMPTY", "")
	for _, c := range []struct{ home, path, want string }{
		{"/home/a", "~/$PART/${PART}y$EMPTY", "/home/a/x/xy"},
		{"/home/a", "$NEVER_SET/${NEVER_SET}/$/a~", "$NEVER_SET/${NEVER_SET}/$/a~"},
		{"/home/a", "~no-such-user/b", "~no-such-user/b"},
		{"/home/a/", "~", "/home/a"},
		{"/", "~/b", "/b"},
		{"/", "~", "/"},
	} {
		t.Setenv("HOME", c.home)
		if got := expand.Path(c.path, os.LookupEnv); got != c.want {
			t.Errorf("%s with HOME=%s: got %s, want %s", c.path, c.home, got, c.want)
		}
	}
}
