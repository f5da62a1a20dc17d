package cache_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
)

func TestRefusedPageIsAskedForAgainWhenTheServerSays(t *testing.T) {
	play(t, func(s *script) {
		for _, request := range []string{"list", "page b"} {
			s.expect(request).refuse(http.StatusTooManyRequests, "20")
			refused := time.Now()
			s.expect(request).page("9", "b", widget("a", "1", "x"))
			s.equal("the pause was as asked", time.Since(refused) >= 20*time.Second, true)
		}
		s.expect("page b").hangUp()
		s.expectSpec("a", "x")
		s.equal("synced before the last page", s.store.Synced(), false)
		s.expect("page b").page("9", "", widget("b", "2", "y"))
		s.expect("watch 9")
		s.expectEvents("a=x, b=y")
	})
}

func TestPageThatAlwaysFailsIsGivenUp(t *testing.T) {
	play(t, func(s *script) {
		s.expect("list").page("9", "b", widget("a", "1", "x"))
		for range 10 {
			s.expect("page b").refuse(http.StatusInternalServerError, "")
		}
		s.expectSpec("a", "")
		s.expect("list")
	})
}

func TestExpiredPagesGiveWayToAWholeList(t *testing.T) {
	play(t, func(s *script) {
		s.expect("list").page("9", "c", widget("a", "1", "x"), widget("b", "2", "x"))
		s.expect("page c").refuse(http.StatusGone, "")
		s.expect("whole list").page("12", "", widget("b", "2", "x"), widget("c", "3", "x"))
		s.expect("watch 12")
		s.expectEvents("a=x, b=x, c=x, a deleted")
	})
}

func TestWatchIsRenewedFromItsBookmark(t *testing.T) {
	play(t, func(s *script) {
		lifetime := s.sync("9")
		s.send("BOOKMARK", widget("", "15", ""))
		time.Sleep(lifetime)
		s.end(nil)
		s.expect("watch 15").open()
		time.Sleep(time.Second)
		s.equal("live", s.store.Live(), true)
		s.equal("resyncs", s.store.Resyncs(), uint64(0))
	})
}

func TestCutWatchResumesWithoutAList(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"))
		s.end(io.ErrUnexpectedEOF)
		s.expect("watch 9").refuse(http.StatusTooManyRequests, "1")
		s.expect("watch 9").open()
		s.expectSpec("a", "")
		s.expect("probe").page("9", "more")
		time.Sleep(time.Second)
		s.expectSpec("a", "x")
	})
}

func TestOtherEndsOfAWatchLeadToAList(t *testing.T) {
	for name, end := range map[string]func(*script){
		"closed at once": func(s *script) { s.end(nil) },
		"closed early":   func(s *script) { time.Sleep(time.Minute); s.end(nil) },
		"expired":        func(s *script) { s.send("ERROR", `{"code":410}`) },
		"too large":      func(s *script) { s.send("ERROR", `{"code":504,"message":"Too large resource version"}`) },
		"server down":    func(s *script) { s.end(io.ErrUnexpectedEOF); s.expect("watch 9").hangUp() },
		"server behind": func(s *script) {
			s.end(io.ErrUnexpectedEOF)
			s.expect("watch 9").open()
			s.expect("probe").page("8", "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *script) {
				s.sync("9")
				end(s)
				s.equal("live", s.store.Live(), false)
				s.expect("list").refuse(http.StatusTooManyRequests, "1")
				s.sync("10")
				s.equal("resyncs", s.store.Resyncs(), uint64(1))
			})
		})
	}
}

func TestKindWithoutListVersionsGivesEventsButNoAnswers(t *testing.T) {
	play(t, func(s *script) {
		lifetime := s.sync("", widget("a", "5", "x"), widget("b", "3", "x"))
		s.equal("synced", s.store.Synced(), true)
		s.expectEvents("a=x, b=x")
		news := s.subscribe("a")
		s.send("ADDED", widget("a", "5", "x"))
		s.send("MODIFIED", widget("b", "4", "y"))
		s.send("DELETED", widget("a", "", "")) // as OpenShift deletes a Project
		s.expectEvents("b=y, a deleted")
		s.equal("a reader of version 5 is told", *news > 5, true)
		s.expectSpec("b", "")
		s.equal("sure of an absence", s.store.Lacks(cache.Key{Name: "a"}), false)

		time.Sleep(lifetime)
		s.end(nil)
		s.sync("")
		s.expectEvents("b deleted")
	})
}

func TestVersionsThatAreNotNumbers(t *testing.T) {
	play(t, func(s *script) {
		s.expect("list").page("zz", "", widget("a", "k", "x"))
		s.expect("watch 0").open()
		s.send("ADDED", widget("a", "k", "x"))
		s.send("MODIFIED", widget("a", "c", "y"))
		s.send("DELETED", widget("a", "d", "y"))
		s.expectEvents("a=x, a=y, a deleted")
	})
}
