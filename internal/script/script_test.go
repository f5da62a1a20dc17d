package script

import (
	"fmt"
	"testing"
)

func TestCommands(t *testing.T) {
	for text, want := range map[string]string{
		"a 1 && b | c; d\ne":          `[["a" "1"] ["b"] ["c"] ["d"] ["e"]]`,
		`echo "a | b" 'c;\' >> f`:     `[["echo" "a | b" "c;\\" ">>" "f"]]`,
		"a 2>&1 &> f & b":             `[["a" "2>&1" "&>" "f"] ["b"]]`,
		"a \\\n 1 # it's; b\n#c\nd#e": `[["a" "1"] ["d#e"]]`,
		"a $(b 1) 2; c":               `[["a" "$"] ["b" "1"] ["c"]]`,
		`a \; b`:                      `[["a" ";" "b"]]`,
		`a; b "c`:                     `[["a"] ["b" "\"c"]]`,
		`a \`:                         `[["a" "\\"]]`,
	} {
		if got := fmt.Sprintf("%q", Commands(text)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
