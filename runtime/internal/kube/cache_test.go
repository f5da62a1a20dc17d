package kube_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/playbook-operator/playbook-operator/internal/redact"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func TestLaggingCacheNeverLies(t *testing.T) {
	o := newWorld(t).startOperator()
	owner := o.newOwner("Widget", "a")
	o.catchUp(anyConfigMap)
	release := o.holdWatches()

	theirs := o.create(o.user, configMap("theirs", "data: {a: b}"))
	mine := o.ref("ConfigMap", "mine")
	all := plugin.Query{Ref: o.ref("ConfigMap", "")}
	o.run(owner, func(s *kube.Session) {
		o.equal("an unseen object is probably absent", s.ProbablyAbsent(t.Context(), theirs), true)
		o.equal("what a user just made", o.get(s, theirs).String("data", "a"), "b")
		o.equal("first list", o.names(s, all), []string{"theirs"})
		o.create(s, configMap("mine", "data: {v: one}"))
		o.merge(s, mine, "data: {v: two}")
	})
	o.take()
	o.run(owner, func(s *kube.Session) {
		o.equal("an earlier run's write", o.get(s, mine).String("data", "v"), "two")
		o.equal("list", o.names(s, all), []string{"mine", "theirs"})
		o.equal("requests", o.take(), []string{})
		o.remove(s, mine)
		_, err := s.Get(t.Context(), mine)
		o.equal("not found after its deletion", plugin.IsNotFound(err), true)
		o.equal("list after the deletion", o.names(s, all), []string{"theirs"})
		o.create(s, configMap("mine", "data: {v: three}"))
	})

	release()
	o.expectTriggers("two runs that changed it", anyConfigMap)
	o.equal("once the old events are in", o.get(o.anonymous(), mine).String("data", "v"), "three")
}

func TestWritesByOtherRoutesAreSeen(t *testing.T) {
	o := newWorld(t).startOperator()
	s := o.anonymous()
	web := o.create(s, deployment)
	widget := o.newOwner("Widget", "a").Ref
	held := o.create(s, `{apiVersion: v1, kind: ConfigMap, metadata: {name: held, finalizers: [example.com/hold]}}`)
	o.catchUp(anyConfigMap)
	o.catchUp(deployment)
	o.get(s, web)
	defer o.holdWatches()()

	o.must(s.Patch(t.Context(), web, plugin.MergePatch, o.yaml("spec: {replicas: 7}"), plugin.WriteOptions{Subresource: "scale"}))
	o.equal("replicas after scaling", o.get(s, web).Int("spec", "replicas"), 7)

	v2 := widget
	v2.Kind = o.kind("test.example.com/v2", "Widget")
	o.merge(s, v2, "spec: {via: v2}")
	o.equal("a write at another version", o.get(s, widget).String("spec", "via"), "v2")

	o.remove(s, held)
	o.equal("lingering", o.get(s, held).Map("metadata").Has("deletionTimestamp"), true)
	o.merge(s, held, "metadata: {finalizers: []}")
	_, err := s.Get(t.Context(), held)
	o.equal("gone with its last finalizer", plugin.IsNotFound(err), true)

	stale := o.get(s, widget)
	o.merge(o.user, widget, "spec: {via: user}")
	_, err = s.Replace(t.Context(), widget, stale.With("mine", "spec", "via"), plain)
	o.equal("a stale replacement", plugin.StatusCode(err), http.StatusConflict)
	o.equal("the read after a conflict", o.get(s, widget).String("spec", "via"), "user")
}

func TestNoEventIsLostWhileOutOfTouch(t *testing.T) {
	for name, code := range map[string]int{"resumed": http.StatusServiceUnavailable, "expired": http.StatusGone} {
		t.Run(name, func(t *testing.T) {
			o := newWorld(t).startOperator()
			owner, reborn := o.newOwner("Widget", "a"), o.newOwner("Widget", "reborn")
			o.run(owner, func(s *kube.Session) {
				for _, name := range []string{"edited", "deleted", "untouched"} {
					o.create(s, configMap(name, "data: {v: one}"))
				}
			})
			o.expectTriggers("creation", anyConfigMap)

			var listsAllowed atomic.Bool
			o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if query := request.URL.Query(); query.Has("watch") || query.Has("limit") && !listsAllowed.Load() {
					return answer(code, nil), nil
				}
				return next.RoundTrip(request)
			})
			o.dropWatches()
			o.eventually("the cache knows", func() bool { return !o.anonymous().ProbablyAbsent(t.Context(), o.ref("ConfigMap", "absent")) })
			o.merge(o.user, o.ref("ConfigMap", "edited"), "data: {v: two}")
			o.remove(o.user, o.ref("ConfigMap", "deleted"))
			o.remove(o.user, reborn.Ref)
			o.create(o.user, `{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: reborn}}`)
			o.equal("a read while out of touch", o.get(o.anonymous(), o.ref("ConfigMap", "edited")).String("data", "v"), "two")

			o.inject(nil)
			o.expectTriggers("the outage", anyConfigMap, "a owns deleted", "a owns edited")
			o.catchUp(anyWidget)
			var types []kube.ChangeType
			for _, change := range o.changesTo("reborn") {
				types = append(types, change.Type)
			}
			o.equal("a resource made again", types, []kube.ChangeType{kube.Added, kube.Removed, kube.Added})
		})
	}
}

func (o *operator) changesTo(name string) []seenChange {
	o.seen.Lock()
	defer o.seen.Unlock()
	return slices.DeleteFunc(slices.Clone(o.changes), func(change seenChange) bool { return change.Ref.Name != name })
}

func TestWatchesOutliveTheAPIServer(t *testing.T) {
	o := newWorld(t).startOperator()
	o.run(o.newOwner("Widget", "a"), func(s *kube.Session) { o.create(s, configMap("child", "")) })
	o.catchUp(anyConfigMap)
	o.ok(o.plane.RestartAPIServer())
	o.remove(o.user, o.ref("ConfigMap", "child"))
	o.expectTriggers("the restart", anyConfigMap, "a owns child")
}

func TestReadingNeedsOnlyGet(t *testing.T) {
	w := newWorld(t)
	config, allow := w.limitedUser()
	secret := w.create(w.user, `{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {word: opensesame}}`)
	o := w.connect(config, kube.Options{Cache: true, Namespaces: []string{w.namespace}})
	var secrets redact.Secrets
	s := o.client.Session(kube.SessionOptions{Secrets: &secrets})

	_, err := s.Get(t.Context(), secret)
	if plugin.StatusCode(err) != http.StatusForbidden || !strings.Contains(err.Error(), "grant that in a Role") {
		t.Errorf("without any right: got %v", err)
	}
	allow(`[{apiGroups: [""], resources: [secrets], verbs: [get]}]`)
	w.eventually("get is allowed", func() bool { _, err := s.Get(t.Context(), secret); return err == nil })
	w.equal("masked", secrets.Mask("say opensesame"), "say ********")
	w.merge(w.user, secret, "stringData: {word: changed}")
	o.take()
	w.equal("read afresh", w.get(s, secret).String("data", "word"), "Y2hhbmdlZA==")
	w.merge(s, secret, "stringData: {word: changed}")
	w.equal("requests", slices.DeleteFunc(o.take(), func(r string) bool { return r == "GET secrets" }), []string{"GET secrets/s"})
	w.equal("log", o.logged(), "")

	allow(`[{apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}]`)
	o.catchUp(anySecret)
	o.take()
	w.get(s, secret)
	w.equal("requests once it may watch", o.take(), []string{})
}

func TestUnfollowedObjectsAreReadFromTheServer(t *testing.T) {
	w := newWorld(t)
	outside := w.create(w.user, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: outside, namespace: %s}}`, w.newNamespace()))
	secret := w.create(w.user, `{apiVersion: v1, kind: Secret, metadata: {name: listed}}`)
	o := w.connect(w.plane.Config, kube.Options{Cache: true, Namespaces: []string{w.namespace}})
	s := o.client.Session(kube.SessionOptions{Blacklist: []schema.GroupVersionKind{{Version: "v1", Kind: "Secret"}}})
	for range 2 {
		w.get(s, outside)
		w.get(s, secret)
	}
	w.equal("requests, of any sort", o.total(), 4)
}

func TestUnrelatedObjectsCostLittleMemory(t *testing.T) {
	const count, size = 600, 20 << 10 // more than one page
	w := newWorld(t)
	filler := w.yaml(anySecret).With(strings.Repeat("x", size), "stringData", "filler")
	for i := range count {
		w.must(w.user.Create(t.Context(), w.ref("Secret", ""), filler.With(fmt.Sprint("s", i), "metadata", "name"), plain))
	}
	o := w.connect(w.plane.Config, kube.Options{Cache: true, Namespaces: []string{w.namespace}})
	s := o.anonymous()
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	o.catchUp(anySecret)
	runtime.GC()
	runtime.GC() // empties the transport's pools
	runtime.ReadMemStats(&after)

	if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > count*size/10 {
		t.Errorf("the cache holds %d bytes for %d of Secrets", held, count*size)
	}
	// One copy of each Secret, in base64, would be more. The transport's buffers count too,
	// and reach half of this under the race detector, whose pools drop buffers at random.
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > count*size {
		t.Errorf("listing allocated %d bytes for %d of Secrets", allocated, count*size)
	}
	w.equal("the last page was listed", s.ProbablyAbsent(t.Context(), w.ref("Secret", "s99")), false)
	w.equal("a list of several pages", len(w.names(s, plugin.Query{Ref: w.ref("Secret", "")})), count)
}

func TestListsFollowLabels(t *testing.T) {
	o := newWorld(t).startOperator()
	owner := o.newOwner("Widget", "a")
	query := plugin.Query{Ref: o.ref("ConfigMap", ""), Labels: "tier in (web)"}
	expect := func(when string, requests int, want ...string) {
		t.Helper()
		o.catchUp(anyConfigMap)
		o.take()
		o.run(owner, func(s *kube.Session) { o.equal(when, o.names(s, query), want) })
		o.equal("requests "+when, len(o.take()), requests)
	}
	b, a := o.create(o.user, configMap("b", "")), o.create(o.user, configMap("a", ""))
	expect("at first", 1)
	expect("while empty, which the server confirms", 1)
	o.merge(o.user, b, "metadata: {labels: {tier: web}}")
	o.merge(o.user, a, "metadata: {labels: {tier: web}}")
	expect("once labelled", 0, "a", "b")
	o.merge(o.user, a, "metadata: {labels: {tier: db}}")
	expect("once relabelled", 0, "b")
	query.Fields = "metadata.name!=b"
	expect("with a field selector", 1)

	query.Labels = "not a selector"
	o.run(owner, func(s *kube.Session) {
		_, err := s.List(t.Context(), query)
		o.equal("a bad selector", plugin.StatusCode(err), http.StatusBadRequest)
	})
}

func TestWait(t *testing.T) {
	w := newWorld(t)
	limited, allow := w.limitedUser()
	allow(`[{apiGroups: [""], resources: [configmaps], verbs: [get]}]`)
	for name, c := range map[string]struct {
		operator *operator
		poll     time.Duration
	}{
		"cached":   {w.connect(w.plane.Config, kube.Options{Cache: true}), time.Hour},
		"uncached": {w.connect(w.plane.Config, kube.Options{}), time.Hour},
		"polled":   {w.connect(limited, kube.Options{Cache: true}), 0},
	} {
		ref, idle, resumed := w.ref("ConfigMap", name), 0, 0
		s := c.operator.client.Session(kube.SessionOptions{Wait: func() func() {
			idle++
			w.create(w.user, configMap(name, ""))
			w.merge(w.user, ref, "data: {ready: y}")
			return func() { resumed++ }
		}})
		w.eventually("reading is allowed", func() bool { _, err := s.Get(t.Context(), ref); return plugin.IsNotFound(err) })
		ready := func(objects []*value.Map) bool { return len(objects) == 1 && objects[0].Map("data").Has("ready") }
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		w.ok(s.Wait(ctx, plugin.Query{Ref: ref}, c.poll, ready))
		w.ok(s.Wait(ctx, plugin.Query{Ref: ref}, c.poll, ready))
		w.equal(name+": only a real wait is idle", []int{idle, resumed}, []int{1, 1})

		err := c.operator.anonymous().Wait(ctx, plugin.Query{Ref: ref}, c.poll, func([]*value.Map) bool { cancel(); return false })
		w.equal(name+": cancelled", err, context.Canceled)
	}
}

func TestListOutlastsItsContinueToken(t *testing.T) {
	w := newWorld(t)
	w.create(w.user, configMap("a", ""))
	w.create(w.user, configMap("b", ""))
	o := w.connect(w.plane.Config, kube.Options{})
	o.inject(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if request.URL.Query().Has("continue") {
			return answer(http.StatusGone, nil), nil
		}
		request.URL.RawQuery = strings.Replace(request.URL.RawQuery, "limit=500", "limit=1", 1)
		return next.RoundTrip(request)
	})
	w.equal("names", w.names(o.anonymous(), plugin.Query{Ref: w.ref("ConfigMap", "")}), []string{"a", "b"})
}

func TestPrunedWriteIsAlwaysSentWithoutAWatch(t *testing.T) {
	w := newWorld(t)
	widget := w.create(w.user, `{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: a}}`)
	o := w.connect(w.plane.Config, kube.Options{})
	for range 2 {
		w.merge(o.anonymous(), widget, "unknown: field")
	}
	w.equal("writes", slices.DeleteFunc(o.take(), func(r string) bool { return strings.HasPrefix(r, "GET") }), []string{"PATCH widgets/a", "PATCH widgets/a"})
}

func TestWhatAListHasShownIsThereToDelete(t *testing.T) {
	w := newWorld(t)
	o := w.connect(w.plane.Config, kube.Options{Cache: true})
	ref := w.ref("ConfigMap", "new")
	s := o.client.Session(kube.SessionOptions{Unprompted: true})
	w.eventually("the kind is watched", func() bool { return s.NothingToDelete(t.Context(), ref) })
	defer o.holdWatches()()
	w.create(w.user, configMap("new", ""))
	w.equal("listed", w.names(s, plugin.Query{Ref: w.ref("ConfigMap", ""), Fields: "metadata.name!=other"}), "[new]")
	w.equal("nothing to delete", s.NothingToDelete(t.Context(), ref), false)
}
