package schema

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const (
	sectionListNames = 'd'
	sectionLists     = 'l'
)

// Lists holds each user's named sets of feeds. An empty list does not exist.
// A place that is older than its member's erasure has lapsed, though it stays stored.
var Lists listTable

type listTable struct{}

var _ = define(table{
	sections: []byte{sectionListNames, sectionLists}, cached: onRead,
	dump: func(x *exporter, a *Account) {
		for _, name := range Lists.Names(x.Reader, a) {
			r := dump.Record{Type: dump.TypeList, User: a.Name, List: dump.Text(name)}
			x.writeSet(r, listSet(a.Incarnation, ListKey(r.List)), x.keepsPlace)
		}
	},
	restore: map[string]restorer{dump.TypeList: {
		func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.List} },
		func(tx *Tx, r *dump.Record) error {
			_, err := Lists.Edit(tx, Accounts.Ensure(tx, r.User), r.List, Accounts.EnsureAll(tx, dump.Plain(r.Feeds)), true)
			return err
		},
	}},
})

// ListKey stands for a list's name in keys.
func ListKey(name []byte) []byte { return record.Bytes{}.Digest(name) }

func listSet(user Incarnation, key []byte) set { return set(user.key(sectionLists).Raw(key)) }

func (r *Reader) keepsPlace(m Member) bool { return m.Seq >= Marks.ErasedAt(r, m.ID) }

// Members returns a list's feeds, ascending, and the latest erasure that took one away.
func (t listTable) Members(r *Reader, user Incarnation, list []byte) (ids []uint32, changed uint64) {
	key := ListKey(list)
	_, places := t.describe(r, user, key)
	listSet(user, key).each(r, places, func(m Member) bool {
		if r.keepsPlace(m) {
			ids = append(ids, m.ID)
		} else {
			changed = max(changed, Marks.ErasedAt(r, m.ID))
		}
		return true
	})
	return ids, changed
}

// describe returns a list's name, and how many places it has stored.
func (listTable) describe(r *Reader, user Incarnation, key []byte) (name []byte, places int64) {
	r.Read(user.key(sectionListNames).Raw(key), func(d *record.Decoder) { places, name = d.Int(), d.Raw() })
	return name, places
}

// Size is at least the number of a list's feeds.
func (t listTable) Size(r *Reader, user Incarnation, list []byte) int64 {
	_, places := t.describe(r, user, ListKey(list))
	return places
}

func (t listTable) has(r *Reader, user Incarnation, key []byte, feed uint32) bool {
	_, places := t.describe(r, user, key)
	m, found := listSet(user, key).get(r, places, feed)
	return found && r.keepsPlace(m)
}

func (listTable) stored(r *Reader, user *Account) (names []string) {
	if user.lists > 0 {
		r.Under(user.key(sectionListNames), nil, func(rest, d *record.Decoder) bool {
			rest.Raw()
			d.Int()
			names = append(names, string(d.Raw()))
			return true
		})
	}
	return names
}

// Names returns the names of a user's lists, sorted.
func (t listTable) Names(r *Reader, user *Account) []string {
	names := t.stored(r, user)
	if r.State.marked[markErased].Len() > 0 {
		names = slices.DeleteFunc(names, func(name string) bool {
			empty := true
			listSet(user.Incarnation, ListKey([]byte(name))).each(r, 0, func(m Member) bool { empty = !r.keepsPlace(m); return empty })
			return empty
		})
	}
	slices.Sort(names)
	return names
}

// Edit adds feeds to a list or removes them, and returns how many changed.
func (t listTable) Edit(tx *Tx, user *Draft, list []byte, feeds []uint32, add bool) (int64, error) {
	var changed []uint32
	before, key := t.Size(&tx.Reader, user.Incarnation, list), ListKey(list)
	edit := listSet(user.Incarnation, key).plan(tx, before, feeds, func(m *Member, isMember bool) bool {
		if add != (isMember && tx.keepsPlace(*m)) {
			changed, m.Seq = append(changed, m.ID), Marks.ErasedAt(&tx.Reader, m.ID)
		}
		return add
	})
	after := before + edit.growth
	switch {
	case len(edit.chunks) == 0:
		return 0, nil
	case after > MaxSetSize:
		return 0, refusal.Errorf("ERR list %q would have more than %d members, which is the limit", list, MaxSetSize)
	case before == 0 && user.lists >= MaxLists:
		return 0, refusal.Errorf("ERR %q has %d lists, which is the limit", user.Name, MaxLists)
	case before == 0:
		tx.edit(user).lists++
	case after == 0:
		tx.edit(user).lists--
	}
	edit.write(tx)
	tx.put(after, user.key(sectionListNames).Raw(key), tx.value().Int(after).Raw(list))
	if len(changed) > 0 && !tx.Released {
		tx.edit(user).ListsChanged = tx.state.Seq
		tx.affect(user, ListsEdited)
	}
	for i := 0; i < len(changed) && user.postsToLists; i++ {
		sourcesChanged(tx, Accounts.Draft(tx, changed[i]), FiltersEdited, tx.state.Seq, user.ID)
	}
	return int64(len(changed)), nil
}

// Part takes two accounts out of each other's lists.
func (t listTable) Part(tx *Tx, a, b *Draft) {
	for _, pair := range [...][2]*Draft{{a, b}, {b, a}} {
		for _, name := range t.stored(&tx.Reader, &pair[0].Account) {
			_, _ = t.Edit(tx, pair[0], []byte(name), []uint32{pair[1].ID}, false) // only adding is refused
		}
	}
}
