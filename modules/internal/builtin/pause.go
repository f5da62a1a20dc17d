package builtin

import (
	"context"
	"math"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/hosting"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var pauseModule = &plugin.Module{
	Name: "ansible.builtin.pause",
	Doc:  "Waits for a time. A prompt is never waited for, as under Ansible without a terminal.",
	Args: []plugin.Arg{
		{Name: "minutes", Type: plugin.Float},
		{Name: "seconds", Type: plugin.Float},
		{Name: "prompt", Type: plugin.String},
		{Name: "echo", Type: plugin.Bool, Default: true},
	},
	Rules:          plugin.Rules{Exclusive: [][]string{{"minutes", "seconds"}}},
	CheckMode:      true,
	Waits:          true,
	ControllerOnly: true,
	Once:           true,
	Run:            pause,
}

func pause(ctx context.Context, call *plugin.Call) (*value.Map, error) {
	host := hosting.Of(call)
	unit, length := "minutes", time.Minute
	if call.Args.Dig("seconds") != nil {
		unit, length = "seconds", time.Second
	}
	start := host.Now()
	if count, timed := value.AsFloat(call.Args.Dig(unit)); !timed {
		host.Log().Warn("not waiting for an answer to a prompt", "task", call.Task)
	} else if err := host.Sleep(ctx, seconds(max(1, math.Trunc(count)*length.Seconds()))); err != nil {
		return nil, err
	}
	stop := host.Now()
	paused := stop.Sub(start)
	return value.MapOf(
		"changed", false, "rc", 0, "stderr", "",
		"stdout", "Paused for "+value.Str(math.Round(100*paused.Seconds()/length.Seconds())/100)+" "+unit,
		"start", timestamp(start), "stop", timestamp(stop), "delta", int(paused.Seconds()),
		"echo", call.Args.Bool("echo"), "user_input", "",
	), nil
}

// seconds converts a count of seconds, capped so that it cannot overflow.
func seconds[N int | float64](count N) time.Duration {
	return time.Duration(min(float64(count), math.MaxInt32) * float64(time.Second))
}
