package runlog

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/playbook-operator/playbook-operator/runtime/internal/display"
	"github.com/playbook-operator/playbook-operator/runtime/internal/engine"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// output keeps a transcript in one piece. It is held to write one, and shared by those that write a line of the log.
var output sync.RWMutex

// longestBlock bounds what a run holds back. A longer transcript comes in several blocks.
const longestBlock = 1 << 20

// A transcript is a run as ansible-playbook prints it. It is held back and written
// whole, under ansible-operator's heading. The engine has masked all that is in it.
type transcript struct {
	to       io.Writer
	resource plugin.Ref
	printer  display.Printer
	text     bytes.Buffer
}

func newTranscript(to io.Writer, resource plugin.Ref, verbosity int) *transcript {
	t := &transcript{to: to, resource: resource}
	t.printer = display.Printer{Output: &t.text, Verbosity: verbosity}
	return t
}

func (t *transcript) observe(event engine.Event) {
	event.Name = oneLine(strings.TrimSpace(event.Name))
	if label, isText := value.AsString(event.Label); isText {
		event.Label = oneLine(label)
	}
	if t.printer.Observe(event); t.text.Len() >= longestBlock {
		t.flush()
	}
}

// oneLine escapes control characters, so that a resource's text cannot pass for a line of the log.
func oneLine(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	return strconv.Quote(text)
}

func (t *transcript) end(hosts []engine.HostRecap) {
	if hosts != nil {
		t.printer.Recap(hosts)
	}
	t.flush()
}

func (t *transcript) flush() {
	if t.text.Len() == 0 {
		return
	}
	kind := t.resource.Kind
	title := fmt.Sprintf("Ansible Debug Result (%s/%s, Kind=%s, %s/%s)", kind.Group, kind.Version, kind.Kind, t.resource.Name, t.resource.Namespace)
	output.Lock()
	defer output.Unlock()
	_, _ = fmt.Fprintf(t.to, "\n----- %70s -----\n%s\n----------\n", title, t.text.Bytes()) // as with the log, a run goes on without it
	t.text.Reset()
}
