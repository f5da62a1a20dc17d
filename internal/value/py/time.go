package py

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Time is Python's datetime, or its date.
type Time struct {
	t        time.Time // a naive time has its wall clock in UTC
	aware    bool
	dateOnly bool
	// read is when a run's clock gave this time, or zero.
	read time.Time
}

// Now returns a naive datetime from a run's clock. Its methods now and utcnow stay on that clock.
func Now(clock time.Time) Time {
	t := NewTime(clock, false)
	t.read = clock
	return t
}

func (t Time) now() time.Time {
	if t.read.IsZero() {
		return time.Now()
	}
	return t.read
}

// NewTime returns a datetime that shows t's wall clock. It keeps t's offset only when aware.
func NewTime(t time.Time, aware bool) Time {
	_, offset := t.Zone()
	t = t.Truncate(time.Microsecond)
	if aware {
		return Time{t: t.In(time.FixedZone("", offset)), aware: true}
	}
	return Time{t: t.Add(time.Duration(offset) * time.Second).UTC()}
}

// newDate returns the date of t.
func newDate(t time.Time) Time {
	return Time{t: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC), dateOnly: true}
}

// Go returns the instant, reading a naive time as local.
func (t Time) Go() time.Time {
	if t.aware {
		return t.t
	}
	return t.fields().in(time.Local)
}

// timeFields are the numbers that timeFieldNames names.
type timeFields [7]int

var timeFieldNames = []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}

func (t Time) fields() timeFields {
	return timeFields{t.t.Year(), int(t.t.Month()), t.t.Day(), t.t.Hour(), t.t.Minute(), t.t.Second(), t.t.Nanosecond() / 1000}
}

func (f timeFields) in(zone *time.Location) time.Time {
	return time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, zone)
}

var errDateRange = errors.New("the date or time is out of range")

// time checks the fields and returns their Time, which is naive for a nil zone.
func (f timeFields) time(zone *time.Location) (Time, error) {
	t := Time{t: f.in(time.UTC)}
	if t.fields() != f || f[0] < 1 || f[0] > 9999 {
		return Time{}, errDateRange
	}
	if zone != nil {
		t = NewTime(f.in(zone), true)
	}
	return t, nil
}

// microseconds reads the digits after a decimal point.
func microseconds(fraction string) int {
	n, _ := strconv.Atoi((fraction + "000000")[:6])
	return n
}

// TypeName implements Object.
func (t Time) TypeName() string {
	if t.dateOnly {
		return "date"
	}
	return "datetime"
}

// Repr implements Object.
func (t Time) Repr() string {
	fields, shown := t.fields(), len(timeFieldNames)
	for shown > 5 && fields[shown-1] == 0 {
		shown--
	}
	if t.dateOnly {
		shown = 3
	}
	var parts []string
	for _, n := range fields[:shown] {
		parts = append(parts, strconv.Itoa(n))
	}
	if t.aware {
		parts = append(parts, "tzinfo="+t.zone().Repr())
	}
	return "datetime." + t.TypeName() + "(" + strings.Join(parts, ", ") + ")"
}

func (t Time) String() string { return t.ISO(" ", "auto") }

var isoLayouts = map[string]string{
	"auto": "15:04:05", "hours": "15", "minutes": "15:04", "seconds": "15:04:05",
	"milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
}

// ISO is isoformat, with its sep and its timespec.
func (t Time) ISO(separator, precision string) string {
	text := t.t.Format(time.DateOnly)
	if t.dateOnly {
		return text
	}
	if precision == "auto" && t.t.Nanosecond() != 0 {
		precision = "microseconds"
	}
	text += separator + t.t.Format(isoLayouts[precision])
	if t.aware {
		text += t.t.Format("-07:00")
	}
	return text
}

func (t Time) sameSort(other value.Value) (Time, bool) {
	u, ok := other.(Time)
	return u, ok && t.aware == u.aware && t.dateOnly == u.dateOnly
}

// Compare implements Ordered.
func (t Time) Compare(other value.Value) (int, bool) {
	u, ok := t.sameSort(other)
	return t.t.Compare(u.t), ok
}

// Operate implements Operand.
func (t Time) Operate(op string, other value.Value, reversed bool) (value.Value, bool, error) {
	if _, isTime := other.(Time); isTime && op == "-" {
		u, ok := t.sameSort(other)
		if !ok {
			return nil, false, errors.New("cannot subtract a date, a time with a zone and a time without one from each other")
		}
		return Duration{t.t.UnixMicro() - u.t.UnixMicro()}, true, nil
	}
	d, ok := other.(Duration)
	if !ok || op != "+" && (op != "-" || reversed) {
		return nil, false, nil
	}
	if t.dateOnly {
		days, _, _ := d.parts()
		d.microseconds = int64(days) * microsecondsPerDay
	}
	if op == "-" {
		d.microseconds = -d.microseconds
	}
	if t.t = time.UnixMicro(t.t.UnixMicro() + d.microseconds).In(t.t.Location()); t.t.Year() < 1 || t.t.Year() > 9999 {
		return nil, false, errDateRange
	}
	return t, true, nil
}

// timeZone is Python's timezone: an offset in seconds.
type timeZone int

func (t Time) zone() timeZone {
	_, offset := t.t.Zone()
	return timeZone(offset)
}

func (timeZone) TypeName() string { return "timezone" }

func (z timeZone) Repr() string {
	if z == 0 {
		return "datetime.timezone.utc"
	}
	return "datetime.timezone(" + Duration{int64(z) * 1e6}.Repr() + ")"
}

func (z timeZone) String() string {
	if z == 0 {
		return "UTC"
	}
	return fmt.Sprint("UTC", time.Time{}.In(z.location()).Format("-07:00"))
}

func (z timeZone) location() *time.Location { return time.FixedZone("", int(z)) }
