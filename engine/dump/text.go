package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"
)

// Text is any bytes. In JSON it is a string if it is UTF-8, and {"base64": "..."} if not.
type Text []byte

type binary struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSON keeps text readable.
func (t Text) MarshalJSON() ([]byte, error) {
	switch {
	case !utf8.Valid(t):
		return json.Marshal(binary{t})
	case !slices.ContainsFunc(t, needsEscape):
		return slices.Concat([]byte{'"'}, []byte(t), []byte{'"'}), nil
	}
	var quoted bytes.Buffer
	err := newEncoder(&quoted).Encode(string(t))
	return quoted.Bytes(), err
}

func needsEscape(c byte) bool { return c < ' ' || c == '"' || c == '\\' }

// UnmarshalJSON takes either form.
func (t *Text) UnmarshalJSON(data []byte) error {
	switch {
	case data[0] == '{':
		var b binary
		err := json.Unmarshal(data, &b)
		if *t = b.Base64; err == nil && b.Base64 == nil {
			err = errors.New(`an object in place of text needs "base64"`)
		}
		return err
	case data[0] == '"' && bytes.IndexByte(data, '\\') < 0:
		*t = bytes.Clone(data[1 : len(data)-1])
		return nil
	}
	var text string
	err := json.Unmarshal(data, &text)
	*t = Text(text)
	return err
}

// Plain returns texts as byte strings.
func Plain(texts []Text) [][]byte {
	plain := make([][]byte, len(texts))
	for i, text := range texts {
		plain[i] = text
	}
	return plain
}
