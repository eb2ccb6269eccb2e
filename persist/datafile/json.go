package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	// maxRemembered bounds the sets of keys that are kept, and the keys that are noted, for a file whose keys are ever new.
	maxRemembered = 1000
	// maxDepth is how far down keys are looked at. Each level is parsed again, so this bounds the work for a line.
	maxDepth = 16
)

// readObject reads a line of JSON. Each is a header with one row, since exporters leave out the keys that are null.
func (t *table) readObject(r row, data string) error {
	keys, values := make([]string, 0, len(t.kind.parts)), make([]string, 0, len(t.kind.parts))
	if data = strings.TrimSpace(strings.TrimPrefix(t.unescapeJSON(r.line, data), "\ufeff")); !strings.HasPrefix(data, "{") || !json.Valid([]byte(data)) {
		return badRow{errors.New("the line is not one whole JSON object")}
	} else if !t.flatten(gjson.Parse(data), "", 0, func(key, value string) { keys, values = append(keys, key), append(values, value) }) {
		return badRow{fmt.Errorf("the object is nested more than %d deep", maxDepth)}
	}
	id := strings.Join(keys, "\x00")
	if r.mapping, r.fields = t.mappings[id], values; r.mapping == nil {
		if len(t.mappings) == maxRemembered {
			clear(t.mappings)
		}
		r.mapping = t.match(keys, t.choices)
		t.mappings[id] = r.mapping
		t.addGuards(r.mapping)
	}
	return t.screen(r)
}

// flatten gives each value as text, with a number's every digit. Below the top, as in meta.visibility, it gives those that guards look at.
func (t *table) flatten(object gjson.Result, prefix string, depth int, add func(key, value string)) (whole bool) {
	whole = depth <= maxDepth
	object.ForEach(func(key, value gjson.Result) bool {
		name := prefix + key.Str // an array's items have none
		if value.Type != gjson.String && value.Type != gjson.Null {
			value.Str = value.Raw
		}
		if depth == 0 || guardOf(fold(key.Str)) != nil {
			add(name, value.Str)
		}
		// A body is the app's own, and is kept whole.
		if whole && value.Type == gjson.JSON && !posts.headers[0][partBody].MatchString(fold(name)) && findColumn(t.choices, name) < 0 {
			whole = t.flatten(value, name+".", depth+1, add)
		}
		return whole
	})
	return whole
}

// unescapeJSON undoes a text COPY of row_to_json. That doubles every backslash, so one that stands alone resolves the doubt.
func (t *table) unescapeJSON(line int, data string) string {
	switch {
	case t.escaped():
		return unescape.Replace(data)
	case t.escapes.resolved, !strings.Contains(data, `\`):
	case 2*strings.Count(data, `\\`) == strings.Count(data, `\`) && json.Valid([]byte(unescape.Replace(data))):
		t.escapes.raise(line, "the backslashes in %.80q may have been doubled by a database; "+escapesHint, data)
	default:
		t.escapes.resolveIf(json.Valid([]byte(data)))
	}
	return data
}
