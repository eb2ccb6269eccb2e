package resp

import (
	"bytes"
	"fmt"
)

// Skipper finds where RESP2 replies end in a stream that arrives in arbitrary
// pieces. The zero value is ready.
type Skipper struct {
	values  int    // values that the current reply still lacks
	payload int    // bytes of a bulk string still to come, with its CRLF
	partial []byte // a header line that was cut by the end of a piece
}

// Skip consumes data up to the end of one reply, and says how many bytes it
// took and whether the reply ended. An error reply, at any depth, is an error.
func (s *Skipper) Skip(data []byte) (n int, ended bool, err error) {
	if len(s.partial) > 0 {
		return s.finishLine(data)
	}
	values, at := s.values, s.payload
	if values == 0 && at == 0 {
		values = 1
	}
	for values > 0 && at < len(data) {
		// The commonest lines have one digit, or a number that is of no interest.
		var size, end int
		switch {
		case at+3 < len(data) && data[at+2] == '\r':
			size, end = int(data[at+1]-'0'), at+4
		case data[at] == ':':
			end = lineEnd(data, at)
		default:
			size, end = header(data, at)
		}
		if end < 0 {
			s.values, s.payload, s.partial = values, 0, append(s.partial, data[at:]...)
			return len(data), false, nil
		}
		switch data[at] {
		case '$':
			if size >= 0 {
				end += size + 2
			}
		case '*':
			values += max(size, 0)
		case ':', '+':
		default:
			return at, false, fmt.Errorf("the server answered %q", bytes.TrimSpace(data[at:end]))
		}
		values, at = values-1, end
	}
	n = min(at, len(data))
	s.values, s.payload = values, at-n
	return n, values == 0 && at == n, nil
}

func (s *Skipper) finishLine(data []byte) (n int, ended bool, err error) {
	if n = lineEnd(data, 0); n < 0 {
		s.partial = append(s.partial, data...)
		return len(data), false, nil
	}
	s.partial = append(s.partial, data[:n]...)
	line := s.partial
	s.partial = line[:0]
	if _, ended, err = s.Skip(line); ended || err != nil {
		return n, ended, err
	}
	rest, ended, err := s.Skip(data[n:])
	return n + rest, ended, err
}

// header reads the line that starts at data[at]. It gives the line's number, or
// -1 if it holds anything else, and where the line ends, or -1 if it is cut.
func header(data []byte, at int) (number, end int) {
	for i := at + 1; i+1 < len(data); i++ {
		digit := data[i] - '0'
		if digit <= 9 {
			number = number*10 + int(digit)
			continue
		}
		if data[i] == '\r' {
			return number, i + 2
		}
		return -1, lineEnd(data, i)
	}
	return -1, -1
}

func lineEnd(data []byte, at int) int {
	if n := bytes.IndexByte(data[at:], '\n'); n >= 0 {
		return at + n + 1
	}
	return -1
}

// Replies reads whole replies whose shape the caller knows.
type Replies []byte

// Array takes an array's header and gives its length.
func (r *Replies) Array() int {
	length, end := header(*r, 0)
	*r = (*r)[end:]
	return length
}

// Integer takes an integer that is not negative.
func (r *Replies) Integer() int { return r.Array() }

// Strings takes an array of bulk strings.
func (r *Replies) Strings() []string {
	values := make([]string, r.Array())
	for i := range values {
		values[i] = string(r.Bulk())
	}
	return values
}

// Bulk takes a bulk string, which is nil if the server sent nil.
func (r *Replies) Bulk() []byte {
	size := r.Array()
	if size < 0 {
		return nil
	}
	value := (*r)[:size]
	*r = (*r)[size+2:]
	return value
}

// Number takes a bulk string that holds a whole number.
func (r *Replies) Number() (n int) {
	for _, digit := range r.Bulk() {
		n = n*10 + int(digit-'0')
	}
	return n
}

// Skip drops that many values.
func (r *Replies) Skip(values int) {
	for range values {
		n, _, _ := new(Skipper).Skip(*r) // errors were caught as the replies arrived
		*r = (*r)[n:]
	}
}
