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
var Lists listTable

type listTable struct{}

var _ = define(table{
	sections: []byte{sectionListNames, sectionLists}, cached: onRead,
	dump: func(x *exporter, a *Account) {
		for _, name := range Lists.Names(x.Reader, a) {
			r := dump.Record{Type: dump.TypeList, User: a.Name, List: dump.Text(name)}
			x.writeSet(r, listSet(a.Incarnation, r.List), func(Member) bool { return true })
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

func listSet(user Incarnation, list []byte) set { return set(user.key(sectionLists).Digest(list)) }

// Members returns a list's feeds, ascending.
func (listTable) Members(r *Reader, user Incarnation, list []byte) []uint32 {
	return listSet(user, list).ids(r)
}

// Size counts a list's feeds.
func (listTable) Size(r *Reader, user Incarnation, list []byte) (members int64) {
	r.Read(user.key(sectionListNames).Digest(list), func(d *record.Decoder) { members, _ = d.Int(), d.Raw() })
	return members
}

// Names returns the names of a user's lists, sorted.
func (listTable) Names(r *Reader, user *Account) (names []string) {
	if user.lists > 0 {
		r.Under(user.key(sectionListNames), nil, func(rest, d *record.Decoder) bool {
			rest.Raw()
			d.Int()
			names = append(names, string(d.Raw()))
			return true
		})
	}
	slices.Sort(names)
	return names
}

// Edit adds feeds to a list or removes them, and returns how many changed.
func (listTable) Edit(tx *Tx, user *Draft, list []byte, feeds []uint32, add bool) (int64, error) {
	before, directory := Lists.Size(&tx.Reader, user.Incarnation, list), user.key(sectionListNames).Digest(list)
	edit := listSet(user.Incarnation, list).plan(tx, before, feeds, func(*Member, bool) bool { return add })
	changed, after := max(edit.growth, -edit.growth), before+edit.growth
	switch {
	case changed == 0:
		return 0, nil
	case after > MaxSetSize:
		return 0, refusal.Errorf("ERR list %q would have more than %d members, which is the limit", list, MaxSetSize)
	case before == 0 && user.lists >= MaxLists:
		return 0, refusal.Errorf("ERR %q has %d lists, which is the limit", user.Name, MaxLists)
	case before == 0:
		tx.edit(user).lists++
	}
	if edit.write(tx); after == 0 {
		tx.edit(user).lists--
		tx.delete(directory)
	} else {
		tx.set(directory, tx.value().Int(after).Raw(list))
	}
	return changed, nil
}
