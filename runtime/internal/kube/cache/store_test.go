package cache_test

import (
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/internal/kube/cache"
)

var a = cache.Key{Name: "a"}

func TestListFindsAnotherBodyUnderOneVersion(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"), widget("read", "2", "x"), widget("same", "3", "x"), widget("stranger", "4", "x"))
		s.expectEvents("a=x, read=x, same=x, stranger=x")
		news := s.subscribe("a")
		s.end(nil)
		s.expect("list")
		s.learn("read", "2", "default") // which must not use up the event
		s.page("10", "", widget("a", "1", "default"), widget("read", "2", "default"), widget("same", "3", "x"), widget("stranger", "4", "default"))
		s.expectEvents("a=default revised, read=default revised")
		s.expectSpec("a", "default")
		s.equal("a reader of that version is told", *news > 1, true)
	})
}

func TestPrunedObjectIsReportedByOneList(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"))
		s.store.NotePruned(a)
		for range 2 {
			s.end(nil)
			s.sync("10", widget("a", "1", "x"))
		}
		s.expectEvents("a=x, a=x revised")
	})
}

func TestListFollowsARestore(t *testing.T) {
	for name, version := range map[string]string{"behind": "20", "already past": "100"} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *script) {
				s.sync("90", widget("a", "80", "lost"), widget("same", "2", "x"), widget("written", "3", "x"), widget("unborn", "70", "x"))
				s.learn("written", "200", "lost")
				s.expectEvents("a=lost, same=x, written=x, unborn=x")
				news := s.subscribe("revived")
				s.end(nil)
				s.sync(version, widget("a", "1", "x"), widget("same", "2", "x"), widget("written", "3", "x"), widget("revived", "4", "x"))
				s.expectEvents("a=x revised, written=x revised, revived=x revised, unborn deleted")
				s.expectSpec("a", "x")
				s.expectSpec("written", "x")
				s.expectSpec("unborn", "")
				s.equal("a reader of version 90 is told", *news > 90, true)
			})
		})
	}
}

func TestVersionsAreUsedAgainAfterARestore(t *testing.T) {
	play(t, func(s *script) {
		s.sync("90", widget("a", "1", "x"), widget("b", "80", "lost"))
		news := s.subscribe("a")
		s.store.BeginWrite(a, "us").Changed(91)
		s.end(nil)
		s.expect("list")
		s.store.BeginWrite(cache.Key{Name: "b"}, "us").Stored(object("b", "21", "written"))
		s.page("20", "", widget("a", "1", "x"), widget("b", "2", "x"))
		s.expect("watch 20").open()
		s.expectEvents("a=x, b=lost, b=x revised")
		s.expectSpec("b", "") // rather than the state before our own write
		s.equal("a reader of version 90 is told to read again", *news > 90, true)
		s.send("MODIFIED", widget("a", "91", "theirs"))
		s.expectEvents("a=theirs")
	})
}

func TestListKeepsWhatRunsLearnedSinceItBegan(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"))
		s.end(nil)
		s.expect("list")
		s.learn("a", "11", "newer")
		s.learn("new", "12", "x")
		s.page("10", "", widget("a", "1", "x"))
		s.expectEvents("a=x")
		s.expectSpec("a", "newer")
		s.expectSpec("new", "x")
	})
}

func TestReadsNeverGoBackButEventsAllArrive(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"))
		s.learn("a", "12", "reborn")
		s.send("MODIFIED", widget("a", "10", "y"))
		s.send("DELETED", widget("a", "11", "y"))
		s.learn("a", "10", "y") // a slow reply
		s.expectSpec("a", "reborn")
		s.send("ADDED", widget("a", "12", "reborn"))
		s.send("DELETED", widget("a", "13", "reborn"))
		s.learn("a", "12", "reborn")
		s.expectSpec("a", "")
		s.expectEvents("a=x, a=y, a deleted, a=reborn, a deleted")
	})
}

func TestOnlyALaterReadEndsAnInvalidation(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "x"))
		early := s.store.Ticket()
		s.store.BeginWrite(a, "us").Changed(0)
		s.store.Learn(early, object("a", "1", "x"))
		s.expectSpec("a", "")
		s.learn("a", "10", "y")
		s.expectSpec("a", "y")
	})
}

func TestEventWaitsBrieflyForTheReplyThatClaimsIt(t *testing.T) {
	play(t, func(s *script) {
		s.sync("9", widget("a", "1", "w"))
		write := s.store.BeginWrite(a, "us")
		s.send("MODIFIED", widget("a", "10", "x"))
		s.expectEvents("a=w")
		write.Stored(object("a", "10", "x"))
		s.expectEvents("a=x by us")

		s.store.BeginWrite(a, "us") // whose reply never comes
		s.send("MODIFIED", widget("a", "11", "y"))
		time.Sleep(time.Minute)
		s.expectEvents("a=y")
	})
}
