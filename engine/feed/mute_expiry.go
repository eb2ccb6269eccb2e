package feed

import "math"

const (
	// minNotedMutes is the fewest mutes of a user whose scan is worth avoiding.
	minNotedMutes = 64
	// maxNotedMuters bounds the notes. Without one, a user's mutes are scanned once more.
	maxNotedMuters = 1 << 14
)

// muteExpiries notes, for users with many mutes, a time before which none of them expires. It
// only spares scans that would drop nothing, so nodes decide alike whether or not they have a note.
type muteExpiries struct {
	of    *memory // the notes are void once the store has been replaced
	first map[life]int64
}

func (tx *Tx) firstMuteExpiries() map[life]int64 {
	if notes := &tx.muteExpiries; notes.of != tx.memory || len(notes.first) > maxNotedMuters {
		*notes = muteExpiries{tx.memory, map[life]int64{}}
	}
	return tx.muteExpiries.first
}

// noteMute follows the writing of a mute.
func (tx *Tx) noteMute(user life, m mute) {
	if notes := tx.firstMuteExpiries(); m.until != 0 && m.until < notes[user] {
		notes[user] = m.until
	}
}

func (tx *Tx) dropExpiredMutes(user *draft) {
	notes := tx.firstMuteExpiries()
	if tx.now < notes[user.life] {
		return
	}
	first := int64(math.MaxInt64)
	tx.under(user.key(ownMutes), func(rest, d *decoder) bool {
		if other, m := rest.u32(), d.mute(); !m.holds(tx.now) {
			tx.dropMute(user, other)
		} else if m.until != 0 {
			first = min(first, m.until)
		}
		return true
	})
	if user.mutes >= minNotedMutes && tx.err == nil {
		notes[user.life] = first
	}
}
