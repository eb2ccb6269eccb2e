package schema

import (
	"bytes"
	"math"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const sectionMutes = 'm'

// Mutes holds whom each user has muted. An expired mute stays for a while, so that FCHANGES can tell that a filter changed.
var Mutes muteTable

type muteTable struct{}

var _ = define(table{
	sections: []byte{sectionMutes}, cached: onRead,
	dump: func(x *exporter, a *Account) {
		Mutes.Each(x.Reader, a, 0, func(other uint32, m Mute) bool {
			return !m.Holds(x.now) ||
				x.write(dump.Record{Type: dump.TypeMute, User: a.Name, Other: x.name(other), RepostsOnly: m.RepostsOnly, Expires: m.Until})
		})
	},
	restore: map[string]restorer{dump.TypeMute: {userAndOther, func(tx *Tx, r *dump.Record) (err error) {
		if m := (Mute{r.RepostsOnly, r.Expires}); m.Holds(tx.Now) {
			_, err = Mutes.Put(tx, r.User, r.Other, m)
		}
		return err
	}}},
})

// Mute is one user's mute of another.
type Mute struct {
	RepostsOnly bool
	Until       int64 // 0 is for good
}

// Holds reports whether the mute has not run out.
func (m Mute) Holds(now int64) bool { return m.Until == 0 || now < m.Until }

func (m Mute) append(r record.Bytes) record.Bytes { return r.Bool(m.RepostsOnly).Int(m.Until) }
func decodeMute(d *record.Decoder) Mute           { return Mute{d.Bool(), d.Int()} }

func muteKey(user Incarnation, other uint32) record.Bytes { return user.key(sectionMutes).U32(other) }

// Get returns a stored mute, which may have run out.
func (muteTable) Get(r *Reader, user *Account, other uint32) (m Mute, found bool) {
	found = user.Mutes > 0 && r.Read(muteKey(user.Incarnation, other), func(d *record.Decoder) { m = decodeMute(d) })
	return m, found
}

// Each visits a user's stored mutes from an account on.
func (muteTable) Each(r *Reader, user *Account, from uint32, visit func(other uint32, m Mute) bool) {
	if user.Mutes > 0 {
		r.Under(user.key(sectionMutes), record.Bytes{}.U32(from), func(rest, d *record.Decoder) bool {
			return visit(rest.U32(), decodeMute(d))
		})
	}
}

// Put reports whether anything changed.
func (t muteTable) Put(tx *Tx, name, otherName []byte, m Mute) (bool, error) {
	if bytes.Equal(name, otherName) {
		return false, refusal.Errorf("ERR %q cannot mute themselves", name)
	}
	user, other := Accounts.Ensure(tx, name), Accounts.Ensure(tx, otherName)
	old, found := t.Get(&tx.Reader, &user.Account, other.ID)
	if found && old == m {
		return false, nil
	}
	if !found {
		// At each doubling, so that the scans add up to linear time.
		if n := user.Mutes; n >= MaxSetSize || n > 0 && n&(n-1) == 0 {
			t.dropExpired(tx, user)
		}
		if user.Mutes >= MaxSetSize {
			return false, refusal.Errorf("ERR %q mutes %d accounts, which is the limit", name, MaxSetSize)
		}
		tx.edit(user).Mutes++
	}
	tx.set(muteKey(user.Incarnation, other.ID), m.append(tx.value()))
	if m.Until != 0 && m.Until < tx.firstExpiries[user.Incarnation] {
		tx.firstExpiries[user.Incarnation] = m.Until
	}
	sourcesChanged(tx, user, FiltersEdited, tx.state.Seq, other.ID)
	return true, nil
}

// firstExpiries notes, for users with many mutes, a time before which none of them expires. It
// only spares scans that would drop nothing, so nodes decide alike whether or not they have a note.
type firstExpiries map[Incarnation]int64

// maxFirstExpiries bounds the notes. Without one, a user's mutes are scanned once more.
const maxFirstExpiries = 1 << 14

func (t muteTable) dropExpired(tx *Tx, user *Draft) {
	if tx.Now < tx.firstExpiries[user.Incarnation] {
		return
	}
	first := int64(math.MaxInt64)
	t.Each(&tx.Reader, &user.Account, 0, func(other uint32, m Mute) bool {
		if !m.Holds(tx.Now) {
			t.drop(tx, user, other)
		} else if m.Until != 0 {
			first = min(first, m.Until)
		}
		return true
	})
	if tx.firstExpiries == nil || len(tx.firstExpiries) > maxFirstExpiries {
		tx.firstExpiries = firstExpiries{}
	}
	if user.Mutes >= FewFilters && tx.Err == nil {
		tx.firstExpiries[user.Incarnation] = first
	}
}

func (muteTable) drop(tx *Tx, user *Draft, other uint32) {
	tx.edit(user).Mutes--
	tx.delete(muteKey(user.Incarnation, other))
}

// Remove reports whether there was a mute that held.
func (t muteTable) Remove(tx *Tx, user, other *Draft) bool {
	m, found := t.Get(&tx.Reader, &user.Account, other.ID)
	if found = found && m.Holds(tx.Now); found {
		t.drop(tx, user, other.ID)
		sourcesChanged(tx, user, FiltersEdited, tx.state.Seq, other.ID)
	}
	return found
}
