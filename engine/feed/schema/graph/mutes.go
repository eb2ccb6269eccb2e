package graph

import (
	"bytes"
	"cmp"
	"math"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

const sectionMutes = 'm'

// Mutes holds whom each user has muted. An expired mute stays for a while, so that FCHANGES can tell that a filter changed.
var Mutes muteTable

type muteTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionMutes}, Cached: schema.OnRead,
	Dump: func(x *schema.Exporter, a *schema.Account) {
		Mutes.Each(x.Reader, a, 0, func(other uint32, m Mute) bool {
			for reposts, until := range [...]Until{m.All, m.Reposts} {
				if until.Holds(x.Now) {
					x.Write(dump.Record{Type: dump.TypeMute, User: a.Name, Other: x.Name(other), RepostsOnly: reposts == 1, Expires: until.Expiry()})
				}
			}
			return true
		})
	},
	Restore: map[string]schema.Restorer{dump.TypeMute: {Names: schema.UserAndOther, Apply: func(tx *schema.Tx, r *dump.Record) (err error) {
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

func muteKey(user schema.Incarnation, other uint32) record.Bytes {
	return user.Key(sectionMutes).U32(other)
}

// Get returns a stored mute, which may have run out.
func (muteTable) Get(r *schema.Reader, user *schema.Account, other uint32) (m Mute) {
	if user.Mutes > 0 {
		r.Read(muteKey(user.Incarnation, other), func(d *record.Decoder) { m = decodeMute(d) })
	}
	return m
}

// Each visits a user's stored mutes from an account on.
func (muteTable) Each(r *schema.Reader, user *schema.Account, from uint32, visit func(other uint32, m Mute) bool) {
	if user.Mutes > 0 {
		r.Under(user.Key(sectionMutes), record.Bytes{}.U32(from), func(rest, d *record.Decoder) bool {
			return visit(rest.U32(), decodeMute(d))
		})
	}
}

// Put reports whether anything changed.
func (t muteTable) Put(tx *schema.Tx, name, otherName []byte, repostsOnly bool, until Until) (bool, error) {
	if bytes.Equal(name, otherName) {
		return false, refusal.Errorf("ERR %q cannot mute themselves", name)
	}
	user, other := schema.Accounts.Ensure(tx, name), schema.Accounts.Ensure(tx, otherName)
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
		if n := user.Mutes; n >= schema.MaxSetSize || n > 0 && n&(n-1) == 0 {
			t.dropExpired(tx, user)
		}
		if user.Mutes >= schema.MaxSetSize {
			return false, refusal.Errorf("ERR %q mutes %d accounts, which is the limit", name, schema.MaxSetSize)
		}
		tx.Edit(user).Mutes++
	}
	tx.Set(muteKey(user.Incarnation, other.ID), m.append(tx.Value()))
	if int64(m.Ends()) < tx.FirstExpiries[user.Incarnation] {
		tx.FirstExpiries[user.Incarnation] = int64(m.Ends())
	}
	sourcesChanged(tx, user, schema.FiltersEdited, tx.State.Seq, other.ID)
	return true, nil
}

// maxFirstExpiries bounds the notes. Without one, a user's mutes are scanned once more.
const maxFirstExpiries = 1 << 14

func (t muteTable) dropExpired(tx *schema.Tx, user *schema.Draft) {
	if tx.Now < tx.FirstExpiries[user.Incarnation] {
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
	if tx.FirstExpiries == nil || len(tx.FirstExpiries) > maxFirstExpiries {
		tx.FirstExpiries = map[schema.Incarnation]int64{}
	}
	if user.Mutes >= FewFilters && tx.Err == nil {
		tx.FirstExpiries[user.Incarnation] = first
	}
}

func (muteTable) drop(tx *schema.Tx, user *schema.Draft, other uint32) {
	tx.Edit(user).Mutes--
	tx.Delete(muteKey(user.Incarnation, other))
}

// Remove reports whether there was a mute that held.
func (t muteTable) Remove(tx *schema.Tx, user, other *schema.Draft) bool {
	found := t.Get(&tx.Reader, &user.Account, other.ID).Ends().Holds(tx.Now)
	if found {
		t.drop(tx, user, other.ID)
		sourcesChanged(tx, user, schema.FiltersEdited, tx.State.Seq, other.ID)
	}
	return found
}
