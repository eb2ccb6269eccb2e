package dump

import (
	"errors"
	"fmt"

	"feedline/engine/keyspace"
)

const (
	// maxSequence is half of what fits 53 bits, as generated ids must. Sequences
	// follow the time in microseconds, and reach it in the year 2112.
	maxSequence = 1 << 52
	// MaxMuteExpires is in the year 4199, past the end of the longest mute.
	MaxMuteExpires = 1 << 46
)

// check refuses values that no server writes, and that would be misread or break one later.
func (r *Record) check() error {
	switch {
	case min(r.Sequence, r.Records, r.Time, r.Edited, r.Expires, r.FieldExpires, r.Offset, r.DB) < 0 || r.Score < 0:
		return errors.New("the record has a negative number")
	case r.Sequence > maxSequence:
		return fmt.Errorf("the sequence %d is above the limit of %d, and would leave no room for new ids", r.Sequence, maxSequence)
	case r.Type == TypeMute && r.Expires > MaxMuteExpires:
		return fmt.Errorf("the mute expires at %d, above the limit of %d; give Unix milliseconds", r.Expires, MaxMuteExpires)
	case r.DB >= keyspace.Databases:
		return fmt.Errorf("the db %d is not one of 0 to %d", r.DB, keyspace.Databases-1)
	case len(r.RepostOf) > 0 && (len(r.Body)+len(r.ReplyTo)+len(r.To) > 0 || r.Only):
		return errors.New("a post with repostof cannot have body, replyto, to or only")
	}
	return nil
}
