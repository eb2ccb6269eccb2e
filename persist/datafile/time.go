package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"feedline/engine/feed/schema"
)

var (
	errTimeForm = errors.New("is not understood; use Unix seconds or milliseconds, 2024-03-25T10:00:00Z or 2024-03-25 10:00:00")
	// zonedLayouts are the usual whole forms: RFC 3339, PostgreSQL's, and a Twitter archive's.
	zonedLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07", time.RubyDate}
	// unitDigits is how many digits of each unit lie below a second.
	unitDigits = map[string]int{"s": 0, "ms": 3, "us": 6, "ns": 9}
)

// DateOrderError says that some dates need an order, and that the file's others show it. Reading again with it succeeds.
type DateOrderError struct {
	error
	Order string
}

// clock reads a file's times, and notes what they show of its habits.
type clock struct {
	zone                 *time.Location
	order, unit          string
	line                 int
	dayFirst, monthFirst bool // some date has been seen that can only be so
	date, number         doubt
}

func (c *clock) unsettled() error {
	switch {
	case c.number.err != nil || c.date.err == nil || c.dayFirst == c.monthFirst:
		return cmp.Or(c.number.err, c.date.err)
	case c.dayFirst:
		return DateOrderError{c.date.err, "dmy"}
	}
	return DateOrderError{c.date.err, "mdy"}
}

// isPastTime is for a time whose exact value does not matter.
func (t *table) isPastTime(field string) bool {
	_, err := (&clock{unit: t.TimeUnit}).read(0, field)
	return err == nil
}

// read returns Unix milliseconds.
func (c *clock) read(line int, field string) (int64, error) {
	if c.line, field = line, strings.TrimSpace(field); isNull(field) {
		return 0, errors.New("the time is missing")
	}
	millis, err := c.parse(field)
	if err == nil && (millis < schema.MinTimeMs || millis > time.Now().UnixMilli()+schema.MaxAheadMs) {
		err = errors.New("is before March 1973 or in the future; for a number, see --time-unit")
	}
	if err != nil {
		return 0, fmt.Errorf("the time %.60q %w", field, err)
	}
	return millis, nil
}

func (c *clock) parseNumber(whole, fraction string) (int64, error) {
	const compact = "20060102150405"
	if c.unit == "date" || c.unit == "" && len(whole) == len("200601021504") {
		switch wall, err := time.Parse(compact[:min(len(whole), len(compact))], whole); {
		case c.unit == "date" && (err != nil || len(whole) < len("20060102")):
			return 0, errTimeForm
		case c.unit == "date":
			t, err := inZone(wall, cmp.Or(c.zone, time.UTC))
			return t.UnixMilli(), err
		case err == nil && wall.Year() < 2100:
			c.number.raise(c.line, "the time %s is ambiguous: a date, or milliseconds in the 1970s; say which with --time-unit date or ms", whole)
		}
	}
	digits := unitDigits[c.unit]
	if c.unit == "" && len(whole) > len("99999999999") { // a smaller number, as milliseconds, is too early
		digits = unitDigits["ms"]
	}
	millis, _ := strconv.ParseInt((whole + fraction + "000")[:max(0, len(whole)+3-digits)], 10, 64) // too large a number becomes the largest
	return millis, nil
}

func (c *clock) parse(field string) (int64, error) {
	if whole, fraction, _ := strings.Cut(field, "."); isDigits(whole) && (fraction == "" || isDigits(fraction)) {
		return c.parseNumber(whole, fraction)
	}
	for _, layout := range zonedLayouts {
		if t, err := time.Parse(layout, field); err == nil {
			return t.UnixMilli(), nil
		}
	}
	if mangledNumber.MatchString(field) {
		return 0, errMangled
	}
	date, rest, err := c.splitDate(field)
	if err != nil {
		return 0, err
	}
	t, err := c.onDate(date, rest)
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
func (c *clock) splitDate(field string) (date, rest string, err error) {
	if m := numericDate.FindStringSubmatch(field); m != nil {
		date, err = c.orderDate(m[1], m[2], m[3])
		return date, field[len(m[0]):], err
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

func (c *clock) orderDate(first, second, third string) (string, error) {
	if len(first) == len("2006") {
		return first + "-" + second + "-" + third, nil
	}
	if len(third) != len("2006") {
		return "", errors.New("is ambiguous without a four-digit year; write dates as 2024-03-25")
	}
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	c.dayFirst, c.monthFirst = c.dayFirst || a > 12 && b <= 12, c.monthFirst || b > 12 && a <= 12
	if c.order == "" && a != b && max(a, b) <= 12 {
		c.date.raise(c.line, "the date %s is ambiguous: the day or the month may come first; say which with --date-order dmy or mdy", first+"/"+second+"/"+third)
	}
	if c.order == "dmy" || c.order == "" && a > b {
		first, second = second, first
	}
	return third + "-" + first + "-" + second, nil
}

// onDate joins a date with a time of day and a zone, either of which may be missing.
func (c *clock) onDate(date, rest string) (time.Time, error) {
	m := clockAndZone.FindStringSubmatch(strings.ToUpper(rest))
	if m == nil {
		return time.Time{}, errTimeForm
	}
	layout, text := "2006-1-2 15:04:05", date+" "+cmp.Or(m[1], "0:00")+cmp.Or(m[2], ":00")+m[3]
	if m[3] != "" {
		layout = "2006-1-2 3:04:05PM"
	}
	zone := cmp.Or(c.zone, time.UTC)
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
