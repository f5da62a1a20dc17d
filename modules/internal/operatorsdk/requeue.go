package operatorsdk

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

func requeueModule() *plugin.Module {
	return &plugin.Module{
		Name: "operator_sdk.util.requeue_after",
		Doc:  "Ends the run, and starts another after the given time.",
		Args: []plugin.Arg{{Name: "time", Type: plugin.String, Required: true}},
		Run:  requeueAfter,
	}
}

func requeueAfter(_ context.Context, call *plugin.Call) (*value.Map, error) {
	period := call.Args.String("time")
	invalid := fmt.Errorf("invalid time input %q: want hours, minutes and seconds, such as 30s or 1h30m", period)
	if strings.Trim(period, "hms0123456789") != "" {
		return nil, invalid
	}
	result := value.MapOf("period", period)
	if call.Host().ResourceRef() == nil {
		// Outside an operator nothing would start another run, so this one goes on.
		return result, nil
	}
	after, err := time.ParseDuration(period)
	if err != nil {
		return nil, invalid
	}
	return result, &plugin.Requeue{After: after}
}
