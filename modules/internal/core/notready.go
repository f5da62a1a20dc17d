package core

import (
	"context"
	"errors"
	"regexp"

	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var notReady = &plugin.Module{
	Name: "playbook_operator.core.not_ready",
	Doc:  "Ends the run as waiting, without a failure, and says in the status what for.",
	Args: []plugin.Arg{
		{Name: "reason", Type: plugin.String, Default: "NotReady"},
		{Name: "msg", Type: plugin.String, Default: "The playbook is waiting"},
	},
	CheckMode: true,
	Run: func(_ context.Context, call *plugin.Call) (*value.Map, error) {
		shown := func(name string) string { return value.Str(call.Host().Hide(call.Args.Dig(name))) }
		if reason := shown("reason"); len(reason) > 1024 || !conditionReason.MatchString(reason) {
			return nil, errors.New("reason must be one word, such as WaitingForBackup; say the rest in msg")
		}
		return value.MapOf("msg", call.Args.Dig("msg")), &plugin.Requeue{Reason: shown("reason"), Message: shown("msg")}
	},
}

// conditionReason is what Kubernetes allows as the reason of a condition.
var conditionReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
