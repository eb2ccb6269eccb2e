package schema

import (
	"bytes"
	"cmp"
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
			for reposts, until := range [...]Until{m.All, m.Reposts} {
				if until.Holds(x.Now) {
					x.write(dump.Record{Type: dump.TypeMute, User: a.Name, Other: x.name(other), RepostsOnly: reposts == 1, Expires: until.Expiry()})
				}
			}
			return true
		})
	},
	restore: map[string]restorer{dump.TypeMute: {userAndOther, func(tx *Tx, r *dump.Record) (err error) {
		if until := UntilOf(r.Expires); until.Holds(tx.Now) {
			_, err = Mutes.Put(tx, r.User, r.Other, r.RepostsOnly, until)
		}
		return err
	}}},
})

// Until is when a mute or a filter ends. It is 0 if there is none.
type Until int64

const forGood Until = math.MaxInt64

// UntilOf takes a time of expiry, which is 0 for what does not expire.
func UntilOf(expiry int64) Until { return cmp.Or(Until(expiry), forGood) }

// Expiry is the reverse of UntilOf.
func (u Until) Expiry() int64 { return int64(u % forGood) }

// Holds reports whether it has not run out.
func (u Until) Holds(now int64) bool { return now < int64(u) }

// Mute is one user's two mutes of another, which are independent.
type Mute struct{ All, Reposts Until }

// Ends is when neither holds any more.
func (m Mute) Ends() Until { return max(m.All, m.Reposts) }

// append writes each that there is.
func (m Mute) append(r record.Bytes) record.Bytes {
	for reposts, until := range [...]Until{m.All, m.Reposts} {
		if until != 0 {
			r = r.Bool(reposts == 1).Int(until.Expiry())
		}
	}
	return r
}

func decodeMute(d *record.Decoder) (m Mute) {
	for range 2 {
		if !d.OK() {
			m.set(d.Bool(), UntilOf(d.Int()))
		}
	}
	return m
}

func (m *Mute) set(repostsOnly bool, until Until) {
	if repostsOnly {
		m.Reposts = until
	} else {
		m.All = until
	}
}

func muteKey(user Incarnation, other uint32) record.Bytes { return user.key(sectionMutes).U32(other) }

// Get returns a stored mute, which may have run out.
func (muteTable) Get(r *Reader, user *Account, other uint32) (m Mute) {
	if user.Mutes > 0 {
		r.Read(muteKey(user.Incarnation, other), func(d *record.Decoder) { m = decodeMute(d) })
	}
	return m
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
func (t muteTable) Put(tx *Tx, name, otherName []byte, repostsOnly bool, until Until) (bool, error) {
	if bytes.Equal(name, otherName) {
		return false, refusal.Errorf("ERR %q cannot mute themselves", name)
	}
	user, other := Accounts.Ensure(tx, name), Accounts.Ensure(tx, otherName)
	old := t.Get(&tx.Reader, &user.Account, other.ID)
	m := old
	if tx.Released { // one took the place of the other
		m = Mute{}
	}
	if m.set(repostsOnly, until); m == old {
		return false, nil
	}
	if old.Ends() == 0 {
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
	if int64(m.Ends()) < tx.firstExpiries[user.Incarnation] {
		tx.firstExpiries[user.Incarnation] = int64(m.Ends())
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
		if !m.Ends().Holds(tx.Now) {
			t.drop(tx, user, other)
		} else {
			first = min(first, int64(m.Ends()))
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
	found := t.Get(&tx.Reader, &user.Account, other.ID).Ends().Holds(tx.Now)
	if found {
		t.drop(tx, user, other.ID)
		sourcesChanged(tx, user, FiltersEdited, tx.state.Seq, other.ID)
	}
	return found
}
