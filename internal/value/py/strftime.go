package py

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var (
	timeDirective = regexp.MustCompile(`(?s)%([-_0^]?)(.)`)
	// Directives that stand for others, and those that Go has a layout for.
	timeShorthands = map[byte]string{
		'c': "%a %b %e %H:%M:%S %Y", 'D': "%m/%d/%y", 'x': "%m/%d/%y", 'F': "%Y-%m-%d", 'T': "%H:%M:%S", 'X': "%H:%M:%S",
		'R': "%H:%M", 'r': "%I:%M:%S %p",
	}
	timeLayouts = map[byte]string{'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'p': "PM", 'P': "pm", 'n': "\n", 't': "\t", '%': "%"}
)

// Strftime is Python's strftime on Linux, in the C locale. Unless aware, %z and %Z are empty.
func Strftime(t time.Time, aware bool, format string) string {
	return timeDirective.ReplaceAllStringFunc(format, func(directive string) string {
		flag, letter := directive[1:len(directive)-1], directive[len(directive)-1]
		if n, width, ok := timeNumber(t, aware, letter); ok {
			if flag == "" && strings.IndexByte("ekl", letter) >= 0 || flag == "_" {
				return fmt.Sprintf("%*d", width, n)
			} else if flag == "-" {
				width = 0
			}
			return fmt.Sprintf("%0*d", width, n)
		}
		text, ok := timeText(t, aware, letter)
		if !ok {
			return directive
		} else if flag == "^" {
			return strings.ToUpper(text)
		}
		return text
	})
}

func timeText(t time.Time, aware bool, letter byte) (string, bool) {
	name, offset := t.Zone()
	switch {
	case timeShorthands[letter] != "":
		return Strftime(t, aware, timeShorthands[letter]), true
	case timeLayouts[letter] != "":
		return t.Format(timeLayouts[letter]), true
	case letter == 'z' && aware:
		return t.Format("-0700"), true
	case letter == 'Z' && aware:
		return cmp.Or(name, timeZone(offset).String()), true
	}
	return "", letter == 'z' || letter == 'Z'
}

func timeNumber(t time.Time, aware bool, letter byte) (n, width int, ok bool) {
	isoYear, isoWeek := t.ISOWeek()
	hour12 := (t.Hour()+11)%12 + 1
	for _, number := range [...]struct {
		letter   byte
		n, width int
	}{
		{'Y', t.Year(), 1}, {'y', t.Year() % 100, 2}, {'C', t.Year() / 100, 2}, {'G', isoYear, 1}, {'g', isoYear % 100, 2},
		{'m', int(t.Month()), 2}, {'d', t.Day(), 2}, {'e', t.Day(), 2}, {'j', t.YearDay(), 3},
		{'H', t.Hour(), 2}, {'k', t.Hour(), 2}, {'I', hour12, 2}, {'l', hour12, 2},
		{'M', t.Minute(), 2}, {'S', t.Second(), 2}, {'f', t.Nanosecond() / 1000, 6}, {'s', int(NewTime(t, aware).Go().Unix()), 1},
		{'w', int(t.Weekday()), 1}, {'u', mondayFirst(t) + 1, 1}, {'V', isoWeek, 2},
		{'U', (t.YearDay() + 6 - int(t.Weekday())) / 7, 2}, {'W', (t.YearDay() + 6 - mondayFirst(t)) / 7, 2},
	} {
		if number.letter == letter {
			return number.n, number.width, true
		}
	}
	return 0, 0, false
}

const (
	monthNames = "january|february|march|april|may|june|july|august|september|october|november|december"
	shortNames = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
)

var strptimePatterns = map[byte]string{
	'Y': `\d{4}`, 'y': `\d\d`, 'm': `1[0-2]|0?[1-9]`, 'd': `3[01]|[12]\d|[0 ]?[1-9]`, 'j': `\d{1,3}`,
	'H': `2[0-3]|[01]?\d`, 'I': `1[0-2]|0?[1-9]`, 'M': `[0-5]?\d`, 'S': `[0-5]?\d`, 'f': `\d{1,6}`, 'p': `am|pm`,
	'B': monthNames, 'b': shortNames, 'A': `(?:mon|tues|wednes|thurs|fri|satur|sun)day`, 'a': `mon|tue|wed|thu|fri|sat|sun`,
	'w': `[0-6]`, 'u': `[1-7]`, 'z': `[+-]\d\d:?[0-5]\d|(?-i:Z)`, 'Z': `utc|gmt`, '%': `%`,
}

// A timeReader matches one format. letters has the directive of each group.
type timeReader struct {
	format  string
	pattern *regexp.Regexp
	letters []byte
}

// lastTimeReader saves compiling, since a role seldom has more than one format.
var lastTimeReader atomic.Pointer[timeReader]

func timeReaderOf(format string) (*timeReader, error) {
	if last := lastTimeReader.Load(); last != nil && last.format == format {
		return last, nil
	}
	expanded := strings.NewReplacer("%%", "%%", "%c", "%a %b %d %X %Y", "%x", timeShorthands['x']).Replace(format)
	expanded = strings.NewReplacer("%%", "%%", "%X", timeShorthands['X']).Replace(expanded)
	var letters []byte
	var err error
	source := timeDirective.ReplaceAllStringFunc(strings.Join(strings.Fields(regexp.QuoteMeta("\x00"+expanded+"\x00")), `\s+`), func(directive string) string {
		if len(directive) != 2 || strptimePatterns[directive[1]] == "" {
			err = fmt.Errorf("the time format cannot have %s", directive)
		}
		letters = append(letters, directive[1])
		return "(" + strptimePatterns[directive[1]] + ")"
	})
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile("(?i)^" + source + "$")
	if err != nil {
		return nil, errors.New("invalid time format")
	}
	reader := &timeReader{format, pattern, letters}
	lastTimeReader.Store(reader)
	return reader, nil
}

// Strptime is Python's datetime.strptime, in the C locale.
func Strptime(text, format string) (Time, error) {
	reader, err := timeReaderOf(format)
	if err != nil {
		return Time{}, err
	}
	match := reader.pattern.FindStringSubmatch("\x00" + text + "\x00")
	if match == nil {
		return Time{}, fmt.Errorf("the text does not match the time format '%s'", format)
	}
	found := map[byte]string{}
	for i, letter := range reader.letters {
		found[letter] = strings.ToLower(strings.TrimSpace(match[i+1]))
	}
	return timeOfDirectives(found)
}

func timeOfDirectives(found map[byte]string) (Time, error) {
	number := func(letter byte, fallback int) int {
		if n, err := strconv.Atoi(found[letter]); err == nil {
			return n
		}
		return fallback
	}
	f := timeFields{number('Y', 1900), number('m', 1), number('d', 1), number('H', 0), number('M', 0), number('S', 0), microseconds(found['f'])}
	if year := number('y', -1); year >= 0 {
		f[0] = 1969 + (year+31)%100
	}
	if month := found['b'] + found['B']; month != "" {
		f[1] = strings.Index(shortNames, month[:3])/4 + 1
	}
	if hour := number('I', -1); hour >= 0 {
		if f[3] = hour % 12; found['p'] == "pm" {
			f[3] += 12
		}
	}
	if day := number('j', 0); day > 0 {
		date := time.Date(f[0], 1, day, 0, 0, 0, 0, time.UTC)
		f[0], f[1], f[2] = date.Year(), int(date.Month()), date.Day()
	}
	if found['z'] == "" {
		return f.time(nil)
	}
	hhmm, _ := strconv.Atoi(strings.ReplaceAll(found['z'], ":", "")) // Z is zero
	return f.time(time.FixedZone("", hhmm/100*3600+hhmm%100*60))
}
