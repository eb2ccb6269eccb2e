package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxRemembered bounds the sets of keys that are kept, and the keys that are noted, for a file whose keys are ever new.
	maxRemembered = 1000
	// maxDepth is how far down keys are looked at. Each level is parsed again, so this bounds the work for a line.
	maxDepth = 16
)

// readJSON reads one object a line. Each is a header with one row, since exporters leave out the keys that are null.
func (t *table) readJSON(text *Text) error {
	if slices.ContainsFunc(t.choices, isDigits) {
		return errors.New("a JSON object's keys have no order; give --columns their names, not numbers")
	}
	var keys, values []string
	known := map[string]*mapping{}
	mappingOf := func() *mapping {
		id := strings.Join(keys, "\x00")
		if known[id] == nil {
			if len(known) == maxRemembered {
				clear(known)
			}
			known[id] = t.match(slices.Clone(keys), t.choices)
			t.addGuards(known[id])
		}
		return known[id]
	}
	for {
		data, line, err := text.NextLine()
		if err != nil {
			return err
		}
		if data = strings.TrimSpace(strings.TrimPrefix(t.unescapeJSON(line, data), "\ufeff")); data == "" {
			continue
		}
		r := row{line: line}
		if keys, values = keys[:0], values[:0]; data[0] != '{' || !json.Valid([]byte(data)) {
			err = badRow{errors.New("the line is not one whole JSON object")}
		} else {
			whole := t.flatten(gjson.Parse(data), "", 0, func(key, value string) { keys, values = append(keys, key), append(values, value) })
			r.mapping, r.fields = mappingOf(), values
			if err = r.unclear; !whole {
				err = badRow{fmt.Errorf("the object is nested more than %d deep", maxDepth)}
			}
		}
		if err = t.emit(r, err); err != nil {
			return err
		}
	}
}

// flatten gives each value as text, with a number's every digit. Below the top, as in meta.visibility, it gives those that guards look at.
func (t *table) flatten(object gjson.Result, prefix string, depth int, add func(key, value string)) (whole bool) {
	whole = depth <= maxDepth
	object.ForEach(func(key, value gjson.Result) bool {
		name := prefix + key.Str // an array's items have none
		if value.Type != gjson.String && value.Type != gjson.Null {
			value.Str = value.Raw
		}
		if depth == 0 || guardOf(key.Str) != nil {
			add(name, value.Str)
		}
		// A body is the app's own, and is kept whole.
		if whole && value.Type == gjson.JSON && !bodyName.MatchString(fold(name)) && findColumn(t.choices, name) < 0 {
			whole = t.flatten(value, name+".", depth+1, add)
		}
		return whole
	})
	return whole
}

// unescapeJSON undoes a text COPY of row_to_json. That doubles every backslash, so one that stands alone settles the doubt.
func (t *table) unescapeJSON(line int, data string) string {
	if (dialect{escapes: t.Escapes}).escaped() {
		fields, _ := dialect{separator: "\n"}.unescape(data)
		return at(fields, 0)
	}
	if !t.escapes.settled && strings.Contains(data, `\`) {
		doubled := 2*strings.Count(data, `\\`) == strings.Count(data, `\`)
		if doubled && json.Valid([]byte(strings.ReplaceAll(data, `\\`, `\`))) {
			t.escapes.raise(line, "the backslashes in %.80q may have been doubled by a database; "+escapesHint, data)
		} else {
			t.escapes.settled = json.Valid([]byte(data))
		}
	}
	return data
}
