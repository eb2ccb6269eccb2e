package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"feedline/engine/dump"
	"feedline/engine/feed/schema"
)

var (
	// zonedLayouts are the usual whole forms: RFC 3339, PostgreSQL's, and a Twitter archive's.
	zonedLayouts = []string{time.RFC3339, "2006-01-02 15:04:05Z07", time.RubyDate}
	// timeParts finds, in any other form, the three words of a date; minutes, seconds and AM or PM; and a zone's name, hours and minutes.
	timeParts = regexp.MustCompile(`^(?:\w+, )?(\w+)[-/. ](\w+),?[-/. ](\d+)` +
		`(?:(?:T|,? +)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M)?)? ?(?:(Z|UTC|GMT)|([-+]\d\d)(?::?(\d\d))?(?: UTC)?)?$`)
	dateLayouts = []string{"2006 1 2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"}
	orders      = map[string]string{"dmy": "2 1 2006", "mdy": "1 2 2006"}
	// unitDigits is how many digits of each unit lie below a second.
	unitDigits = map[string]int{"s": 0, "ms": 3, "us": 6, "ns": 9}
)

// DateOrderError says that some dates need an order, and that the file's others show it. Reading again with it succeeds.
type DateOrderError struct {
	error
	Order string
}

// clock reads a file's times.
type clock struct {
	zone         *time.Location
	order, unit  string
	shown        []string // the orders of the dates that can be read in only one
	date, number doubt
}

func (c *clock) unresolved() error {
	if c.date.err != nil && len(c.shown) == 1 {
		return cmp.Or[error](c.number.err, DateOrderError{c.date.err, c.shown[0]})
	}
	return cmp.Or(c.number.err, c.date.err)
}

// read returns Unix milliseconds.
func (c *clock) read(line int, field string) (int64, error) {
	if field = strings.TrimSpace(field); isNull(field) {
		return 0, errors.New("the time is missing")
	}
	return c.readUpTo(line, "time", field, time.Now().UnixMilli()+schema.MaxAheadMs, "in the future;")
}

// readExpiry returns Unix milliseconds, or 0 for never, which databases write as nothing, as a zero time or as the end of time.
func (c *clock) readExpiry(line int, field string) (int64, error) {
	if isUnset(field) || strings.EqualFold(field, "infinity") || strings.HasPrefix(field, "9999-") {
		return 0, nil
	}
	return c.readUpTo(line, "expiry", field, dump.MaxMuteExpires, "after the year 4199; it must be a time, and")
}

func (c *clock) readUpTo(line int, what, field string, latest int64, tooLate string) (int64, error) {
	t, err := c.parse(line, field)
	if err != nil {
		return 0, fmt.Errorf("the %s %.60q %w", what, field, err)
	} else if t.Before(time.UnixMilli(schema.MinTimeMs)) || t.After(time.UnixMilli(latest)) {
		return 0, fmt.Errorf("the %s %.60q is before March 1973 or %s for a number, see --time-unit", what, field, tooLate)
	}
	return t.UnixMilli(), nil
}

func (c *clock) parse(line int, field string) (time.Time, error) {
	if whole, fraction, _ := strings.Cut(field, "."); isDigits(whole) && isDigits("0"+fraction) {
		return c.parseNumber(line, whole, fraction)
	}
	for _, layout := range zonedLayouts {
		if t, err := time.Parse(layout, field); err == nil {
			return t, nil
		}
	}
	m := timeParts.FindStringSubmatch(strings.ToUpper(field))
	switch {
	case mangledNumber.MatchString(field):
		return time.Time{}, errMangled
	case m == nil:
		return time.Time{}, errors.New("is not understood; use Unix seconds or milliseconds, 2024-03-25T10:00:00Z or 2024-03-25 10:00:00")
	case len(m[1]) < len("2006") && len(m[3]) < len("2006"):
		return time.Time{}, errors.New("is ambiguous without a four-digit year; write dates as 2024-03-25")
	}
	date, clockLayout, zone := strings.Join(m[1:4], " "), " 15:04:05", c.zone
	if m[6] != "" {
		clockLayout = " 3:04:05PM"
	}
	if m[7]+m[8] != "" {
		zone = time.UTC
	}
	text := date + " " + cmp.Or(m[4], "0:00") + cmp.Or(m[5], ":00") + m[6] + cmp.Or(m[8], "+00") + cmp.Or(m[9], "00")
	return parseInZone(c.dateLayout(line, date)+clockLayout+"-0700", text, zone)
}

func (c *clock) parseNumber(line int, whole, fraction string) (time.Time, error) {
	digits := unitDigits[c.unit]
	switch {
	case c.unit == "date": // to the day at least, and to the second at most
		return parseInZone("20060102150405"[:min(max(len(whole), 8), 14)], whole, c.zone)
	case c.unit == "" && len(whole) == len("200601021504"):
		c.number.raise(line, "the time %s is ambiguous: a date, or milliseconds before 2002; say which with --time-unit date or ms", whole)
		fallthrough
	case c.unit == "" && len(whole) > len("200601021504"): // a shorter number, as milliseconds, is too early
		digits = unitDigits["ms"]
	}
	millis, _ := strconv.ParseInt((whole + fraction + "000")[:max(0, len(whole)+3-digits)], 10, 64) // too large a number becomes the largest
	return time.UnixMilli(millis), nil
}

func (c *clock) dateLayout(line int, date string) string {
	for _, layout := range dateLayouts {
		if _, err := time.Parse(layout, date); err == nil {
			return layout
		}
	}
	dmy, notDMY := time.Parse(orders["dmy"], date)
	mdy, notMDY := time.Parse(orders["mdy"], date)
	order := "dmy"
	if notDMY != nil {
		order = "mdy"
	}
	if (notDMY == nil) != (notMDY == nil) && !slices.Contains(c.shown, order) {
		c.shown = append(c.shown, order)
	} else if notDMY == nil && notMDY == nil && !dmy.Equal(mdy) && c.order == "" {
		c.date.raise(line, "the date %s is ambiguous: the day or the month may come first; say which with --date-order dmy or mdy", strings.ReplaceAll(date, " ", "/"))
	}
	return orders[cmp.Or(c.order, order)]
}

// parseInZone finds the one instant at which a zone's clocks showed a time. time.ParseInLocation would pick one of two, or a near one.
func parseInZone(layout, text string, zone *time.Location) (time.Time, error) {
	wall, err := time.Parse(layout, text)
	if err != nil {
		return wall, errors.New("is not a real date and time")
	}
	wall = wall.UTC()
	t := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), cmp.Or(zone, time.UTC))
	shows := func(t time.Time) bool { return t.Format(time.DateTime) == wall.Format(time.DateTime) }
	_, before := t.Add(-24 * time.Hour).Zone()
	_, after := t.Add(24 * time.Hour).Zone()
	if shift := time.Duration(before-after) * time.Second; shift < 0 && !shows(t) {
		return t, fmt.Errorf("was skipped by clocks in %s", zone)
	} else if shift > 0 && (shows(t.Add(shift)) || shows(t.Add(-shift))) {
		return t, fmt.Errorf("is ambiguous: clocks in %s showed it twice; add its offset", zone)
	}
	return t, nil
}

func formatTime(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339Nano) }
