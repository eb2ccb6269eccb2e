package node

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written as in redis.conf: 1kb is 1,024 and 1k is 1,000.
type Size int64

var binaryUnits = strings.NewReplacer("kb", "kib", "mb", "mib", "gb", "gib", "tb", "tib")

// UnmarshalText reads a size such as 256mb.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(binaryUnits.Replace(strings.ToLower(string(text))))
	if err != nil || bytes > math.MaxInt64/4 {
		return fmt.Errorf("%.40q is not a size such as 256mb or 2gb", text)
	}
	*s = Size(bytes)
	return nil
}
