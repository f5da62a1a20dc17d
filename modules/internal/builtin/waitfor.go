package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/internal/limit"
	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/modules/internal/files"
	"github.com/playbook-operator/playbook-operator/modules/internal/pyre"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var waitForModule = &plugin.Module{
	Name: "ansible.builtin.wait_for",
	Doc:  "Waits for a port, a file, some text in either, or just for a time.",
	Args: []plugin.Arg{
		{Name: "host", Type: plugin.String, Default: "127.0.0.1"},
		{Name: "port", Type: plugin.Int},
		{Name: "path", Type: plugin.Path, Is: plugin.Output},
		{Name: "search_regex", Type: plugin.String},
		{Name: "state", Type: plugin.String, Default: "started", Choices: []value.Value{"absent", "drained", "present", "started", "stopped"}},
		{Name: "timeout", Type: plugin.Int, Default: 300},
		{Name: "connect_timeout", Type: plugin.Int, Default: 5},
		{Name: "delay", Type: plugin.Int, Default: 0},
		{Name: "sleep", Type: plugin.Int, Default: 1},
		{Name: "msg", Type: plugin.String},
		{Name: "exclude_hosts", Type: plugin.List, Elements: plugin.String},
		{
			Name: "active_connection_states", Type: plugin.List, Elements: plugin.String,
			Default: deep.Freeze(value.NewList("ESTABLISHED", "FIN_WAIT1", "FIN_WAIT2", "SYN_RECV", "SYN_SENT", "TIME_WAIT")),
		},
	},
	Waits: true,
	Run:   waitFor,
}

// A waiter polls for what wait_for awaits.
type waiter struct {
	call    *plugin.Call
	pattern *pyre.Regexp
	match   *pyre.Match
}

func waitFor(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	args, host := call.Args, hosting.Of(call)
	w := &waiter{call: call}
	ready, awaited, err := w.condition()
	if err != nil {
		return value.MapOf("elapsed", 0), err
	}
	start := host.Now()
	if err := host.Sleep(ctx, seconds(args.Int("delay"))); err != nil {
		return nil, err
	}
	if ready == nil {
		err = host.Sleep(ctx, seconds(args.Int("timeout")))
	} else {
		err = w.poll(ctx, ready, errors.New(cmp.Or(args.String("msg"), "Timeout when waiting for "+awaited)))
	}
	elapsed := int(host.Now().Sub(start).Seconds())
	if err != nil {
		return value.MapOf("elapsed", elapsed), err
	}
	groups, named := w.groups()
	result := value.MapOf(
		"state", args.Dig("state"), "port", args.Dig("port"), "search_regex", args.Dig("search_regex"),
		"match_groups", groups, "match_groupdict", named, "path", args.Dig("path"), "elapsed", elapsed,
	)
	if args.Bool("path") {
		files.Describe(result, files.Source(call, args.String("path")))
	}
	return result, nil
}

// A probe reports whether the wait is over.
type probe func(ctx context.Context) (bool, error)

// condition returns the task's probe, and words for what it awaits. The probe
// is nil for a task that only sleeps.
func (w *waiter) condition() (ready probe, awaited string, err error) {
	args := w.call.Args
	state, path, address := args.String("state"), args.String("path"), args.String("host")+":"+value.Str(args.Dig("port"))
	leaving := state == "absent" || state == "stopped"
	if args.Bool("search_regex") && !leaving {
		if w.pattern, err = pyre.Compile(args.String("search_regex"), pyre.Multiline); err != nil {
			return nil, "", err
		}
		awaited = "search string " + args.String("search_regex") + " in "
	}
	switch {
	case path != "" && args.Bool("port"):
		return nil, "", errors.New("port and path parameter can not both be passed to wait_for")
	case path != "" && (state == "stopped" || state == "drained"), state == "drained" && !args.Bool("port"):
		return nil, "", fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", state)
	case args.Bool("exclude_hosts") && state != "drained":
		return nil, "", errors.New("exclude_hosts should only be with state=drained")
	case path != "" && leaving:
		return not(w.fileReady), path + " to be absent.", nil
	case path != "":
		return w.fileReady, cmp.Or(awaited, "file ") + path, nil
	case !args.Bool("port"):
		return nil, "", nil
	}
	err = w.call.Host().Permit(plugin.UseNetwork, address)
	switch {
	case state == "drained":
		return w.drained, address + " to drain", err
	case leaving:
		return not(w.portReady), address + " to stop.", err
	}
	return w.portReady, awaited + address, err
}

func not(ready probe) probe {
	return func(ctx context.Context) (bool, error) {
		ok, err := ready(ctx)
		return !ok && ctx.Err() == nil, err
	}
}

// poll asks until ready says yes. The timeout counts from before the delay.
func (w *waiter) poll(ctx context.Context, ready probe, timedOut error) error {
	args, host := w.call.Args, hosting.Of(w.call)
	ctx, cancel := context.WithTimeoutCause(ctx, seconds(args.Int("timeout")-args.Int("delay")), timedOut)
	defer cancel()
	for ctx.Err() == nil {
		if ok, err := ready(ctx); err != nil || ok {
			return err
		} else if host.NoWait {
			return host.Permit(hosting.KeepWaiting, cmp.Or(args.String("path"), "port "+value.Str(args.Dig("port"))))
		}
		// With sleep: 0, a short rest still keeps this from using a whole core.
		if err := host.Sleep(ctx, max(seconds(args.Int("sleep")), 10*time.Millisecond)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (w *waiter) fileReady(context.Context) (bool, error) {
	path := files.Source(w.call, w.call.Args.String("path"))
	if exists := files.Exists(path); !exists || w.pattern == nil {
		return exists, nil
	}
	text, err := files.At(path).Read()
	if _, passing := errors.AsType[*fs.PathError](err); passing {
		return false, nil
	} else if err != nil {
		return false, err
	}
	w.match, err = w.pattern.Search(text)
	return w.match != nil, err
}

func (w *waiter) portReady(ctx context.Context) (bool, error) {
	args := w.call.Args
	defer w.call.Host().Idle()()
	dialer := net.Dialer{Timeout: seconds(args.Int("connect_timeout"))}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(args.String("host"), strconv.Itoa(args.Int("port"))))
	if err != nil {
		return false, nil //nolint:nilerr // A closed port is an answer.
	}
	defer func() { _ = conn.Close() }()
	if w.pattern == nil {
		return true, nil
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	var heard strings.Builder
	for chunk := make([]byte, 32<<10); err == nil; {
		var n int
		n, err = conn.Read(chunk)
		heard.Write(chunk[:n])
		match, searchErr := w.pattern.Search(heard.String())
		if searchErr = cmp.Or(searchErr, limit.RenderedBytes.Check(heard.Len())); match != nil || searchErr != nil {
			return match != nil, searchErr
		}
	}
	return false, nil
}

// groups returns what search_regex captured in a file.
func (w *waiter) groups() (numbered *value.List, named *value.Map) {
	numbered, named = value.NewList(), value.NewMap(0)
	if w.match == nil {
		return numbered, named
	}
	for i := range w.pattern.Groups() {
		var captured value.Value
		if text, ok := w.match.Group(i + 1); ok {
			captured = text
		}
		numbered.Append(captured)
		if name := w.pattern.GroupName(i + 1); name != "" {
			named.Set(name, captured)
		}
	}
	return numbered, named
}
