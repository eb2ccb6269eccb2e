package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"feedline/engine/feed"
)

// maxMillis, in 2286, is below any count of microseconds and any date written as 20240102150405.
const maxMillis = 10_000_000_000_000

var errTimeForm = errors.New("is not understood; use Unix seconds or milliseconds, 2024-03-25T10:00:00Z or 2024-03-25 10:00:00")

// readTime returns Unix milliseconds.
func (o Options) readTime(field string) (int64, error) {
	field = strings.TrimSpace(field)
	if isNull(field) {
		return 0, errors.New("the time is missing")
	}
	millis, err := o.parseTime(field)
	if err == nil && (millis < feed.MinTimeMs || millis >= maxMillis) {
		err = errors.New("is before March 1973 or far in the future; numbers are read as Unix seconds or milliseconds")
	}
	if err != nil {
		return 0, fmt.Errorf("the time %.60q %w", field, err)
	}
	return millis, nil
}

func (o Options) parseTime(field string) (int64, error) {
	if whole, fraction, _ := strings.Cut(field, "."); isDigits(whole) && (fraction == "" || isDigits(fraction)) {
		number, _ := strconv.ParseInt(whole, 10, 64) // too large a number becomes the largest
		if number >= feed.MinTimeMs {                // a smaller one is seconds
			return number, nil
		}
		millis, _ := strconv.ParseInt((fraction + "000")[:3], 10, 64)
		return number*1000 + millis, nil
	}
	if t, err := time.Parse(time.RFC3339, field); err == nil {
		return t.UnixMilli(), nil
	}
	if mangledNumber.MatchString(field) {
		return 0, errMangled
	}
	date, clock, err := o.splitDate(field)
	if err != nil {
		return 0, err
	}
	t, err := o.onDate(date, clock)
	return t.UnixMilli(), err
}

var (
	numericDate = regexp.MustCompile(`^(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})(?:$|[Tt]|,? +)`)
	// wordedDate matches the date in "Mon, 25 Mar 2024 10:00", "25-Mar-2024" and "March 25, 2024".
	wordedDate   = regexp.MustCompile(`^(?:\pL+, )?(\d{1,2}[- ]\pL+[- ]\d{4}|\pL+ \d{1,2},? \d{4})(?:$|,? +)`)
	wordedDates  = []string{"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	punctuation  = strings.NewReplacer("-", " ", ",", "")
	clockAndZone = regexp.MustCompile(`^(?:(\d{1,2}:\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M)?)? ?(?:(Z|UTC|GMT)|([-+]\d\d)(?::?(\d\d))?(?: UTC)?)?$`)
)

// splitDate returns the date as year-month-day, and the text after it.
func (o Options) splitDate(field string) (date, clock string, err error) {
	if m := numericDate.FindStringSubmatch(field); m != nil {
		date, err = o.orderDate(m[1], m[2], m[3])
		return date, field[len(m[0]):], err
	}
	if t, err := time.Parse(time.RubyDate, field); err == nil { // as in a Twitter archive
		return t.Format(time.DateOnly), t.Format("15:04:05-07:00"), nil
	}
	if m := wordedDate.FindStringSubmatch(field); m != nil {
		for _, layout := range wordedDates {
			if t, err := time.Parse(layout, punctuation.Replace(m[1])); err == nil {
				return t.Format(time.DateOnly), field[len(m[0]):], nil
			}
		}
	}
	return "", "", errTimeForm
}

func (o Options) orderDate(first, second, third string) (string, error) {
	if len(first) == len("2006") {
		return first + "-" + second + "-" + third, nil
	}
	if len(third) != len("2006") {
		return "", errors.New("is ambiguous without a four-digit year; write dates as 2024-03-25")
	}
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	switch {
	case o.DateOrder == "dmy", o.DateOrder == "" && (a > 12 || a == b):
		return third + "-" + second + "-" + first, nil
	case o.DateOrder == "mdy", b > 12:
		return third + "-" + first + "-" + second, nil
	}
	return "", errors.New("is ambiguous: the day or the month may come first; say which with --date-order dmy or mdy")
}

// onDate joins a date with a time of day and a zone, either of which may be missing.
func (o Options) onDate(date, clock string) (time.Time, error) {
	m := clockAndZone.FindStringSubmatch(strings.ToUpper(clock))
	if m == nil {
		return time.Time{}, errTimeForm
	}
	layout, text := "2006-1-2 15:04:05", date+" "+cmp.Or(m[1], "0:00")+cmp.Or(m[2], ":00")+m[3]
	if m[3] != "" {
		layout = "2006-1-2 3:04:05PM"
	}
	zone := cmp.Or(o.Zone, time.UTC)
	if m[4] != "" || m[5] != "" {
		layout, text, zone = layout+"-0700", text+cmp.Or(m[5], "+00")+cmp.Or(m[6], "00"), time.UTC
	}
	wall, err := time.Parse(layout, text)
	if err != nil {
		return wall, errors.New("is not a real date and time")
	}
	return inZone(wall, zone)
}

// inZone finds the one instant at which a zone's clocks showed wall.
func inZone(wall time.Time, zone *time.Location) (time.Time, error) {
	if zone == time.UTC {
		return wall, nil
	}
	var found time.Time
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		t := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := t.In(zone).Zone(); actual != offset {
			continue
		}
		if !found.IsZero() && !found.Equal(t) {
			return t, fmt.Errorf("is ambiguous: clocks in %s showed it twice; add its offset", zone)
		}
		found = t
	}
	if found.IsZero() {
		return found, fmt.Errorf("was skipped by clocks in %s", zone)
	}
	return found, nil
}
