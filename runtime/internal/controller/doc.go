// Package controller is the operator: it runs a playbook whenever a watched
// resource needs one, and reports how the run ended.
//
// Each watch gets a controller-runtime controller, fed from package kube's cache
// rather than from one of its own. An event travels through these files:
//
//	triggers.go   a change, or a child's, becomes a cause in the queue
//	schedule.go   a worker takes the causes, and afterwards sets the next timer
//	workers.go    a run that waits gives its worker back
//	reconcile.go  whether a run is needed, and the steps around its playbook
//	play.go       the variables, cluster and timeout of the playbook
//	progress.go   when a run says that it is running
//	report.go     status, Events, metrics and the log
//	closing.go    the report can ride on the playbook's last write
//	update.go     how the resource itself is written
//
// manager.go starts it all.
package controller
