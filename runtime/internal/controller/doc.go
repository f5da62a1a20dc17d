// Package controller is the operator: it gives each watched resource a run
// whenever package triggers says so. It knows nothing of playbooks.
//
// Each watch gets a controller-runtime controller, fed from package kube's cache
// rather than from one of its own. An event travels through these files:
//
//	changes.go  a change to a resource or a child becomes a cause in a schedule
//	queue.go    a worker takes the causes that are due, and later sets the next timer
//	workers.go  a run that waits gives its worker back
//	run.go      the environment of one run, and how it is interrupted
//	report.go   the log, metrics and Events that follow from its result
//
// manager.go starts it all, after startup.go has checked that it can work.
package controller
