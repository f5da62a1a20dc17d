package preview

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/model"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/standin"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile"
	"github.com/playbook-operator/playbook-operator/runtime/internal/reconcile/status"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// startWorkloads makes ready all that has been written, but for what has a status of its own.
func (p *Preview) startWorkloads(ctx context.Context) error {
	for _, o := range p.Objects() {
		if isLive := !p.Test && p.Server.IsLive(o.Ref); isLive || p.hasNodes || o.readyAt == o.version {
			continue
		}
		object, err := p.Get(ctx, o.Ref)
		if err == nil && object != nil && !isStandIn(object) && !p.isDecided(ctx, o.Ref, object) {
			_, err = p.MakeReady(ctx, o.Ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isStandIn tells the Pods that MakeReady has made, which have their status from their workload.
func isStandIn(object *value.Map) bool {
	return object.String("kind") == "Pod" && slices.ContainsFunc(object.List("metadata", "ownerReferences"), func(item value.Value) bool {
		owner, _ := item.(*value.Map)
		return owner.Bool("controller") && slices.Contains([]string{"apps/v1", "batch/v1"}, owner.String("apiVersion"))
	})
}

// MakeReady gives an object the status and the Pods that it has when all goes well, unless
// the cluster sees to that by itself. It reports false for one that is ready once it exists.
func (p *Preview) MakeReady(ctx context.Context, ref plugin.Ref) (applies bool, err error) {
	before, err := p.Get(ctx, ref)
	ready, pods := standin.Ready(ref, before)
	if err != nil || ready == nil || p.hasNodes {
		return ready != nil, err
	}
	if !p.isReal() {
		p.Server.MakeReady(ctx, ref)
	} else if err := p.makeReadyForReal(ctx, ref, ready, pods); err != nil {
		return true, fmt.Errorf("making %s ready: %w", ref, err)
	}
	after, err := p.Get(ctx, ref)
	p.mu.Lock()
	defer p.mu.Unlock()
	o, _ := p.noteWrite(ref, after.String("metadata", "uid"), versionOf(after))
	o.readyAt, o.statusFor = o.version, nil
	return true, err
}

// HasNodes reports whether workloads really run, and so take their time.
func (p *Preview) HasNodes() bool { return p.hasNodes }

func (p *Preview) makeReadyForReal(ctx context.Context, ref plugin.Ref, ready *value.Map, pods []*value.Map) error {
	session := p.client.Session(kube.SessionOptions{})
	defer session.Close()
	object, err := session.Get(ctx, ref)
	if err != nil {
		return err
	}
	if _, err := session.Replace(ctx, ref, object.With(ready, "status"), plugin.WriteOptions{Subresource: "status"}); err != nil {
		return err
	}
	for _, made := range slices.Concat(standin.Claims(object, pods), pods) {
		if err := p.addStandIn(ctx, session, made); err != nil {
			return err
		}
	}
	kind, err := p.Resolve(ctx, "v1", "Pod")
	for i := len(pods); err == nil && object.Map("spec", "template") != nil; i++ {
		pod := plugin.Ref{Kind: kind, Namespace: ref.Namespace, Name: standin.PodName(ref.Name, i)}
		var surplus *value.Map
		if surplus, err = p.Get(ctx, pod); !slices.Contains(ownersOf(surplus), object.String("metadata", "uid")) {
			break
		}
		err = p.Remove(ctx, pod)
	}
	return err
}

// addStandIn creates a workload's Pod or claim with its status, unless it exists.
func (p *Preview) addStandIn(ctx context.Context, session *kube.Session, object *value.Map) error {
	kind, err := session.KindOf(ctx, object)
	if err != nil {
		return err
	}
	ref := plugin.Ref{Kind: kind, Namespace: object.String("metadata", "namespace"), Name: object.String("metadata", "name")}
	if _, err := session.Create(ctx, ref, object, plugin.WriteOptions{}); plugin.StatusCode(err) == http.StatusConflict {
		return nil
	} else if err != nil {
		return err
	}
	return p.patchStatus(ctx, session, ref, object.Dig("status"), plugin.WriteOptions{})
}

func ownersOf(object *value.Map) (uids []string) {
	for _, item := range object.List("metadata", "ownerReferences") {
		reference, _ := item.(*value.Map)
		uids = append(uids, reference.String("uid"))
	}
	return uids
}

// isKubernetesOwn tells the finalizers that Kubernetes' controllers remove by themselves.
func isKubernetesOwn(finalizer string) bool {
	return finalizer == "orphan" || finalizer == "foregroundDeletion" || strings.HasPrefix(finalizer, "kubernetes.io/") ||
		strings.Contains(finalizer, ".kubernetes.io/")
}

// holds is standin.Options.Holds. Outside a test, only the project's own finalizers are known to be served.
func (p *Preview) holds(finalizer string) bool {
	if p.Test {
		return !isKubernetesOwn(finalizer)
	}
	return isOurs(p.Jobs, finalizer)
}

// IsGone reports whether an object is nil, or only waits for Kubernetes to finish its deletion.
func IsGone(object *value.Map) bool {
	isHeld := slices.ContainsFunc(object.Strings("metadata", "finalizers"), func(name string) bool { return !isKubernetesOwn(name) })
	return object == nil || object.Bool("metadata", "deletionTimestamp") && !isHeld
}

// collectGarbage deletes, in a test, what has been written and has lost its owners or its
// namespace. A real collector would too, but it may take half a minute to learn of a new CRD.
func (p *Preview) collectGarbage(ctx context.Context) error {
	for p.Test && p.deletions > 0 {
		p.deletions = 0
		// gone has uids, and the names of namespaces.
		gone, left := map[string]bool{}, map[*Object]*value.Map{}
		for _, o := range p.Objects() {
			object, err := p.Get(ctx, o.Ref)
			if err != nil {
				return err
			}
			for _, uid := range o.uids {
				gone[uid] = IsGone(object) || uid != object.String("metadata", "uid")
			}
			if o.Ref.Kind.Group == "" && o.Ref.Kind.Kind == "Namespace" {
				gone[o.Ref.Name] = IsGone(object)
			}
			left[o] = object
		}
		for _, o := range p.Objects() {
			if err := p.collect(ctx, o.Ref, left[o], gone); err != nil && !plugin.IsNotFound(err) {
				return err
			}
		}
	}
	return nil
}

func (p *Preview) collect(ctx context.Context, ref plugin.Ref, object *value.Map, gone map[string]bool) error {
	owners := ownersOf(object)
	isOrphan := len(owners) > 0 && !slices.ContainsFunc(owners, func(uid string) bool { return !gone[uid] })
	switch isDeleted := object.Bool("metadata", "deletionTimestamp"); {
	case isDeleted && IsGone(object) && !p.hasNodes:
		return p.release(ctx, ref, object, isKubernetesOwn)
	case object != nil && !isDeleted && (isOrphan || gone[ref.Namespace]):
		return p.Remove(ctx, ref)
	}
	return nil
}

// release takes some of its finalizers off an object.
func (p *Preview) release(ctx context.Context, ref plugin.Ref, object *value.Map, which func(finalizer string) bool) error {
	finalizers := object.Strings("metadata", "finalizers")
	if !slices.ContainsFunc(finalizers, which) {
		return nil
	}
	session := p.client.Session(kube.SessionOptions{})
	defer session.Close()
	left := value.NewMap(1).With(value.Strings(slices.DeleteFunc(finalizers, which)), "metadata", "finalizers")
	_, err := session.Patch(ctx, ref, plugin.MergePatch, left, plugin.WriteOptions{})
	return err
}

// FindNodes settles what HasNodes reports. It comes first in a test.
func (p *Preview) FindNodes(ctx context.Context) error {
	if !p.isReal() {
		return nil
	}
	nodes, err := p.listLive(ctx, "v1", "Node")
	// Whoever may not list nodes is not on a bare control plane.
	if p.hasNodes = slices.ContainsFunc(nodes, runsPods) || plugin.StatusCode(err) == http.StatusForbidden; p.hasNodes {
		return nil
	}
	return err
}

// OpenNamespace makes a test's namespace, with its default ServiceAccount.
func (p *Preview) OpenNamespace(ctx context.Context, name string) error {
	give := func(kind, name, namespace string) error {
		object := value.MapOf("apiVersion", "v1", "kind", kind, "metadata", value.MapOf("name", name))
		return p.Give(ctx, Subject{Manifest: model.Manifest{Object: object, Place: "the test's " + kind}, Namespace: namespace})
	}
	if err := give("Namespace", name, ""); err != nil || p.hasNodes {
		return err
	}
	if err := give("ServiceAccount", "default", name); err != nil && !strings.Contains(err.Error(), "already exists") {
		return err
	}
	return nil
}

// runsPods tells a Node that has a kubelet from a mere object, as tests on a bare control plane make.
func runsPods(node *value.Map) bool {
	ready := status.Condition(node.Map("status"), "Ready")
	beat, err := time.Parse(time.RFC3339, ready.String("lastHeartbeatTime"))
	// A kubelet reports every five minutes. The rest is for clocks that differ.
	return ready.String("status") == "True" && err == nil && time.Since(beat) < time.Hour
}

// CleanUp deletes from a real cluster all that has been made there. The project's finalizers
// get their run, and are then taken off, since no operator will come after this one.
func (p *Preview) CleanUp(ctx context.Context) (problems error) {
	if !p.isReal() {
		return nil
	}
	p.Progress = nil
	for _, r := range slices.Clone(p.resources) {
		if o := p.ObjectAt(r.ref); o != nil && o.Made {
			_ = p.Remove(ctx, r.ref) // it is tried again below
		}
	}
	problems = p.Rest(ctx)
	for _, o := range slices.Backward(p.Objects()) {
		object, err := p.Get(ctx, o.Ref)
		if o.Made && object != nil {
			if err = p.release(ctx, o.Ref, object, func(name string) bool { return !p.hasNodes || isOurs(p.Jobs, name) }); err == nil && !IsGone(object) {
				err = p.Remove(ctx, o.Ref)
			}
		}
		if err != nil && !plugin.IsNotFound(err) {
			problems = errors.Join(problems, fmt.Errorf("deleting %s: %w", o.Ref, err))
		}
	}
	return problems
}

func isOurs(jobs []reconcile.Job, finalizer string) bool {
	return slices.ContainsFunc(jobs, func(job reconcile.Job) bool { return job.Finalizer != nil && job.Finalizer.Name == finalizer })
}
