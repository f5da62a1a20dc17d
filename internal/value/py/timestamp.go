package py

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/playbook-operator/playbook-operator/runtime/value"
)

// Timestamp matches a date or a time as YAML 1.1 and ISO 8601 write them.
var Timestamp = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?)?$`)

// ParseTimestamp reads what Timestamp matches.
func ParseTimestamp(s string) (value.Value, error) {
	match := Timestamp.FindStringSubmatch(s)
	if match == nil {
		return nil, errors.New("not a date")
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(match[i]) // absent is zero
		return n
	}
	var zone *time.Location
	if match[8] != "" {
		offset := number(10)*3600 + number(11)*60
		if match[9] == "-" {
			offset = -offset
		}
		zone = time.FixedZone("", offset)
	}
	t, err := timeFields{number(1), number(2), number(3), number(4), number(5), number(6), microseconds(match[7])}.time(zone)
	t.dateOnly = match[4] == ""
	return t, err
}
