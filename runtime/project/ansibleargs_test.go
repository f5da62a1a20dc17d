package project

import (
	"fmt"
	"testing"
)

func TestParseAnsibleArgs(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      "[] [] [] [] [] 0 0",
		`'--vault-password-file /run/password'`: "[] [] [] [] [/run/password] 0 0",
		`--vault-id prod@key -i hosts --inventory-file=more`: "[] [] [] [hosts more] [key] 0 0",
		`-e 'a=1 b=2' --extra-vars=@vars.yml -ec=3 -vvv`:     "[a=1 b=2 @vars.yml c=3] [] [] [] [] 3 0",
		`-t a,b --skip-tags "c" --forks 5`:                   "[] [a,b] [c] [] [] 0 0",
		`--become -l web --tags=a`:                           "[] [a] [] [] [] 0 3",
	} {
		a, err := parseAnsibleArgs(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := fmt.Sprint(a.extraVars, a.play.Tags, a.play.SkipTags, a.load.Inventory, a.load.VaultPasswordFiles, a.play.Verbosity, len(a.warnings)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if _, err := parseAnsibleArgs("--tags"); err == nil {
		t.Error("a flag without its value was accepted")
	}
}
