//go:build long

package faults_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/playbook-operator/playbook-operator/internal/operatortest"
)

// profiles are those of the operator that was given their flag.
type profiles struct {
	t       *testing.T
	address string
}

func newProfiles(t *testing.T) profiles { return profiles{t, operatortest.FreeAddress(t)} }

func (p profiles) flag() string { return "--pprof-bind-address=" + p.address }

func (p profiles) read(name string) string {
	p.t.Helper()
	response, err := http.Get("http://" + p.address + "/debug/pprof/" + name)
	must(p.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	must(p.t, err)
	return string(text)
}

// A census counts goroutines. Those of HTTP connections come and go with the pool of idle ones.
type census struct {
	connections, others int
	stacks              string
}

// mostIdleConnections is client-go's bound.
const mostIdleConnections = 25

func (p profiles) goroutines() census {
	p.t.Helper()
	c := census{stacks: p.read("goroutine?debug=1")}
	_, groups, _ := strings.Cut(strings.TrimSpace(c.stacks), "\n")
	for group := range strings.SplitSeq(groups, "\n\n") {
		count, err := strconv.Atoi(strings.Fields(group)[0])
		must(p.t, err)
		switch {
		case strings.Contains(group, "(*persistConn).readLoop"):
			c.connections += count
		case !strings.Contains(group, "(*persistConn).writeLoop") && !strings.Contains(group, "(*connReader).backgroundRead"):
			c.others += count
		}
	}
	return c
}

func (p profiles) expectNoMoreGoroutines(before census) {
	p.t.Helper()
	var now census
	defer func() {
		p.t.Logf("goroutines: %d before, %d after; connections: %d before, %d after", before.others, now.others, before.connections, now.connections)
		if p.t.Failed() {
			p.t.Log(now.stacks)
		}
	}()
	operatortest.Eventually(p.t, "there are no more goroutines than before", func() bool {
		now = p.goroutines()
		return now.others <= before.others && now.connections <= before.connections+2*mostIdleConnections
	})
}
