package resp

import (
	"bytes"
	"encoding/hex"
	"strings"
)

// nextInline is Next for a request that is typed as a line.
func (p *Parser) nextInline(input []byte, args [][]byte, limits *Limits) ([][]byte, int, error) {
	limit := min(limits.Bytes, MaxInlineBytes)
	input = input[:min(len(input), limit)]
	end := bytes.IndexByte(input[p.at:], '\n')
	if end < 0 {
		if p.at = len(input); p.at == limit {
			return args, 0, ProtocolError("too big inline request")
		}
		return args, 0, nil
	}
	line := input[:p.at+end+1]
	p.at = 0
	all, ok := splitInline(line, args)
	if !ok {
		return args, 0, ProtocolError("unbalanced quotes in request")
	}
	if isHTTP(all[len(args):]) {
		return args, 0, ProtocolError("this port speaks the Redis protocol, not HTTP")
	}
	return all, len(line), nil
}

// isHTTP stops a web page from running commands that it puts in a request's body.
func isHTTP(words [][]byte) bool {
	return len(words) == 3 && bytes.HasPrefix(words[2], []byte("HTTP/")) ||
		len(words) > 0 && (bytes.EqualFold(words[0], []byte("POST")) || bytes.EqualFold(words[0], []byte("Host:")))
}

// splitInline appends the words of a line, which ends in a newline, quoted as in redis-cli.
func splitInline(line []byte, args [][]byte) (_ [][]byte, ok bool) {
	var unquoted []byte // holds all of the line's quoted words
	for at := 0; at < len(line); at++ {
		if isSpace(line[at]) {
			continue
		}
		start := at
		for !endsWord(line[at]) && line[at] != '"' && line[at] != '\'' {
			at++
		}
		word := line[start:at]
		if !endsWord(line[at]) {
			if unquoted == nil {
				unquoted = make([]byte, 0, len(line)-start)
			}
			if word, at, ok = unquote(append(unquoted, word...), line, at); !ok {
				return nil, false
			}
			unquoted = word[len(word):]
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

// endsWord leaves out \v and \f, which Redis skips between words but keeps within one.
func endsWord(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

func isSpace(b byte) bool { return b == ' ' || b >= '\t' && b <= '\r' }
