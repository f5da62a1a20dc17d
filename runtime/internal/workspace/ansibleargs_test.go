package workspace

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
		a, err := ParseAnsibleArgs(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if got := fmt.Sprint(a.ExtraVars, a.Play.Tags, a.Play.SkipTags, a.Load.Inventory, a.Load.VaultPasswordFiles, a.Play.Verbosity, len(a.Warnings)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if _, err := ParseAnsibleArgs("--tags"); err == nil {
		t.Error("a flag without its value was accepted")
	}
}
