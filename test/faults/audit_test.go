//go:build long

package faults_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// An audit follows a mall's Secrets with a watch of its own.
type audit struct {
	*mall
	mu sync.Mutex
	// passwords has every password that each Shop has had, by its UID.
	passwords map[string][]string
}

func (m *mall) startAudit() *audit {
	core, err := typedcorev1.NewForConfig(m.Plane.Config)
	must(m.t, err)
	a := &audit{mall: m, passwords: map[string][]string{}}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "secrets", "", fields.Everything()),
		ObjectType:    &corev1.Secret{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: a.see, UpdateFunc: func(_, secret any) { a.see(secret) }},
	})
	go informer.RunWithContext(m.t.Context())
	return a
}

func (a *audit) see(object any) {
	secret := object.(*corev1.Secret)
	if !strings.HasPrefix(secret.Namespace, a.Namespace) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, owner := range secret.OwnerReferences {
		if uid, password := string(owner.UID), string(secret.Data["password"]); !slices.Contains(a.passwords[uid], password) {
			a.passwords[uid] = append(a.passwords[uid], password)
		}
	}
}

// awaitOrder waits until nothing is wrong, for as long as the back-off after a long outage may take.
func (a *audit) awaitOrder() {
	a.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(time.Second) {
		shops := a.List("Shop")
		flaws := a.flaws(shops)
		if len(flaws) == 0 {
			a.mu.Lock()
			defer a.mu.Unlock()
			a.t.Logf("%d resources are right, and %d were finalized", len(shops), len(a.passwords)-len(shops))
			return
		}
		if time.Now().After(deadline) {
			a.t.Fatalf("%d things are wrong:\n%s", len(flaws), strings.Join(flaws[:min(len(flaws), 20)], "\n"))
		}
	}
}

func (a *audit) flaws(shops []*value.Map) (flaws []string) {
	alive := map[string]bool{}
	for _, shop := range shops {
		alive[uidOf(shop)] = true
	}
	children := map[string]*value.Map{}
	for _, kind := range []string{"Secret", "ConfigMap", parts} {
		for _, child := range a.List(kind) {
			name := child.String("metadata", "name")
			if children[kind+"/"+name] = child; !alive[ownerOf(child)] && !strings.HasPrefix(name, "receipt-") {
				flaws = append(flaws, kind+"/"+name+" has outlived its owner")
			}
		}
	}
	notes := map[string][]string{}
	for _, note := range a.List("ServiceAccount") {
		notes[ownerOf(note)] = append(notes[ownerOf(note)], note.String("metadata", "name"))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, shop := range shops {
		name := shop.String("metadata", "name")
		wanted := "note-" + uidOf(shop) + "-" + strings.ReplaceAll(shop.String("spec", "message"), " ", "-")
		if found := notes[uidOf(shop)]; !slices.Equal(found, []string{wanted}) {
			flaws = append(flaws, fmt.Sprintf("%s has the notes %v", name, found))
		}
		if flaw := flawOf(shop, func(kind string) *value.Map { return children[kind+"/"+name] }); flaw != "" {
			flaws = append(flaws, name+": "+flaw)
		} else if !slices.Contains(a.passwords[uidOf(shop)], passwordOf(children["Secret/"+name])) {
			flaws = append(flaws, name+": the audit has not seen its password")
		}
	}
	for uid, passwords := range a.passwords {
		if len(passwords) > 1 {
			flaws = append(flaws, fmt.Sprintf("%s has had %d passwords", uid, len(passwords)))
		}
		if !alive[uid] && children["ConfigMap/receipt-"+uid] == nil {
			flaws = append(flaws, uid+" has gone without its finalizer")
		}
	}
	return flaws
}
