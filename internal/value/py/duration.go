package py

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Duration is Python's timedelta.
type Duration struct{ microseconds int64 }

const microsecondsPerDay = 86400 * 1_000_000

// parts splits d as Python does: only days can be negative.
func (d Duration) parts() (days, seconds, micros int) {
	rest := (d.microseconds%microsecondsPerDay + microsecondsPerDay) % microsecondsPerDay
	return int((d.microseconds - rest) / microsecondsPerDay), int(rest / 1e6), int(rest % 1e6)
}

func (d Duration) attributes() *value.Map {
	days, seconds, micros := d.parts()
	return value.MapOf("days", days, "seconds", seconds, "microseconds", micros)
}

// TypeName implements Object.
func (Duration) TypeName() string { return "timedelta" }

// Repr implements Object.
func (d Duration) Repr() string {
	var parts []string
	for name, n := range d.attributes().All() {
		if value.Truth(n) {
			parts = append(parts, fmt.Sprintf("%s=%d", name, n))
		}
	}
	return "datetime.timedelta(" + cmp.Or(strings.Join(parts, ", "), "0") + ")"
}

func (d Duration) String() string {
	days, seconds, micros := d.parts()
	text := fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if micros != 0 {
		text += fmt.Sprintf(".%06d", micros)
	}
	switch days {
	case 0:
		return text
	case 1, -1:
		return fmt.Sprintf("%d day, %s", days, text)
	}
	return fmt.Sprintf("%d days, %s", days, text)
}

// Truth is false for no time at all.
func (d Duration) Truth() bool { return d.microseconds != 0 }

// Attr implements HasAttrs.
func (d Duration) Attr(name string) (value.Value, bool) {
	if name == "total_seconds" {
		return timeMethod{}.bind(name, func(*value.Map) (value.Value, error) { return float64(d.microseconds) / 1e6, nil }), true
	}
	return d.attributes().Get(name)
}

// Compare implements Ordered.
func (d Duration) Compare(other value.Value) (int, bool) {
	e, ok := other.(Duration)
	return cmp.Compare(d.microseconds, e.microseconds), ok
}

// Operate implements Operand.
func (d Duration) Operate(op string, other value.Value, reversed bool) (value.Value, bool, error) {
	e, isDuration := other.(Duration)
	_, isNumber := value.AsFloat(other)
	divides := op == "/" || op == "//"
	switch {
	case isDuration && op != "*" && op != "**":
		other = int(e.microseconds)
	case isNumber && (op == "*" || divides && !reversed):
	default:
		return nil, false, nil
	}
	result, err := Operate(op, int(d.microseconds), other)
	if err != nil || isDuration && divides {
		return result, true, err
	}
	if n, ok := result.(int); ok {
		return Duration{int64(n)}, true, nil
	}
	if f, _ := value.AsFloat(result); math.Abs(f) < math.MaxInt64 {
		return Duration{int64(math.RoundToEven(f))}, true, nil
	}
	return nil, false, errDateRange
}
