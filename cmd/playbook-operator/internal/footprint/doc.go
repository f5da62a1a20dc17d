// Package footprint keeps the parts of the binary that an operator never runs
// out of its resident memory.
//
// Go initialises every linked package, and Linux maps much more of a file than
// the page that was asked for. So before main starts, most of the binary is
// resident: kustomize, the bundle validators, the types of every Kubernetes API.
package footprint
