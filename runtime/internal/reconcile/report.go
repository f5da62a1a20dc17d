package reconcile

import (
	"context"
	"fmt"

	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var reported = map[Outcome]status.Outcome{Succeeded: status.Succeeded, Requeued: status.Running, Waiting: status.Waiting, Failed: status.Failed}

// report writes how the run ended.
func (r *run) report(ctx context.Context) error {
	result, state := &r.result, &r.result.State
	report := status.Report{Outcome: reported[result.Outcome], Reason: r.waitingFor, Message: result.Message, Claims: r.claims.get()}
	if hasChildren := result.Outcome == Succeeded || result.Outcome == Waiting; r.ReadyStatus && hasChildren && r.event.Cause != Delete {
		state.awaited = r.await(report)
		report.Children = r.judgeChildren(ctx, state.awaited)
	}
	if recap := result.Recap; recap != nil {
		report.Counts = &status.Counts{OK: recap.OK, Changed: recap.Changed, Skipped: recap.Skipped, Failures: recap.Failed}
		// Tasks such as command always claim a change, so unless the resource was edited, the
		// run must show one. Two resources that read each other would otherwise never rest.
		report.Changed = recap.Changed > 0 && (result.Record.Wrote() || r.event.Cause&Edits != 0)
	}
	if result.Permanent() {
		report.PermanentFor = r.seen
		if result.Record != nil {
			report.ToRepair = nameChildren(result.Record)
		}
	}
	if r.hasStatusSubresource() && !r.IsBuiltIn() {
		report.Stored = state.stored()
	}
	if result.Outcome == Succeeded || result.Outcome == Failed {
		failure := ""
		if result.Outcome == Failed {
			failure = digest(result.Message)
		}
		result.News, state.failure = failure != state.failure, failure
	}

	state.permanentFor = ""
	hasGone := r.event.Cause == Delete && result.Outcome == Succeeded && len(r.otherFinalizers(r.object)) == 0
	if hasGone {
		return nil
	}
	if err := r.conclude(ctx, report); err != nil {
		return err
	}
	state.permanentFor = report.PermanentFor
	return nil
}

// conclude writes the status as a run's last step. Being cancelled is no error there.
func (r *run) conclude(ctx context.Context, report status.Report) error {
	if err := r.writeStatus(ctx, report); err != nil && ctx.Err() == nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}

// ansible-operator writes "while running" before each run, so playbooks count on
// their resource having a status. A short run spares that write, unless its
// playbook could tell.

// reportProgress writes the status of a run in progress. It may be called while the playbook runs.
func (r *run) reportProgress(ctx context.Context) {
	r.resource.writing.Lock()
	defer r.resource.writing.Unlock()
	claims := r.claims.get()
	claims.Phase = claims.Phase || status.HasOwnPhase(r.object.Map("status")) // the playbook may be about to go by it
	if err := unlessGone(r.writeStatus(ctx, status.Report{Outcome: status.Running, Claims: claims})); err != nil && ctx.Err() == nil {
		r.env.Host.Log().Warn("The status could not say that the run is in progress", "error", err)
	}
}

// whileRunning returns the resource as if reportProgress had been called.
func (r *run) whileRunning() *value.Map {
	style := r.style.Load()
	if !style.Conditions {
		return r.object
	}
	fields, _ := style.Fields(r.object.Map("status"), status.Report{Outcome: status.Running, Generation: generationOf(r.object), Time: r.env.Host.Now()})
	if conditions, kept := fields.Get("conditions"); kept {
		return r.object.With(conditions, "status", "conditions")
	}
	return r.object
}

// writeStatus is the only writer of our part of a status. It sends nothing if the
// status says the same already.
func (r *run) writeStatus(ctx context.Context, report status.Report) error {
	style, subresource := r.style.Load(), ""
	if r.hasStatusSubresource() {
		subresource = "status"
	}
	report.Time, report.Generation = r.env.Host.Now(), generationOf(r.object)
	sent := false
	err := r.resource.update(ctx, subresource, func(live *value.Map) *value.Map {
		// Without the subresource, each write of status makes a generation, which this run has handled too.
		counted := subresource == "" && style.Ready && r.fingerprint(live) == r.seen
		if counted {
			report.Generation = generationOf(live)
		}
		fields, news := style.Fields(live.Map("status"), report)
		if !news {
			return nil
		}
		if counted {
			report.Generation++
			fields, _ = style.Fields(live.Map("status"), report)
		}
		sent = true
		return value.MapOf("status", fields)
	})
	if sent && err == nil && r.IsBuiltIn() {
		r.noticePruning(ctx, style)
	}
	return err
}

// noticePruning learns from a write what no schema has told: that the kind has
// a status but no conditions, as an Ingress does.
func (r *run) noticePruning(ctx context.Context, style *status.Style) {
	live, err := r.resource.read(ctx)
	if err == nil && !live.Map("status").Has("conditions") && r.style.CompareAndSwap(style, &status.Style{}) {
		r.env.Host.Log().Warn("The kind's status has no conditions, so it is not written; set manageStatus to false")
	}
}
