package project

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/playbook-operator/playbook-operator/runtime/internal/controller"
	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/workspace"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// development is RunOptions.Watch.
func development(files *workspace.Project, jobs []reconcile.Job, options RunOptions, log *slog.Logger) *controller.Development {
	follow, terminal := files.FollowSaves(jobs, options.WatchesFile), &sharedOutput{output: options.Watch}
	return &controller.Development{
		Follow: func(ctx context.Context, rerun func([]reconcile.Job)) {
			follow(ctx, func(save workspace.Save) {
				if len(save.Restart) > 0 {
					log.Warn("A file that is read at start-up has changed; start the operator again for that to count", "files", strings.Join(save.Restart, ", "))
				}
				if len(save.Jobs) > 0 {
					log.Info("Running again after a save", "files", strings.Join(save.Files, ", "))
					rerun(save.Jobs)
				}
			})
		},
		Attend: func(resource plugin.Ref, env *reconcile.Environment) {
			var text bytes.Buffer
			printer, next := &display.Printer{Output: &text, Color: options.Color}, env.Observer
			env.Observer = func(event engine.Event) {
				next(event)
				printer.Observe(event)
				terminal.write(resource, &text)
			}
		},
	}
}

// A sharedOutput names the resource whenever another one's run goes on printing.
type sharedOutput struct {
	mu     sync.Mutex
	output io.Writer
	last   *bytes.Buffer
}

// write empties text, which is one run's own.
func (s *sharedOutput) write(resource plugin.Ref, text *bytes.Buffer) {
	if text.Len() == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	heading := ""
	if s.last != text {
		heading, s.last = fmt.Sprintf("\n==> %s <==\n", resource), text
	}
	_, _ = io.WriteString(s.output, heading+text.String()) // like a log, a broken pipe must not stop a run
	text.Reset()
}
