package server

import (
	"bytes"

	"github.com/tidwall/redcon"

	"feedline/engine/refusal"
)

const (
	// maxRequestBytes bounds one request with its framing. It is a power of two,
	// so that a buffer that doubles ends at exactly this size.
	maxRequestBytes = 64 << 20
	// maxInlineBytes bounds a request typed as a line, as in Redis.
	maxInlineBytes = 64 << 10
	// maxLengthDigits is more than any allowed length needs, and too few to overflow.
	maxLengthDigits = 18
)

// requestLimits bounds one request.
type requestLimits struct {
	bytes, arguments int
	when             string // for the error message
}

var (
	// A million arguments take 24 MiB to list.
	clientLimits = requestLimits{bytes: maxRequestBytes, arguments: 1 << 20}
	// These leave room for HELLO with a long password and a name.
	strangerLimits = requestLimits{bytes: 16 << 10, arguments: 10, when: " before AUTH"}
)

// guard finds where a request ends, and checks every length in it, before the
// codec sees it. It remembers its place, so a request that arrives in many
// pieces is still scanned once.
type guard struct {
	scanned int // bytes of the request that are known to be good
	missing int // arguments still to come after them
}

// next parses the request at the start of input, appending to args[:0]. Its
// size is 0 until all of it is there; the next call must then pass the same
// bytes and more. The arguments point into input.
func (g *guard) next(input []byte, args [][]byte, limits requestLimits) (_ [][]byte, size int, err error) {
	if input[0] != '*' {
		return g.nextInline(input, args[:0], limits)
	}
	size, err = g.measure(input, limits)
	if size == 0 {
		if err == nil && len(input) >= limits.bytes {
			err = limits.tooLarge()
		}
		return nil, 0, err
	}
	*g = guard{}
	if input[1] == '-' {
		return args[:0], size, nil // a null array asks for nothing
	}
	if _, args, _, _, err = redcon.ReadNextCommand(input[:size], args); err != nil {
		return nil, 0, err
	}
	for i, arg := range args {
		args[i] = arg[:len(arg):len(arg)] // an append must not run into the next one
	}
	return args, size, nil
}

// measure returns the size of an array of bulk strings, or 0 if it is unfinished.
func (g *guard) measure(input []byte, limits requestLimits) (int, error) {
	if g.scanned == 0 {
		count, end, ok := readLength(input, 1)
		if !ok {
			return 0, protocolError("invalid multibulk length")
		}
		if count > limits.arguments {
			return 0, refusal.Errorf("ERR Protocol error: invalid multibulk length: a request has at most %d arguments%s",
				limits.arguments, limits.when)
		}
		g.scanned, g.missing = end, count
	}
	for ; g.missing > 0; g.missing-- {
		if g.scanned == len(input) {
			return 0, nil
		}
		if input[g.scanned] != '$' {
			return 0, protocolError("expected '$', got '" + string(input[g.scanned:g.scanned+1]) + "'")
		}
		length, start, ok := readLength(input, g.scanned+1)
		end := start + length + len("\r\n")
		switch {
		case !ok || length < 0:
			return 0, protocolError("invalid bulk length")
		case end > limits.bytes:
			return 0, limits.tooLarge()
		case start == 0 || end > len(input):
			return 0, nil
		case input[end-2] != '\r' || input[end-1] != '\n':
			return 0, protocolError("a bulk string is longer than its stated length")
		}
		g.scanned = end
	}
	return g.scanned, nil
}

// readLength reads the decimal at input[at:] and its line ending. end is 0 if they are unfinished.
func readLength(input []byte, at int) (length, end int, ok bool) {
	sign := 1
	if at < len(input) && input[at] == '-' {
		sign = -1
		at++
	}
	for i := at; i < len(input); i++ {
		switch b := input[i]; {
		case b >= '0' && b <= '9' && i-at < maxLengthDigits:
			length = length*10 + int(b-'0')
		case b != '\r' || i == at || sign < 0 && length == 0:
			return 0, 0, false
		case i+1 == len(input):
			return 0, 0, true
		default:
			return sign * length, i + 2, input[i+1] == '\n'
		}
	}
	return 0, 0, true
}

func (g *guard) nextInline(input []byte, args [][]byte, limits requestLimits) ([][]byte, int, error) {
	limit := min(limits.bytes, maxInlineBytes)
	input = input[:min(len(input), limit)]
	at := bytes.IndexByte(input[g.scanned:], '\n')
	if at < 0 {
		if g.scanned = len(input); g.scanned == limit {
			return nil, 0, protocolError("too big inline request")
		}
		return nil, 0, nil
	}
	size := g.scanned + at + 1
	*g = guard{}
	args, ok := splitInline(input[:size], args)
	if !ok {
		return nil, 0, protocolError("unbalanced quotes in request")
	}
	if isHTTP(args) {
		return nil, 0, protocolError("this port speaks the Redis protocol, not HTTP")
	}
	return args, size, nil
}

// isHTTP stops a web page from running commands that it puts in a request's body.
func isHTTP(line [][]byte) bool {
	return len(line) == 3 && bytes.HasPrefix(line[2], []byte("HTTP/")) ||
		len(line) > 0 && (isWord(line[0], "POST") || isWord(line[0], "Host:"))
}

func (l requestLimits) tooLarge() error {
	return refusal.Errorf("ERR Protocol error: invalid bulk length: a request is at most %d bytes%s", l.bytes, l.when)
}

func protocolError(what string) error { return refusal.Error("ERR Protocol error: " + what) }
