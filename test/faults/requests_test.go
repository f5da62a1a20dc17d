package faults_test

import (
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// firstOfEach picks the first few writes with each method and path.
func firstOfEach(count int, hits *atomic.Int32) func(*http.Request) bool {
	var mu sync.Mutex
	seen := map[string]int{}
	return func(r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		if seen[r.Method+r.URL.Path]++; !isWrite(r) || seen[r.Method+r.URL.Path] > count {
			return false
		}
		hits.Add(1)
		return true
	}
}

func TestEveryWriteOfALifeMeetsAFault(t *testing.T) {
	t.Parallel()
	for name, f := range writeFaults {
		t.Run(name, func(t *testing.T) {
			m := newMall(t)
			operator := m.run()
			var hits atomic.Int32
			m.network.inject(when(firstOfEach(2, &hits), f))
			uid := m.add("shop", "")
			password := m.awaitRight("shop")
			m.edit("shop", "goodbye")
			expect(t, "the password", m.awaitRight("shop"), password)
			m.network.inject(when(firstOfEach(2, &hits), f))
			m.Delete("Shop/shop")
			m.awaitClosed("shop", uid)
			if hits.Load() < 12 {
				t.Errorf("only %d writes met the fault", hits.Load())
			}
			if name != "409" { // the others are retried within the task
				expect(t, "failed runs", len(operator.Logged("Run failed")), 0)
			}
		})
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	m := newMall(t)
	m.run()
	arrivals := make(chan time.Time, 100)
	m.network.inject(when(func(r *http.Request) bool {
		if isWrite(r) && strings.HasSuffix(r.URL.Path, "/configmaps") {
			arrivals <- time.Now()
			return len(arrivals) == 1
		}
		return false
	}, writeFaults["429"]))
	m.add("shop", "")
	m.awaitRight("shop")
	if refused := <-arrivals; (<-arrivals).Sub(refused) < time.Second {
		t.Error("the request was sent again before the second had passed")
	}
}

func TestOutageThatOutlastsARun(t *testing.T) {
	m := newMall(t)
	operator := m.runWith("first")
	m.network.inject(when(func(r *http.Request) bool {
		return isWrite(r) && strings.HasSuffix(r.URL.Path, "/secrets")
	}, func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		m.network.inject(refuse(http.StatusInternalServerError, "InternalError"))
		afterActing(hangUp)(w, r, forward)
	}))
	defer m.network.lag("secrets")()
	m.add("shop", "")
	operator.Await("Task ended", "name", "shop", "status", "failed")
	password := passwordOf(m.Get("Secret/shop"))
	m.network.inject(nil)
	expect(t, "the password, whose creation the operator never heard of", m.awaitRight("shop"), password)
}

func TestEditsDuringAnOutageDoNotPutOffTheRecovery(t *testing.T) {
	m := newMall(t)
	operator := m.runWith("shop")
	m.network.inject(when(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/configmaps/") }, refuse(http.StatusForbidden, "Forbidden")))
	for edit := range 20 { // as many doublings as there is room for
		m.edit("shop", shopName(edit))
		operator.AwaitMany(edit+1, "Run failed", "cause", "update")
	}
	m.network.inject(nil)
	m.awaitRight("shop")
}

func TestRequestThatIsNeverAnswered(t *testing.T) {
	m := newMall(t)
	operator := m.run()
	var hung atomic.Bool
	m.network.inject(when(func(r *http.Request) bool {
		return isWrite(r) && strings.HasSuffix(r.URL.Path, "/secrets") && !hung.Swap(true)
	}, afterActing(hang)))
	m.add("stuck", "")
	password := passwordOf(m.AwaitField("Secret/stuck", "metadata.name", "stuck"))
	m.add("other", "")
	m.awaitRight("other")
	expect(t, "the password", m.awaitRight("stuck"), password)
	expect(t, "the resource that was served first", operator.Await("Run succeeded").Text("name"), "other")
}

func TestKindThatIsBrieflyNotServed(t *testing.T) {
	m := newMall(t)
	operator := m.run()
	m.network.inject(when(func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/shops/") },
		func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) }))
	m.add("shop", "")
	operator.Await("Run not completed", "name", "shop")
	m.network.inject(nil)
	m.awaitRight("shop")
}

func TestStartOutlastsPassingErrors(t *testing.T) {
	m := newMall(t)
	var failed sync.Map
	m.network.inject(when(func(r *http.Request) bool {
		_, again := failed.LoadOrStore(r.URL.String(), true)
		return !again
	}, refuse(http.StatusInternalServerError, "InternalError")))
	operator := m.runWith("shop")
	expect(t, "warnings that passwords are not masked", strings.Count(operator.Output(), "not masked"), 0)
}

func TestSayingThatItRunsDoesNotRaceThePlaybook(t *testing.T) {
	m := newMall(t)
	m.Write("roles/shop/tasks/main.yml", `- k8s_status: {conditions: [{type: Stocked, status: "True", reason: Stocked}]}`)
	operator := m.run()
	var slowed atomic.Bool
	m.network.inject(when(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/status") && !slowed.Swap(true) },
		func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			time.Sleep(2 * time.Second)
			forward.ServeHTTP(w, r)
		}))
	m.add("shop", "")
	operator.Await("Run succeeded")
	expect(t, "writes of status: the task's, running and ended", countWrites(m.network.TakeWrites(), "/status"), 3)
	m.AwaitCondition("Shop/shop", "Stocked")
}

func countWrites(writes []operatortest.Request, suffix string) (count int) {
	for _, write := range writes {
		if strings.HasSuffix(write.Path, suffix) {
			count++
		}
	}
	return count
}
