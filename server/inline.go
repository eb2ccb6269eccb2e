package server

import (
	"encoding/hex"
	"strings"
)

// splitInline appends the words of a line, which ends in a newline, quoted as
// in redis-cli. It unescapes in place. redcon's own splitter copies the rest
// of the line for every word.
func splitInline(line []byte, args [][]byte) (_ [][]byte, ok bool) {
	for at := 0; at < len(line); at++ {
		if isSpace(line[at]) {
			continue
		}
		word := line[at:at]
		for ; !isSpace(line[at]); at++ {
			if line[at] != '"' && line[at] != '\'' {
				word = append(word, line[at])
			} else if word, at, ok = unquote(word, line, at); !ok {
				return nil, false
			}
		}
		args = append(args, word[:len(word):len(word)])
	}
	return args, true
}

// unquote appends the text whose opening quote is line[at], and returns where its closing quote is.
func unquote(word, line []byte, at int) (_ []byte, end int, ok bool) {
	quote := line[at]
	for at++; at < len(line)-1; at++ {
		b := line[at]
		switch {
		case b == quote:
			return word, at, isSpace(line[at+1])
		case b == '\\' && (quote == '"' || line[at+1] == '\''):
			var size int
			b, size = unescape(line[at+1:])
			at += size
		}
		word = append(word, b)
	}
	return nil, 0, false
}

// unescape reads what follows a backslash.
func unescape(text []byte) (b byte, size int) {
	if len(text) >= 3 && text[0] == 'x' {
		var decoded [1]byte
		if _, err := hex.Decode(decoded[:], text[1:3]); err == nil {
			return decoded[0], 3
		}
	}
	if i := strings.IndexByte("nrtba", text[0]); i >= 0 {
		return "\n\r\t\b\a"[i], 1
	}
	return text[0], 1
}

func isSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }
