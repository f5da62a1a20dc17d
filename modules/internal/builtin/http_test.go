package builtin_test

import (
	"compress/gzip"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/playbook-operator/playbook-operator/modules"
	"github.com/playbook-operator/playbook-operator/runtime/project"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var realAnsible = flag.Bool("ansible", false, "check TestHTTP's expectations with ansible-playbook")

func TestHTTP(t *testing.T) {
	plain, secure, closed := httptest.NewServer(site()), httptest.NewUnstartedServer(site()), httptest.NewServer(nil)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0) // One client is meant to refuse its certificate.
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	closed.Close()
	vars := fmt.Sprintf("base=%s secure=%s closed=%s", plain.URL, secure.URL, closed.Listener.Addr())
	const playbook = "testdata/http/play.yml"

	if *realAnsible {
		if output, err := exec.CommandContext(t.Context(), "ansible-playbook", "-e", vars, playbook).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	p, err := project.Load(".", project.Options{Registry: modules.Registry()})
	if err != nil {
		t.Fatal(err)
	}
	var output strings.Builder
	if _, err := p.Play(t.Context(), playbook, project.PlayOptions{ExtraVars: []string{vars}, Output: &output}); err != nil {
		t.Fatalf("%v\n%s", err, &output)
	}
}

func site() http.Handler {
	const lines = "one\r\ntwo\n"
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", echo)
	mux.Handle("/moved", http.RedirectHandler("/echo", http.StatusFound))
	mux.HandleFunc("/basic", guarded(`Basic realm="test"`, func(r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		return user == "ann" && password == "open-sesame"
	}))
	mux.HandleFunc("/digest", guarded(`Digest realm="test", nonce="n1", qop="auth"`, hasDigest))
	mux.HandleFunc("/form", func(w http.ResponseWriter, r *http.Request) {
		if file, header, err := r.FormFile("upload"); err == nil {
			content, _ := io.ReadAll(file)
			_, _ = fmt.Fprintf(w, "%s %s %s", r.FormValue("plain"), header.Filename, content)
		}
	})
	mux.HandleFunc("/zipped", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		zipper := gzip.NewWriter(w)
		_, _ = io.WriteString(zipper, "caf\xe9")
		_ = zipper.Close()
	})
	mux.HandleFunc("/lines.txt", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "lines.txt", time.Unix(1e9, 0), strings.NewReader(lines))
	})
	mux.HandleFunc("/sums", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "00  other.txt\n%x *lines.txt\n", sha256.Sum256([]byte(lines)))
	})
	mux.HandleFunc("/echo/", echo)
	mux.Handle("/gone", http.RedirectHandler("/echo", http.StatusMovedPermanently))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/header/", func(w http.ResponseWriter, r *http.Request) { maps.Copy(w.Header(), r.URL.Query()) })
	mux.Handle("/tree.tar.gz", http.FileServer(http.Dir(filepath.Join(casesFolder, "engine/module_unarchive/files"))))
	return mux
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/vnd.echo+json")
	w.Header()["X-Twice"] = []string{"a", "b"}
	http.SetCookie(w, &http.Cookie{Name: "session", Value: "s1"})
	_ = json.NewEncoder(w).Encode(map[string]string{
		"method": r.Method, "type": r.Header.Get("Content-Type"), "body": string(body), "agent": r.UserAgent(),
		"uri": r.RequestURI, "referer": r.Referer(),
	})
}

func guarded(challenge string, admits func(*http.Request) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if admits(r) {
			echo(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", challenge)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

// hasDigest checks ann's answer as RFC 2617 says.
func hasDigest(r *http.Request) bool {
	fields := map[string]string{}
	for _, match := range regexp.MustCompile(`(\w+)="?([^",]*)`).FindAllStringSubmatch(r.Header.Get("Authorization"), -1) {
		fields[match[1]] = match[2]
	}
	sum := func(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }
	return fields["response"] == sum(sum("ann:test:open-sesame")+":n1:"+fields["nc"]+":"+fields["cnonce"]+":auth:"+sum("GET:/digest"))
}

func TestRedirectDoesNotCarryTheLoginToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "got:"+r.Header.Get("Authorization"))
	}))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	run := newRun(t)
	result, err := run.call("uri", "url", first.URL, "user", "ann", "password", "open-sesame", "force_basic_auth", true, "return_content", true)
	if err != nil || result.String("content") != "got:" {
		t.Errorf("got %s, %v", value.Repr(result), err)
	}
	if shown := run.host.Secrets.Mask("open-sesame YW5uOm9wZW4tc2VzYW1l"); shown != "******** ********" {
		t.Errorf("the login shows as %s", shown)
	}
}

func TestHeadersCannotPoseAsResults(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for _, name := range []string{"Failed", "Changed", "Skipped", "Ansible-Facts"} {
			w.Header().Set(name, "yes")
		}
	}))
	defer server.Close()
	result, err := newRun(t).call("uri", "url", server.URL)
	if err != nil || strings.Contains(value.Repr(result), "yes") {
		t.Errorf("got %s, %v", value.Repr(result), err)
	}
}
