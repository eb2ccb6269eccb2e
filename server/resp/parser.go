package resp

import (
	"bytes"
	"fmt"
)

const (
	// MaxInlineBytes bounds a request typed as a line, as in Redis.
	MaxInlineBytes = 64 << 10
	// SmallBytes is the size of request up to which Limits.Admit is not asked.
	SmallBytes = 64 << 10
	// maxLengthDigits is more than any allowed length needs, and too few to overflow.
	maxLengthDigits = 18
	// maxNameBytes is how much of a request's first argument names it. No command is as long.
	maxNameBytes = 32

	lineEnd = len("\r\n")
)

// Limits bounds one request.
type Limits struct {
	// A request with more Bytes, framing included, or more Arguments is a ProtocolError.
	Bytes, Arguments int
	// When ends the message of such an error, as in " before AUTH".
	When string
	// Admit, if set, is asked each time that a large request announces more. After false, the request is skipped.
	Admit func(Outline) bool
}

// Outline is what the lengths in a request have told so far.
type Outline struct {
	Name      []byte // the start of the first argument, once that has been read
	Arguments int    // all of them, with the name
	Bytes     int    // framing included
	Payload   int    // the bytes of the arguments after the name
}

// ProtocolError is input after which the start of the next request cannot be found.
type ProtocolError string

func (e ProtocolError) Error() string { return "Protocol error: " + string(e) }

// SkippedError stands for a whole request that Limits.Admit turned down. Parsing can go on after it.
type SkippedError struct{ Outline }

func (e *SkippedError) Error() string {
	return fmt.Sprintf("skipped a request of %d bytes", e.Bytes)
}

// Parser splits a stream into requests. It remembers its place, so that a request
// that arrives in many pieces is not scanned again for each. The zero value is ready.
type Parser struct {
	outline Outline
	at      int // in the input, up to which the request has been checked
	missing int // arguments whose length is still to come
	left    int // bytes of the current argument that are still to come, with its line ending
	skips   bool
}

// Next parses the request at the start of input, appends its arguments to args,
// and returns how many bytes it has used. The next call must pass the rest, and
// any that have arrived since. An unfinished request uses none, unless it is
// being skipped. An empty request uses some and adds no argument.
//
// The arguments point into input, or into new memory where they were quoted.
func (p *Parser) Next(input []byte, args [][]byte, limits *Limits) (_ [][]byte, used int, err error) {
	resumed := p.outline.Bytes > 0
	switch {
	case len(input) == 0:
		return args, 0, nil
	case resumed:
	case input[0] != '*':
		return p.nextInline(input, args, limits)
	default:
		if err := p.readCount(input, limits); err != nil || p.at == 0 {
			return args, 0, err
		}
	}
	all, err := p.readArguments(input, args, !resumed, limits)
	used = p.at
	switch finished := p.missing == 0 && p.left == 0; {
	case err != nil, !finished && !p.skips:
		return args, 0, err
	case !finished:
		p.at = 0
		return args, used, nil
	case p.skips:
		all, err = args, &SkippedError{p.outline}
	case resumed:
		all = appendChecked(args, input[:used])
	}
	*p = Parser{}
	return all, used, err
}

// Announced is the least size of the unfinished request that the caller has to hold.
func (p *Parser) Announced() int {
	if p.skips {
		return 0
	}
	return p.outline.Bytes
}

func (p *Parser) readCount(input []byte, limits *Limits) error {
	count, end, ok := readLength(input, 1)
	if !ok {
		return ProtocolError("invalid multibulk length")
	}
	if count > limits.Arguments {
		return ProtocolError(fmt.Sprintf("invalid multibulk length: a request has at most %d arguments%s", limits.Arguments, limits.When))
	}
	if end > 0 {
		p.at, p.missing = end, max(count, 0) // a null array asks for nothing
		p.outline = Outline{Arguments: p.missing, Bytes: end}
	}
	return nil
}

// readArguments checks as much as input has. It collects arguments only in a request's
// first piece, since the caller may move the input before the next.
func (p *Parser) readArguments(input []byte, args [][]byte, collect bool, limits *Limits) ([][]byte, error) {
	for p.missing > 0 || p.left > 0 {
		if p.left == 0 {
			if err := p.readBulkLength(input, limits); err != nil || p.left == 0 {
				return args, err
			}
		}
		end := p.at + p.left
		if end > len(input) {
			if p.skips {
				passed := min(len(input), end-lineEnd) - p.at
				p.at, p.left = p.at+passed, p.left-passed
			}
			return args, nil
		}
		if input[end-2] != '\r' || input[end-1] != '\n' {
			return args, ProtocolError("a bulk string is longer than its stated length")
		}
		if collect {
			args = append(args, input[p.at:end-lineEnd:end-lineEnd]) // an append must not run into the next one
		}
		p.at, p.left = end, 0
	}
	return args, nil
}

// readBulkLength starts the next argument, if all of its header is there.
func (p *Parser) readBulkLength(input []byte, limits *Limits) error {
	if p.at == len(input) {
		return nil
	}
	if input[p.at] != '$' {
		return ProtocolError("expected '$', got '" + string(input[p.at:p.at+1]) + "'")
	}
	length, start, ok := readLength(input, p.at+1)
	if !ok || length < 0 {
		return ProtocolError("invalid bulk length")
	}
	if start == 0 {
		return nil
	}
	o := &p.outline
	if o.Bytes += start - p.at + length + lineEnd; o.Bytes > limits.Bytes {
		return ProtocolError(fmt.Sprintf("invalid bulk length: a request is at most %d bytes%s", limits.Bytes, limits.When))
	}
	named := p.missing < o.Arguments
	if named {
		o.Payload += length
	}
	if o.Bytes > SmallBytes && !p.skips && limits.Admit != nil {
		if named && o.Name == nil {
			_, first, _ := readLength(input, 1)
			name, _ := cutChecked(input[first:])
			o.Name = bytes.Clone(name[:min(len(name), maxNameBytes)])
		}
		p.skips = !limits.Admit(*o)
	}
	p.at, p.left, p.missing = start, length+lineEnd, p.missing-1
	return nil
}

// appendChecked appends the arguments of a request that is known to be whole and well formed.
func appendChecked(args [][]byte, request []byte) [][]byte {
	_, first, _ := readLength(request, 1)
	for rest := request[first:]; len(rest) > 0; {
		var arg []byte
		arg, rest = cutChecked(rest)
		args = append(args, arg)
	}
	return args
}

func cutChecked(bulks []byte) (arg, rest []byte) {
	length, start, _ := readLength(bulks, 1)
	end := start + length
	return bulks[start:end:end], bulks[end+lineEnd:]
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

// CloneArgs copies a request, for it to outlast the memory that it was parsed in.
func CloneArgs(args [][]byte) [][]byte {
	copied := make([][]byte, len(args))
	for i, arg := range args {
		copied[i] = bytes.Clone(arg)
	}
	return copied
}
