package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// readJSON reads one object a line. Each is treated as a header with one row,
// since exporters leave out the keys that are null.
func (r postReader) readJSON(text *Text) error {
	if slices.ContainsFunc(r.options.Columns, isColumnNumber) {
		return errors.New("a JSON object's keys have no order; give --columns their names, not numbers")
	}
	var row jsonRow
	for {
		data, line, err := text.NextLine()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(bytes.TrimSpace(data)) == 0:
			continue
		}
		if err = row.parse(data, r.options.Columns); err != nil {
			err = r.options.reject(line, err)
		} else {
			r.noteUnused(row.keys, row.columns)
			err = r.emit(line, row.fields, row.columns)
		}
		if err != nil {
			return err
		}
	}
}

type jsonRow struct {
	object  map[string]json.RawMessage
	keys    []string
	columns postColumns // of keys
	fields  []string
}

func (r *jsonRow) parse(data []byte, choices []string) error {
	if !utf8.Valid(data) {
		return fmt.Errorf("the line %w", errEncoding)
	}
	clear(r.object)
	if err := json.Unmarshal(data, &r.object); err != nil {
		return fmt.Errorf("the line is not one whole JSON object: %w", err)
	}
	if r.fields == nil || len(r.keys) != len(r.object) || slices.ContainsFunc(r.keys, func(key string) bool { return r.object[key] == nil }) {
		r.keys = slices.Sorted(maps.Keys(r.object))
		r.columns, r.fields = findPostColumns(r.keys, choices), make([]string, len(r.keys))
	}
	for part, column := range r.columns {
		if column < 0 {
			if part < partBody || part == partBody && r.columns[partRepost] < 0 {
				return fmt.Errorf("the object has no %s; name the keys with --columns ID,AUTHOR,TIME,BODY",
					strings.Join(r.columns.missing(choices), ", "))
			}
			continue
		}
		var err error
		if r.fields[column], err = jsonText(r.object[r.keys[column]], part == partBody); err != nil {
			return fmt.Errorf("%q %w", r.keys[column], err)
		}
	}
	return nil
}

// jsonText keeps a number's every digit, and a body that is itself JSON as it is written.
func jsonText(value json.RawMessage, isBody bool) (text string, err error) {
	switch {
	case value[0] == '"' && !bytes.ContainsRune(value, '\\'):
		return string(value[1 : len(value)-1]), nil
	case value[0] == '"' || value[0] == 'n':
		err = json.Unmarshal(value, &text)
		return text, err
	case isBody || value[0] == '-' || isDigit(rune(value[0])):
		return string(value), nil
	}
	return "", fmt.Errorf("is %.40s, not a string or a number", value)
}
