package filters

import (
	"math"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/py"
	"github.com/playbook-operator/playbook-operator/runtime/plugin"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

var timeFilters = []plugin.Filter{
	{
		Name: "to_datetime", Doc: "Reads a date and time.", Signature: takes(optional("format", "%Y-%m-%d %H:%M:%S")),
		Apply: func(_ plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
			var r reader
			text, format := r.text(input, theInput), r.text(args.Values[0], "format")
			if r.err != nil {
				return nil, r.err
			}
			return py.Strptime(text, format)
		},
	},
	{
		Name: "strftime", Doc: "Prints the time, or `second` since the epoch, in the format that is the input.", Volatile: true,
		Signature: takes(optional("second", nil), optional("utc", false)), Apply: strftime,
	},
}

// Python's time.strftime, unlike datetime's, has no microseconds, and leaves %f as it is.
var keepMicrosecondCode = strings.NewReplacer("%%", "%%", "%f", "%%f")

// Seconds from the epoch that are sure to be a date.
const farthestSecond = 1 << 55

func strftime(scope plugin.Scope, input value.Value, args plugin.Arguments) (value.Value, error) {
	var r reader
	format, moment := r.text(input, "the format"), scope.Host().Now()
	if given := args.Values[0]; given != nil {
		seconds, ok := toFloat(given)
		if !ok || !isFinite(seconds) || math.Abs(seconds) > farthestSecond {
			return nil, failf("Invalid value for epoch value: second must be a number of seconds since the epoch")
		}
		moment = time.Unix(int64(math.Floor(seconds)), 0).In(moment.Location())
	}
	if value.Truth(args.Values[1]) {
		moment = moment.In(time.FixedZone("GMT", 0))
	}
	return py.Strftime(moment, true, keepMicrosecondCode.Replace(format)), r.err
}
