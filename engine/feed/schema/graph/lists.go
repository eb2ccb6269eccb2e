package graph

import (
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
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

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionListNames, sectionLists}, Cached: schema.OnRead,
	Dump: func(x *schema.Exporter, a *schema.Account) {
		for _, name := range Lists.Names(x.Reader, a) {
			r := dump.Record{Type: dump.TypeList, User: a.Name, List: dump.Text(name)}
			writeSet(x, r, listSet(a.Incarnation, ListKey(r.List)), func(m schema.Member) bool { return keepsPlace(x.Reader, m) })
		}
	},
	Restore: map[string]schema.Restorer{dump.TypeList: {
		Names: func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.List} },
		Apply: func(tx *schema.Tx, r *dump.Record) error {
			_, err := Lists.Edit(tx, schema.Accounts.Ensure(tx, r.User), r.List, schema.Accounts.EnsureAll(tx, dump.Plain(r.Feeds)), true)
			return err
		},
	}},
})

// ListKey stands for a list's name in keys.
func ListKey(name []byte) []byte { return record.Bytes{}.Digest(name) }

func listSet(user schema.Incarnation, key []byte) set { return set(user.Key(sectionLists).Raw(key)) }

func keepsPlace(r *schema.Reader, m schema.Member) bool {
	return m.Seq >= schema.Marks.ErasedAt(r, m.ID)
}

// Members returns a list's feeds, ascending, and the latest erasure that took one away.
func (t listTable) Members(r *schema.Reader, user schema.Incarnation, list []byte) (ids []uint32, changed uint64) {
	key := ListKey(list)
	_, places := t.Describe(r, user, key)
	listSet(user, key).each(r, places, func(m schema.Member) bool {
		if keepsPlace(r, m) {
			ids = append(ids, m.ID)
		} else {
			changed = max(changed, schema.Marks.ErasedAt(r, m.ID))
		}
		return true
	})
	return ids, changed
}

// Describe returns a list's name, and how many places it has stored.
func (listTable) Describe(r *schema.Reader, user schema.Incarnation, key []byte) (name []byte, places int64) {
	r.Read(user.Key(sectionListNames).Raw(key), func(d *record.Decoder) { places, name = d.Int(), d.Raw() })
	return name, places
}

// Size is at least the number of a list's feeds.
func (t listTable) Size(r *schema.Reader, user schema.Incarnation, list []byte) int64 {
	_, places := t.Describe(r, user, ListKey(list))
	return places
}

func (t listTable) has(r *schema.Reader, user schema.Incarnation, key []byte, feed uint32) bool {
	_, places := t.Describe(r, user, key)
	m, found := listSet(user, key).get(r, places, feed)
	return found && keepsPlace(r, m)
}

func (listTable) stored(r *schema.Reader, user *schema.Account) (names []string) {
	if user.Lists > 0 {
		r.Under(user.Key(sectionListNames), nil, func(rest, d *record.Decoder) bool {
			rest.Raw()
			d.Int()
			names = append(names, string(d.Raw()))
			return true
		})
	}
	return names
}

// Names returns the names of a user's lists, sorted.
func (t listTable) Names(r *schema.Reader, user *schema.Account) []string {
	names := t.stored(r, user)
	if r.State.Marked(schema.MarkErased).Len() > 0 {
		names = slices.DeleteFunc(names, func(name string) bool {
			empty := true
			listSet(user.Incarnation, ListKey([]byte(name))).each(r, 0, func(m schema.Member) bool { empty = !keepsPlace(r, m); return empty })
			return empty
		})
	}
	slices.Sort(names)
	return names
}

// Edit adds feeds to a list or removes them, and returns how many changed.
func (t listTable) Edit(tx *schema.Tx, user *schema.Draft, list []byte, feeds []uint32, add bool) (int64, error) {
	var changed []uint32
	before, key := t.Size(&tx.Reader, user.Incarnation, list), ListKey(list)
	edit := listSet(user.Incarnation, key).plan(tx, before, feeds, func(m *schema.Member, isMember bool) bool {
		if add != (isMember && keepsPlace(&tx.Reader, *m)) {
			changed, m.Seq = append(changed, m.ID), schema.Marks.ErasedAt(&tx.Reader, m.ID)
		}
		return add
	})
	after := before + edit.growth
	switch {
	case len(edit.chunks) == 0:
		return 0, nil
	case after > schema.MaxSetSize:
		return 0, refusal.Errorf("ERR list %q would have more than %d members, which is the limit", list, schema.MaxSetSize)
	case before == 0 && user.Lists >= schema.MaxLists:
		return 0, refusal.Errorf("ERR %q has %d lists, which is the limit", user.Name, schema.MaxLists)
	case before == 0:
		tx.Edit(user).Lists++
	case after == 0:
		tx.Edit(user).Lists--
	}
	edit.write(tx)
	tx.Put(after, user.Key(sectionListNames).Raw(key), tx.Value().Int(after).Raw(list))
	if len(changed) > 0 && !tx.Released {
		tx.Edit(user).ListsChanged = tx.State.Seq
		tx.Affect(user, schema.ListsEdited)
	}
	for i := 0; i < len(changed) && user.PostsToLists; i++ {
		sourcesChanged(tx, schema.Accounts.Draft(tx, changed[i]), schema.FiltersEdited, tx.State.Seq, user.ID)
	}
	return int64(len(changed)), nil
}

// Part takes two accounts out of each other's lists.
func (t listTable) Part(tx *schema.Tx, a, b *schema.Draft) {
	for _, pair := range [...][2]*schema.Draft{{a, b}, {b, a}} {
		for _, name := range t.stored(&tx.Reader, &pair[0].Account) {
			_, _ = t.Edit(tx, pair[0], []byte(name), []uint32{pair[1].ID}, false) // only adding is refused
		}
	}
}
