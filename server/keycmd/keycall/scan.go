package keycall

import (
	"slices"
	"strconv"

	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/resp"
)

const (
	defaultScanCount = 10
	// maxScanPageBytes ends a page whatever its COUNT. The cursor comes first, so a page cannot be sent in parts.
	maxScanPageBytes = 4 * command.FlushBytes
)

// ScanPage is one reply of SCAN or its like, while its elements gather in the output.
type ScanPage struct {
	Kind     []byte // the TYPE asked for, or nil for any
	pattern  []byte // nil for any
	left     int64  // names still to look at
	start    int    // in the output
	elements int
	noValues bool
}

// ParseScanCursor reads a cursor.
func ParseScanCursor(arg []byte) (uint64, error) {
	cursor, err := strconv.ParseUint(string(command.Excerpt(arg)), 10, 64)
	if err != nil {
		return 0, refusal.Error("ERR invalid cursor")
	}
	return cursor, nil
}

// StartScanPage reads the options that follow the cursor.
func StartScanPage(c *command.Call, options [][]byte, takesType bool) (p ScanPage, err error) {
	p = ScanPage{left: defaultScanCount, start: len(c.Out)}
	for len(options) > 0 && err == nil {
		option, words := options, 2
		switch {
		case command.IsWord(option[0], "NOVALUES") && c.Command.Name != "HSCAN":
			err = refusal.Error("ERR NOVALUES option can only be used in HSCAN")
		case command.IsWord(option[0], "NOVALUES"):
			p.noValues, words = true, 1
		case len(option) < 2:
			err = command.ErrSyntax
		case command.IsWord(option[0], "MATCH"):
			p.pattern = option[1]
		case command.IsWord(option[0], "TYPE") && takesType:
			p.Kind = option[1]
		case !command.IsWord(option[0], "COUNT"):
			err = command.ErrSyntax
		default:
			if p.left, err = command.ParseInteger(option[1]); err == nil && p.left < 1 {
				err = command.ErrSyntax
			}
		}
		options = options[min(words, len(options)):]
	}
	return p, err
}

// Offer adds elements to the page if the first matches, and reports whether there is room for more.
func (p *ScanPage) Offer(c *command.Call, elements ...[]byte) bool {
	if len(elements) > 0 && (p.pattern == nil || c.Matches(p.pattern, elements[0])) {
		if p.noValues {
			elements = elements[:1]
		}
		for _, element := range elements {
			c.Bulk(element)
		}
		p.elements += len(elements)
	}
	p.left--
	return p.left > 0 && len(c.Out)-p.start < maxScanPageBytes
}

// Finish puts the next cursor and the count before the elements.
func (p *ScanPage) Finish(c *command.Call, next uint64) {
	var head resp.Writer
	head.Array(2)
	head.BulkString(strconv.FormatUint(next, 10))
	head.Array(p.elements)
	c.Out = slices.Insert(c.Out, p.start, head.Out...)
}
