package engine

import (
	"errors"
	"slices"
	"strings"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// withPhrase starts message with Ansible's phrase for err, where there is a stable one.
func withPhrase(err error, message string) string {
	if phrase := hosting.PhraseOf(err); phrase != "" {
		return phrase + ". " + message
	}
	if keyword, ok := errors.AsType[*keywordError](err); ok && keyword.isArgument() && isUndefined(err) {
		return "The task includes an option with an undefined variable. " + message
	}
	return message
}

func (e *keywordError) isArgument() bool { return strings.HasPrefix(e.where, "argument ") }

func invalidField(keyword string, err error) error {
	return hosting.WithPhrase(err, "the field '"+keyword+"' has an invalid value")
}

// refusedArguments explains why a module's arguments could not be bound.
func refusedArguments(action string, module *plugin.Module, args *value.Map, err error) error {
	var known, unknown []string
	for _, arg := range module.Args {
		known = append(append(known, arg.Name), arg.Aliases...)
	}
	for key := range args.All() {
		if name := value.Str(key); !slices.Contains(known, name) && !module.OpenArgs {
			unknown = append(unknown, name)
		}
	}
	if err = (&bindError{err}); len(unknown) == 0 {
		return err
	}
	return hosting.WithPhrase(err, "Unsupported parameters for ("+action+") module: "+sortedList(unknown))
}

// sparesLoop reports whether an error in a task's arguments fails only its item, as one does that Ansible does not expect.
func sparesLoop(err error) bool {
	keyword, ok := errors.AsType[*keywordError](err)
	return ok && keyword.isArgument() && find[*py.Unexpected](err) != nil
}
