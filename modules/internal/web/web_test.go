package web

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

type scope struct {
	plugin.Scope
	host hosting.Host
}

func (s *scope) Host() plugin.Host { return &s.host }

func TestEndlessBodyNamesTheLimit(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	}))
	defer server.Close()
	response, err := Client{Scope: &scope{}}.Get(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Close()
	_, err = io.Copy(io.Discard, response.Body)
	if passed, ok := errors.AsType[*limit.Error](err); !ok || passed.Limit != limit.HTTPBody {
		t.Errorf("got %v", err)
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	_, err := Client{Scope: &scope{}, Args: value.MapOf("timeout", 0.05)}.Get(t.Context(), server.URL)
	if err == nil || !strings.HasSuffix(err.Error(), "timed out") {
		t.Errorf("got %v", err)
	}
}

func TestNetrc(t *testing.T) {
	const netrc = "machine one login ann password machine\nmachine two\n  login bob password b\ndefault login guest password g\n"
	for host, want := range map[string]string{"one": "ann machine", "two": "bob b", "three": "guest g"} {
		if user, password := netrcLogin(netrc, host); user+" "+password != want {
			t.Errorf("%s: got %s %s, want %s", host, user, password, want)
		}
	}
}
