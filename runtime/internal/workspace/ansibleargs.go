package workspace

import (
	"fmt"
	"io"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
)

// AnsibleArgs is what a command line of ansible-playbook asks for.
type AnsibleArgs struct {
	Load      Options
	Play      engine.Options
	ExtraVars []string
	Warnings  []error
}

// ParseAnsibleArgs reads the value of --ansible-args.
func ParseAnsibleArgs(text string) (*AnsibleArgs, error) {
	// Manifests often keep the quotes that a shell would have removed.
	if inner, ok := strings.CutPrefix(text, "'"); ok && strings.HasSuffix(inner, "'") {
		text = strings.TrimSuffix(inner, "'")
	}
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("%w; quote the arguments as for a shell", err)
	}
	var a AnsibleArgs
	flags := a.flags()
	var known []string
	for _, word := range words {
		if name, _, _ := strings.Cut(word, "="); isUnknownFlag(flags, name) {
			a.Warnings = append(a.Warnings, fmt.Errorf("--ansible-args: %s is not supported, and is ignored", name))
		} else {
			known = append(known, word)
		}
	}
	if err := flags.Parse(known); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		// The words are not shown: they may be a password that lost its flag.
		a.Warnings = append(a.Warnings, fmt.Errorf("--ansible-args: %d of the words belong to no supported flag, and are ignored", flags.NArg()))
	}
	for i, identity := range a.Load.VaultPasswordFiles {
		a.Load.VaultPasswordFiles[i] = identity[strings.IndexByte(identity, '@')+1:]
	}
	return &a, nil
}

func (a *AnsibleArgs) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		switch name {
		case "vault-pass-file", "vault-id":
			return "vault-password-file"
		case "inventory-file":
			return "inventory"
		}
		return pflag.NormalizedName(name)
	})
	flags.StringArrayVarP(&a.ExtraVars, "extra-vars", "e", nil, "")
	flags.StringArrayVarP(&a.Play.Tags, "tags", "t", nil, "")
	flags.StringArrayVar(&a.Play.SkipTags, "skip-tags", nil, "")
	flags.StringArrayVarP(&a.Load.Inventory, "inventory", "i", nil, "")
	flags.StringArrayVar(&a.Load.VaultPasswordFiles, "vault-password-file", nil, "")
	flags.CountVarP(&a.Play.Verbosity, "verbose", "v", "")
	flags.BoolVarP(&a.Play.Check, "check", "C", false, "")
	flags.BoolVarP(&a.Play.Diff, "diff", "D", false, "")
	flags.StringVarP(&a.Play.Connection, "connection", "c", "", "")
	// These make no difference here.
	flags.StringP("forks", "f", "", "")
	flags.StringP("timeout", "T", "", "")
	flags.Bool("flush-cache", false, "")
	return flags
}

func isUnknownFlag(flags *pflag.FlagSet, word string) bool {
	if long, ok := strings.CutPrefix(word, "--"); ok {
		return flags.Lookup(long) == nil
	}
	return len(word) > 1 && word[0] == '-' && flags.ShorthandLookup(word[1:2]) == nil
}
