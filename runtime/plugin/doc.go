// Package plugin is how Go code adds modules, filters, tests and lookups to the
// runtime. The built-in ones are declared in the same way.
//
// A plugin is a declaration plus a function. The declaration drives argument
// checking, `check` and the reference page. Add it to a Registry before the
// project is loaded.
//
// Plugins are called from many runs at once. They must obey their context, and
// must not change the values that they are given.
package plugin
