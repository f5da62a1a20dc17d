package py

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/playbook-operator/playbook-operator/internal/value/deep"
	"github.com/playbook-operator/playbook-operator/internal/value/taint"
	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// A timeMethod takes its arguments by name; those not given are absent.
type timeMethod struct {
	params []string
	call   func(t Time, args *value.Map) (value.Value, error)
}

func timeGetter(get func(t Time) value.Value) timeMethod {
	return timeMethod{call: func(t Time, _ *value.Map) (value.Value, error) { return get(t), nil }}
}

var timeMethods = map[string]timeMethod{
	"date":       timeGetter(func(t Time) value.Value { return newDate(t.t) }),
	"time":       timeGetter(func(t Time) value.Value { return NewTime(t.t, false).ISO("", "auto")[len(time.DateOnly):] }),
	"timestamp":  timeGetter(func(t Time) value.Value { return float64(t.Go().UnixMicro()) / 1e6 }),
	"weekday":    timeGetter(func(t Time) value.Value { return mondayFirst(t.t) }),
	"isoweekday": timeGetter(func(t Time) value.Value { return mondayFirst(t.t) + 1 }),
	"ctime":      timeGetter(func(t Time) value.Value { return t.t.Format(time.ANSIC) }),
	"toordinal":  timeGetter(func(t Time) value.Value { return int((newDate(t.t).t.Unix()-time.Time{}.Unix())/86400) + 1 }),
	"isocalendar": timeGetter(func(t Time) value.Value {
		year, week := t.t.ISOWeek()
		return value.NewTuple(year, week, mondayFirst(t.t)+1)
	}),
	"utcoffset": timeGetter(func(t Time) value.Value { return t.ifAware(Duration{int64(t.zone()) * 1e6}) }),
	"tzname":    timeGetter(func(t Time) value.Value { return t.ifAware(t.zone().String()) }),

	"isoformat": {[]string{"sep", "timespec"}, Time.isoformat},
	"replace":   {append(slices.Clone(timeFieldNames), "tzinfo"), Time.replace},
	"astimezone": {[]string{"tz"}, func(t Time, args *value.Map) (value.Value, error) {
		return NewTime(t.Go().In(zoneOrLocal(args)), true), nil
	}},
	"strftime": {[]string{"format"}, func(t Time, args *value.Map) (value.Value, error) {
		format, ok := value.AsString(args.Dig("format"))
		if !ok {
			return nil, errors.New("the format must be text")
		}
		return Strftime(t.t, t.aware, format), nil
	}},

	// Templates have no datetime class, so they call its constructors on now().
	"now": {[]string{"tz"}, func(t Time, args *value.Map) (value.Value, error) {
		return NewTime(t.now().In(zoneOrLocal(args)), args.Dig("tz") != nil), nil
	}},
	"utcnow": timeGetter(func(t Time) value.Value { return NewTime(t.now().UTC(), false) }),
	"strptime": {[]string{"text", "format"}, func(_ Time, args *value.Map) (value.Value, error) {
		return Strptime(args.String("text"), args.String("format"))
	}},
	"fromisoformat": {[]string{"text"}, func(_ Time, args *value.Map) (value.Value, error) {
		v, err := ParseTimestamp(args.String("text"))
		t, _ := v.(Time)
		t.dateOnly = false
		return t, err
	}},
	"fromtimestamp": {[]string{"timestamp", "tz"}, func(_ Time, args *value.Map) (value.Value, error) {
		return fromTimestamp(args.Dig("timestamp"), zoneOrLocal(args), args.Dig("tz") != nil)
	}},
	"utcfromtimestamp": {[]string{"timestamp"}, func(_ Time, args *value.Map) (value.Value, error) {
		return fromTimestamp(args.Dig("timestamp"), time.UTC, false)
	}},
}

// Attr implements HasAttrs.
func (t Time) Attr(name string) (value.Value, bool) {
	if i := slices.Index(timeFieldNames, name); i >= 0 {
		return t.fields()[i], i < 3 || !t.dateOnly
	}
	if name == "tzinfo" {
		return t.ifAware(t.zone()), !t.dateOnly
	}
	method, ok := timeMethods[name]
	if !ok {
		return nil, false
	}
	return method.bind(name, func(args *value.Map) (value.Value, error) { return method.call(t, args) }), true
}

func (m timeMethod) bind(name string, call func(args *value.Map) (value.Value, error)) *Func {
	return &Func{Name: name, Do: func(positional []value.Value, keywords *value.Map) (value.Value, error) {
		if len(positional) > len(m.params) {
			return nil, fmt.Errorf("%s: got %d arguments, want at most %d", name, len(positional), len(m.params))
		}
		args := keywords.Clone()
		for i, v := range positional {
			args.Set(m.params[i], v)
		}
		for key := range args.All() {
			if !slices.Contains(m.params, value.Str(key)) {
				return nil, fmt.Errorf("%s has no argument '%s'", name, value.Str(key))
			}
		}
		if err := deep.Defined(args); err != nil {
			return nil, err
		}
		result, err := call(args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return taint.Derive(result, args), nil
	}}
}

func (t Time) ifAware(v value.Value) value.Value {
	if !t.aware {
		return nil
	}
	return v
}

func mondayFirst(t time.Time) int { return (int(t.Weekday()) + 6) % 7 }

func zoneOrLocal(args *value.Map) *time.Location {
	if zone, ok := args.Dig("tz").(timeZone); ok {
		return zone.location()
	}
	return time.Local
}

func fromTimestamp(timestamp value.Value, zone *time.Location, aware bool) (value.Value, error) {
	seconds, ok := value.AsFloat(timestamp)
	if !ok {
		return nil, fmt.Errorf("got '%s', want a number", value.TypeName(timestamp))
	}
	t := NewTime(time.UnixMicro(int64(math.RoundToEven(seconds*1e6))).In(zone), aware)
	if t.t.Year() < 1 || t.t.Year() > 9999 {
		return nil, errDateRange
	}
	return t, nil
}

func (t Time) isoformat(args *value.Map) (value.Value, error) {
	args = Merge(value.MapOf("sep", "T", "timespec", "auto"), args, false)
	if isoLayouts[args.String("timespec")] == "" {
		return nil, errors.New("unknown timespec")
	}
	return t.ISO(args.String("sep"), args.String("timespec")), nil
}

func (t Time) replace(args *value.Map) (value.Value, error) {
	fields := t.fields()
	for i, name := range timeFieldNames {
		if v, given := args.Get(name); given {
			var ok bool
			if fields[i], ok = value.AsInt(v); !ok {
				return nil, fmt.Errorf("%s: got '%s', want an integer", name, value.TypeName(v))
			}
		}
	}
	zone, given := args.Get("tzinfo")
	if !given {
		zone = t.ifAware(t.zone())
	}
	var location *time.Location
	if zone, ok := zone.(timeZone); ok {
		location = zone.location()
	}
	replaced, err := fields.time(location)
	replaced.dateOnly = t.dateOnly
	return replaced, err
}
