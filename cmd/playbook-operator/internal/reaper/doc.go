// Package reaper lets the operator be a container's first process.
//
// A program that a task starts may leave children behind. Linux hands those to
// process 1, and each stays a zombie until process 1 waits for it. Waiting for
// any child would steal exit statuses from os/exec, and a separate init would
// cost a second process. But Linux hands orphans to the main thread, and can
// wait for one thread's children only. So that thread starts nothing, and reaps.
package reaper
