package kube_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/value/codec"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

const anyClusterRole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {generateName: test-}}`

// marks returns how the server's copy of an object says who owns it.
func (w *world) marks(ref plugin.Ref) string {
	metadata := w.get(w.user, ref).Map("metadata")
	text, err := codec.AppendJSON(nil, value.NewList(metadata.Dig("ownerReferences"), metadata.Dig("annotations")))
	w.ok(err)
	return string(text)
}

func referenceTo(owner *kube.Owner) string {
	return fmt.Sprintf(`[[{"apiVersion":"test.example.com/v1","kind":%q,"name":%q,"uid":%q}],null]`, owner.Ref.Kind.Kind, owner.Ref.Name, owner.UID)
}

const unmarked = "[null,null]"

func TestOwnership(t *testing.T) {
	o := newWorld(t).startOperator()
	widget, other, fleet := o.newOwner("Widget", "a"), o.newOwner("Widget", "b"), o.newOwner("Fleet", o.namespace)
	annotations := `[null,{"operator-sdk/primary-resource":"` + o.namespace + `/a","operator-sdk/primary-resource-type":"Widget.test.example.com"}]`
	elsewhere := o.newNamespace()
	o.create(o.user, configMap("found", ""))

	for _, c := range []struct {
		owner        *kube.Owner
		object, want string
		apply        bool
	}{
		{widget, configMap("near", ""), referenceTo(widget), false},
		{widget, configMap("applied", ""), referenceTo(widget), true},
		{widget, configMap("far, namespace: "+elsewhere, ""), annotations, false},
		{widget, configMap("applied, namespace: "+elsewhere, ""), annotations, true},
		{widget, anyClusterRole, annotations, false},
		{widget, configMap("found", ""), unmarked, true},
		{fleet, configMap("of-fleet", ""), referenceTo(fleet), false},
		{fleet, anyClusterRole, referenceTo(fleet), false},
	} {
		object := o.yaml(c.object)
		ref := o.refOf(object)
		apply := func(s *kube.Session, version string) {
			o.must(s.Patch(t.Context(), ref, plugin.ApplyPatch, object.With(version, "metadata", "labels", "v"), plugin.WriteOptions{FieldManager: "m", Force: true}))
		}
		o.run(c.owner, func(s *kube.Session) {
			if c.apply {
				apply(s, "one")
			} else {
				ref = o.create(s, c.object)
				object = object.With(ref.Name, "metadata", "name")
			}
			o.equal(ref.String()+" at first", o.marks(ref), c.want)
			apply(s, "two")
			o.equal(ref.String()+" after an apply", o.marks(ref), c.want)
			o.must(s.Replace(t.Context(), ref, object, plain))
			o.equal(ref.String()+" after a replacement", o.marks(ref), c.want)
		})
	}

	o.run(other, func(s *kube.Session) {
		near := o.ref("ConfigMap", "near")
		o.must(s.Replace(t.Context(), near, o.yaml(configMap("near", "data: {by: b}")), plain))
		o.equal("replaced by another resource", o.marks(near), referenceTo(widget))
	})
	o.run(widget, func(s *kube.Session) {
		o.equal("without injection", o.marks(o.create(s, configMap("free", ""))), unmarked)
	}, func(options *kube.SessionOptions) { options.InjectOwner = false })
}

// summary prints each entry as "action name [child] [fields]".
func summary(record *kube.Record) (lines []string) {
	for _, entry := range record.Entries {
		line := []string{"read", "unchanged", "created", "updated", "deleted"}[entry.Action] + " " + entry.Ref.Name
		if entry.Child {
			line += " child"
		}
		if len(entry.Fields) > 0 {
			line += fmt.Sprint(" ", entry.Fields)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestRecord(t *testing.T) {
	o := newWorld(t).startOperator()
	a := o.newOwner("Widget", "a")
	var web, far plugin.Ref
	expect := func(play func(*kube.Session), want ...string) {
		t.Helper()
		o.equal("the record", strings.Join(summary(o.run(a, play)), ", "), strings.Join(want, ", "))
	}
	patchPart := func(s *kube.Session, subresource, text string) {
		o.must(s.Patch(t.Context(), web, plugin.MergePatch, o.yaml(text), plugin.WriteOptions{Subresource: subresource}))
	}
	expect(func(s *kube.Session) {
		web, far = o.create(s, deployment), o.create(s, configMap("far, namespace: "+o.newNamespace(), ""))
		_, _ = s.Get(t.Context(), o.ref("ConfigMap", "missing"))
	}, "created web child", "created far child", "read missing")
	expect(func(s *kube.Session) {
		o.merge(s, far, "data: {a: b}")
		o.merge(s, far, "data: {c: d}")
		o.merge(s, far, "data: {c: d}")
		o.get(s, web)
	}, "updated far child [data.a data.c]", "read web child")
	expect(func(s *kube.Session) {
		o.merge(s, far, "data: {a: b}")
		o.merge(s, o.create(o.user, configMap("unowned", "")), "data: {a: b}")
		patchPart(s, "status", "status: {replicas: 2}")
	}, "unchanged far child", "updated unowned [data.a]", "updated web child")
	expect(func(s *kube.Session) { patchPart(s, "scale", "spec: {replicas: 7}") }, "updated web child [spec.replicas]")
	expect(func(s *kube.Session) { o.remove(s, far) }, "deleted far child")

	task := "first"
	record := o.run(a, func(s *kube.Session) {
		o.merge(s, web, "spec: {replicas: 1}")
		task = "second"
		o.get(s, web)
		_, _ = s.Resolve(t.Context(), "example.com/v1", "Nothing")
	}, func(options *kube.SessionOptions) { options.Task = func() string { return task } })
	o.equal("the task that wrote", record.Entries[0].Task, "first")
	o.equal("missing kinds", record.MissingKinds, "[{example.com/v1 Nothing}]")
}

func TestChangesNameTheirWriter(t *testing.T) {
	o := newWorld(t).startOperator()
	a, b := o.newOwner("Widget", "a"), o.newOwner("Widget", "b")
	var web, far plugin.Ref
	o.run(a, func(s *kube.Session) {
		web, far = o.create(s, deployment), o.create(s, configMap("far, namespace: "+o.newNamespace(), ""))
		o.merge(s, web, "spec: {replicas: 2}")
		o.must(s.Patch(t.Context(), web, plugin.MergePatch, o.yaml("spec: {replicas: 7}"), plugin.WriteOptions{Subresource: "scale"}))
		o.remove(s, o.create(s, configMap("passing", "")))
	})
	o.catchUp(anyConfigMap)
	o.expectTriggers("its own writes", deployment)
	o.must(o.user.Patch(t.Context(), web, plugin.MergePatch, o.yaml("status: {replicas: 1}"), plugin.WriteOptions{Subresource: "status"}))
	o.expectTriggers("a change of status", deployment)
	o.merge(o.user, web, "metadata: {labels: {by: user}}")
	o.expectTriggers("a new label", deployment, "a owns web")
	o.run(b, func(s *kube.Session) { o.merge(s, web, "spec: {replicas: 4}") })
	o.expectTriggers("another resource's change", deployment, "a owns web")

	release := o.holdWatches()
	o.merge(o.user, web, "spec: {paused: true}")
	o.run(a, func(s *kube.Session) { o.merge(s, web, "spec: {replicas: 5}") })
	release()
	o.expectTriggers("an edit that its own write overtook", deployment, "a owns web")

	o.remove(o.user, far)
	o.expectTriggers("a deletion in another namespace", anyConfigMap, "a owns far")
	o.merge(o.user, web, "metadata: {ownerReferences: null}")
	o.expectTriggers("losing its owner", deployment, "a owns web")
}

func TestTriggersResumeAfterARestart(t *testing.T) {
	w := newWorld(t)
	first := w.startOperator()
	owner := first.newOwner("Widget", "a")
	var role plugin.Ref
	first.run(owner, func(s *kube.Session) { role = w.create(s, anyClusterRole) })
	first.client.Close()

	o := w.startOperator()
	listed := make(chan struct{})
	o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.URL.Query().Has("limit") {
			<-listed
		}
		return next.RoundTrip(request)
	})
	o.run(owner, func(s *kube.Session) { w.get(s, role) })
	w.merge(w.user, role, "metadata: {labels: {by: user}}")
	close(listed)
	o.expectTriggers("an edit between the read and the first list", anyClusterRole, "a owns "+role.Name)
}

func TestShardsSeeOnlyTheirOwn(t *testing.T) {
	w := newWorld(t)
	all := w.startOperator()
	owners := []*kube.Owner{all.newOwner("Widget", "mine"), all.newOwner("Widget", "theirs")}
	w.merge(w.user, owners[0].Ref, "metadata: {labels: {shard: one}}")
	for _, owner := range owners {
		all.run(owner, func(s *kube.Session) { w.create(s, configMap(owner.Ref.Name, "")) })
	}

	o := w.startOperatorWith(w.plane.Config, "shard=one")
	o.catchUp(anyConfigMap)
	o.run(owners[0], func(s *kube.Session) {
		for _, owner := range owners {
			w.get(s, owner.Ref)
			w.get(s, w.ref("ConfigMap", owner.Ref.Name))
			w.remove(w.user, w.ref("ConfigMap", owner.Ref.Name))
		}
	})
	w.equal("what was not held", o.take(), []string{"GET widgets/theirs", "GET configmaps/theirs"})
	o.expectTriggers("both deletions", anyConfigMap, "mine owns mine")
	w.equal("changes to the other shard", len(o.changesTo("theirs")), 0)
}

func TestChangesToResources(t *testing.T) {
	w := newWorld(t)
	ref := w.create(w.user, `{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: a}}`)
	o := w.startOperator()
	a, b := o.owner(ref), o.newOwner("Widget", "b")
	o.run(a, func(s *kube.Session) {
		w.must(s.Patch(t.Context(), ref, plugin.MergePatch, w.yaml("status: {ready: true}"), plugin.WriteOptions{Subresource: "status"}))
	})
	w.merge(w.user, ref, "metadata: {labels: {x: z}}")
	o.run(b, func(s *kube.Session) { w.merge(s, ref, "spec: {size: 2}") })
	o.run(a, func(s *kube.Session) { w.remove(s, ref) })
	o.catchUp(anyWidget)

	var got []string
	for _, c := range o.changesTo("a") {
		got = append(got, fmt.Sprintf("%d initial=%t own=%t generation=%d relabelled=%t",
			c.Type, c.Initial, c.Writer.Name == "a", c.after.Generation, c.Type == kube.Modified && c.before.Labels != c.after.Labels))
	}
	w.equal("changes", strings.Join(got, "\n"), `0 initial=true own=false generation=1 relabelled=false
1 initial=false own=true generation=1 relabelled=false
1 initial=false own=false generation=1 relabelled=true
1 initial=false own=false generation=2 relabelled=false
2 initial=false own=true generation=2 relabelled=false`)
}

func TestWatchReads(t *testing.T) {
	o := newWorld(t).startOperator()
	owner := o.newOwner("Widget", "a")
	named := o.create(o.user, configMap("named", ""))
	member := o.create(o.user, configMap("member, labels: {tier: web}", ""))
	unobserved := o.create(o.user, configMap("unobserved", ""))
	read := func(queries ...plugin.Query) {
		o.run(owner, func(s *kube.Session) {
			o.get(s, unobserved)
			for _, query := range queries {
				s.Observe(t.Context(), query)
				o.names(s, query)
			}
		}, o.watchReads)
	}
	read(plugin.Query{Ref: named}, plugin.Query{Ref: o.ref("ConfigMap", "missing")}, plugin.Query{Ref: o.ref("ConfigMap", ""), Labels: "tier=web"})
	o.merge(o.user, unobserved, "data: {v: one}")
	o.expectTriggers("reading", anyConfigMap)

	o.merge(o.user, named, "data: {v: one}")
	o.create(o.user, configMap("missing", ""))
	o.create(o.user, configMap("joined, labels: {tier: web}", ""))
	o.merge(o.user, member, "metadata: {labels: null}")
	o.expectTriggers("changes", anyConfigMap, "a read joined", "a read member", "a read missing", "a read named")

	o.run(owner, func(s *kube.Session) {
		o.get(s, named)
		o.merge(o.user, named, "data: {v: two}")
		o.catchUp(anyConfigMap)
		s.Observe(t.Context(), plugin.Query{Ref: named})
	}, o.watchReads)
	o.expectTriggers("a change between the read and Observe, seen by both runs", anyConfigMap, "a read named", "a read named")
	o.remove(o.user, o.ref("ConfigMap", "joined"))
	o.expectTriggers("a change to what only an older run read", anyConfigMap)

	o.run(owner, func(s *kube.Session) {
		s.Observe(t.Context(), plugin.Query{Ref: named})
		o.merge(s, named, "data: {v: mine}")
	}, o.watchReads)
	o.expectTriggers("its own write", anyConfigMap)

	o.run(owner, func(s *kube.Session) {
		s.Observe(t.Context(), plugin.Query{Ref: named})
		s.Observe(t.Context(), plugin.Query{Ref: owner.Ref})
	}, o.watchReads)
	o.must(o.client.Session(kube.SessionOptions{Owner: owner}).Patch(t.Context(), owner.Ref, plugin.MergePatch, o.yaml("status: {ran: true}"), plugin.WriteOptions{Subresource: "status"}))
	o.expectTriggers("the writing of its status", anyWidget)

	o.queries[owner.UID].Close()
	o.remove(o.user, named)
	o.expectTriggers("closing the queries", anyConfigMap)
}
