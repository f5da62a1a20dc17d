package plugin

import "github.com/playbook-operator/playbook-operator/runtime/value"

// A Lookup serves lookup(), query() and the with_ loop of its name.
type Lookup struct {
	// Name, Aliases, Doc, Needs and Replaces are as for a Module.
	Name     string
	Aliases  []string
	Doc      string
	Needs    string
	Replaces string
	// Options declares the keyword arguments. OpenOptions passes others through.
	Options     []Arg
	OpenOptions bool
	// PossibleEffects lists what Run may ask Host.Permit for.
	// With any, the secrets among its arguments are masked wherever they come back.
	PossibleEffects []Effect
	// Terms says what each term stands for. For a File or a Template, the lookup is
	// taken to return what that holds.
	Terms Meaning
	// Rights is as for a Module. With it, the lookup is taken to return objects
	// of the kind that the options api_version and kind give.
	Rights func(Plan)
	// Relays promises that any string in the values found is the author's: a part of
	// the terms, of a variable or of the project. Otherwise it is text from outside,
	// and is searched for secrets.
	Relays bool
	// Run returns the values found. The terms are templated already, and the
	// options bound as a module's arguments are. The runtime handles wantlist
	// and errors, and marks the values unsafe.
	Run func(scope Scope, terms []value.Value, options *value.Map) ([]value.Value, error)
}
