//go:build !slim

package version

// Slim says that the program was built with the tag slim, to run an operator and nothing else.
const Slim = false
