package codec

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

// jsonDecoder reads a token ahead. Tokens have cjson's names, which its errors show.
type jsonDecoder struct {
	codec
	text      string
	start, at int // of the token, and after it
	token     string
	value     lua.LValue // nil unless the token is a whole value
}

const (
	objectBegin, objectEnd = "T_OBJ_BEGIN", "T_OBJ_END"
	arrayBegin, arrayEnd   = "T_ARR_BEGIN", "T_ARR_END"
	comma, colon           = "T_COMMA", "T_COLON"
	stringToken, endToken  = "T_STRING", "T_END"
)

var punctuation = [256]string{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ',': comma, ':': colon}

func (c codec) decodeJSON() int {
	if c.l.GetTop() != 1 {
		return sandbox.BadArgument(c.l, 1, "expected 1 argument")
	}
	d := jsonDecoder{codec: c, text: c.Text(c.l, 1)}
	d.advance()
	value := d.decode(1)
	d.expect(endToken, "the end")
	return sandbox.Return(c.l, value)
}

func (d *jsonDecoder) expect(token, what string) {
	if d.token != token {
		sandbox.Raise(d.l, "Expected %s but found %s at character %d", what, d.token, d.start+1)
	}
	d.advance()
}

func (d *jsonDecoder) decode(depth int) lua.LValue {
	if value := d.value; value != nil {
		d.advance()
		return value
	}
	if depth > maxJSONDepth {
		sandbox.Raise(d.l, "Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	t, end, what := d.NewTable(0, 0), objectEnd, "comma or object end"
	if d.token == arrayBegin {
		end, what = arrayEnd, "comma or array end"
		d.advance()
	} else {
		d.expect(objectBegin, "value")
	}
	for i := 1; d.token != end; i++ {
		if i > 1 {
			d.expect(comma, what)
		}
		var key lua.LValue = lua.LNumber(i)
		if end == objectEnd {
			key = d.value
			d.expect(stringToken, "object key string")
			d.expect(colon, "colon")
		}
		d.Set(d.l, t, key, d.decode(depth+1))
	}
	d.advance()
	return t
}

func (d *jsonDecoder) advance() {
	from := d.at
	rest := strings.TrimLeft(d.text[from:], " \t\r\n")
	d.start = len(d.text) - len(rest)
	d.at, d.value = d.start, nil
	switch {
	case rest == "":
		d.token = endToken
	case punctuation[rest[0]] != "":
		d.token, d.at = punctuation[rest[0]], d.at+1
	case rest[0] == '"':
		d.token = d.readString()
	case strings.HasPrefix(rest, "true"):
		d.token, d.value, d.at = "T_BOOLEAN", lua.LTrue, d.at+len("true")
	case strings.HasPrefix(rest, "false"):
		d.token, d.value, d.at = "T_BOOLEAN", lua.LFalse, d.at+len("false")
	case strings.HasPrefix(rest, "null"):
		d.token, d.value, d.at = "T_NULL", sandbox.Null, d.at+len("null")
	default:
		word := rest[:len(rest)-len(strings.TrimLeft(rest, "+-.0123456789abcdefABCDEFxXinINty"))]
		if n, ok := d.ToNumber(lua.LString(word)); ok {
			d.token, d.value, d.at = "T_NUMBER", lua.LNumber(n), d.at+len(word)
		} else {
			d.token = "invalid token"
		}
	}
	d.Spend(valueSteps)
	d.Scan(d.at - from)
}

func (d *jsonDecoder) readString() (token string) {
	var out []byte
	for d.at++; ; d.Spend(valueSteps) {
		plain := strings.IndexAny(d.text[d.at:], `"\`)
		if plain < 0 {
			d.start, d.at = len(d.text), len(d.text)
			return "unexpected end of string"
		}
		out, d.at = d.Append(out, d.text[d.at:d.at+plain]), d.at+plain
		rest := d.text[d.at:]
		switch letter := strings.Index(escapeLetters, rest[1:min(2, len(rest))]); {
		case rest[0] == '"':
			d.value, d.at = lua.LString(out), d.at+1
			return stringToken
		case strings.HasPrefix(rest, `\u`):
			r, size := unicodeEscape(rest)
			if size == 0 {
				d.start = d.at
				return "invalid unicode escape code"
			}
			out, d.at = utf8.AppendRune(out, r), d.at+size
		case letter >= 0 && len(rest) > 1:
			out, d.at = append(out, escaped[letter]), d.at+2
		default:
			d.start = d.at
			return "invalid escape code"
		}
	}
}

// unicodeEscape reads \uXXXX, or a surrogate pair of them. The size is 0 if there is neither.
func unicodeEscape(text string) (r rune, size int) {
	const unitBytes = len(`\u0000`)
	unit := func(text string) rune {
		if len(text) >= unitBytes && strings.HasPrefix(text, `\u`) {
			if n, err := strconv.ParseUint(text[2:unitBytes], 16, 16); err == nil {
				return rune(n)
			}
		}
		return -1
	}
	if r = unit(text); r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, unitBytes
	}
	if r = utf16.DecodeRune(r, unit(text[unitBytes:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * unitBytes
}
