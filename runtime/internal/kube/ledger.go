package kube

import (
	"cmp"
	"sync"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/ownership"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
)

// A ledger is what is remembered of each owner between its runs. Most owners
// need no account.
type ledger struct {
	mu       sync.Mutex
	accounts map[ownership.ID]*account
}

type account struct {
	interests []*interest
	churn     map[objectID]*churn
	streak    streak
}

// recordRun replaces an owner's interests, updates the record of the objects
// that it changes, and triggers it if the run has an echo.
func (c *Client) recordRun(owner ownership.ID, interests map[queryID]*interest, changes map[objectID]*change, echo *plugin.Ref) {
	var kept, ended []*interest
	for _, i := range interests {
		if i.lasts() {
			kept = append(kept, i)
		} else {
			ended = append(ended, i)
		}
	}
	l := &c.ledger
	l.mu.Lock()
	// Asked under the lock, so that the owner's deletion cannot come in between.
	resource, ours := c.resource(owner)
	a := l.accounts[owner]
	if a == nil {
		a = &account{}
	}
	ended, a.interests = append(ended, a.interests...), kept
	var restless []*change
	var endless bool
	if len(changes) > 0 || len(a.churn) > 0 || echo != nil || a.streak.length > 0 {
		asked := intent(cache.Inspect(resource))
		restless = a.recordChanges(changes, asked)
		if echo == nil {
			a.streak.end()
		} else {
			endless = a.extendStreak(changes, asked, func() { c.fire(owner, Echo, *echo) })
		}
	}
	echoesNow := ours && echo != nil && a.streak.delayed == nil
	switch {
	case !ours:
		ended = append(ended, kept...)
		a.streak.end()
		fallthrough
	case len(a.interests) == 0 && len(a.churn) == 0 && a.streak.length == 0:
		delete(l.accounts, owner)
	case l.accounts == nil:
		l.accounts = map[ownership.ID]*account{owner: a}
	default:
		l.accounts[owner] = a
	}
	l.mu.Unlock()

	for _, i := range ended {
		i.following.Close()
	}
	for _, change := range restless {
		change.warn(c.log, owner)
	}
	if endless {
		c.log.Warn("Every run changes another child, so the runs that follow are slowed; make the task leave things as they are once they are right",
			cmp.Or(changes[idOf(*echo)], &change{ref: *echo}).details(owner)...)
	}
	if echoesNow {
		c.fire(owner, Echo, *echo)
	}
}

// intent changes when a user asks something else of a resource, but not when
// its own run annotates it.
func intent(resource *cache.Object) uint64 {
	meta := metaOf(resource)
	if meta.Generation == 0 {
		return meta.ContentHash
	}
	return meta.LabelsHash + uint64(meta.Generation)
}

// nextInterval is called as soon as an owner has changed an object, since others
// may react before its run ends. It returns the interval that this has ended.
func (l *ledger) nextInterval(owner ownership.ID, object objectID) (ended interval) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.accounts[owner]; a != nil && a.churn[object] != nil {
		ch := a.churn[object]
		ended, ch.interval = ch.interval, interval{start: time.Now()}
	}
	return ended
}

// pace calls fire now, or once the back-off of the owner's churn on an object has passed.
func (l *ledger) pace(owner ownership.ID, cause Cause, object objectID, writer ownership.ID, fire func()) {
	l.mu.Lock()
	var wait time.Duration
	if a := l.accounts[owner]; a != nil && a.churn[object] != nil {
		ch := a.churn[object]
		ch.disturbed, ch.rival = true, writer
		if wait = time.Until(ch.start.Add(ch.backOff())); wait > 0 {
			ch.stop()
			ch.delayed = time.AfterFunc(wait, fire)
		}
	} else if a != nil && cause == Read {
		for _, ch := range a.churn {
			ch.excused = true
		}
	}
	l.mu.Unlock()
	if wait <= 0 {
		fire()
	}
}

// forget drops the account of an owner that is gone.
func (l *ledger) forget(owner ownership.ID) {
	l.mu.Lock()
	a := l.accounts[owner]
	delete(l.accounts, owner)
	l.mu.Unlock()
	if a != nil {
		a.close()
	}
}

func (l *ledger) close() {
	l.mu.Lock()
	accounts := l.accounts
	l.accounts = nil
	l.mu.Unlock()
	for _, a := range accounts {
		a.close()
	}
}

func (a *account) close() {
	for _, i := range a.interests {
		i.following.Close()
	}
	for _, ch := range a.churn {
		ch.stop()
	}
	a.streak.end()
}
