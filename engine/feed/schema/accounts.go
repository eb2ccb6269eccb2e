package schema

import (
	"bytes"
	"slices"
	"strings"

	"feedline/engine/feed/record"
)

const (
	spaceAccounts = 'A'
	spaceNames    = 'N'
)

// Accounts holds users and feeds, which share one namespace. Ids count up from 1 and are never reused.
var Accounts accountTable

type accountTable struct{}

var (
	_ = Define(Table{Spaces: []byte{spaceAccounts}, Cached: dense, Busy: true})
	_ = Define(Table{Spaces: []byte{spaceNames}, Cached: dense})
)

// Account is a user or feed. The zero value, which an unknown name gives, owns nothing.
type Account struct {
	Incarnation
	Name []byte

	Posts, Followers, Following int64
	Mutes, Blocks, Lists        int64
	Blockers                    int64 // others' blocks on this account, which outlive its erasure
	Received                    int64 // posts sent TO it, which do too
	Requests, Requested         int64 // to follow it, and of its own
	Keywords                    int64

	ListsChanged uint64
	PostsToLists bool // it has had a list as an audience, so a place in one may change what a member sees

	FirstPost uint64 // where the purge after an erasure starts
	Changed   uint64 // when its sources or filters last changed

	SeenMark
	NotificationsSeen uint64 // groups with activity at or above this are unseen
}

func (a *Account) append(r record.Bytes) record.Bytes {
	return r.Text(a.Name).ID(a.Generation).
		Int(a.Posts).Int(a.Followers).Int(a.Following).
		Int(a.Mutes).Int(a.Blocks).Int(a.Lists).Int(a.Blockers).
		Uint(a.FirstPost).Uint(a.Changed).
		Int(a.Seen.Time).Uint(a.Seen.Seq).Uint(a.SeenArrival).Uint(a.NotificationsSeen).
		Int(a.Received).Int(a.Requests).Int(a.Requested).Int(a.Keywords).Uint(a.ListsChanged).Bool(a.PostsToLists)
}

func decodeAccount(id uint32, d *record.Decoder) Account {
	return Account{
		Name: d.Text(), Incarnation: Incarnation{id, d.ID()},
		Posts: d.Int(), Followers: d.Int(), Following: d.Int(),
		Mutes: d.Int(), Blocks: d.Int(), Lists: d.Int(), Blockers: d.Int(),
		FirstPost: d.Uint(), Changed: d.Uint(),
		SeenMark: SeenMark{Position{d.Int(), d.Uint()}, d.Uint()}, NotificationsSeen: d.Uint(),
		Received: d.Int(), Requests: d.Int(), Requested: d.Int(), Keywords: d.Int(), ListsChanged: d.Uint(), PostsToLists: d.Bool(),
	}
}

func accountKey(id uint32) record.Bytes { return record.Key(spaceAccounts).U32(id) }
func nameKey(name []byte) record.Bytes  { return record.Key(spaceNames).Raw(name) }

// ID returns 0 for a name that no account has.
func (accountTable) ID(r *Reader, name []byte) uint32 { return uint32(r.Number(nameKey(name))) }

// Get returns the account with an id.
func (accountTable) Get(r *Reader, id uint32) (a Account) {
	if r.drafts != nil && r.drafts.byID[id] != nil {
		return r.drafts.byID[id].Account
	} else if id != 0 {
		r.Read(accountKey(id), func(d *record.Decoder) { a = decodeAccount(id, d) })
	}
	return a
}

// Incarnation is Get, for a caller that has no drafts and needs nothing else.
func (accountTable) Incarnation(r *Reader, id uint32) (user Incarnation) {
	if id != 0 {
		r.Read(accountKey(id), func(d *record.Decoder) { _, user, _ = d.Text(), Incarnation{id, d.ID()}, d.Raw() })
	}
	return user
}

// IncarnationNamed is the same for Named.
func (t accountTable) IncarnationNamed(r *Reader, name []byte) Incarnation {
	return t.Incarnation(r, t.ID(r, name))
}

// Named returns the account with a name.
func (t accountTable) Named(r *Reader, name []byte) Account {
	return t.Get(r, t.ID(r, name))
}

// Expect notes that an account is about to be read.
func (accountTable) Expect(r *Reader, id uint32) { r.Expect(accountKey(id)) }

// ExpectNamed notes that a name is about to be looked up.
func (accountTable) ExpectNamed(r *Reader, name []byte) { r.Expect(nameKey(name)) }

// Name returns the name of an account.
func (accountTable) Name(r *Reader, id uint32) (name []byte) {
	r.Read(accountKey(id), func(d *record.Decoder) { name, _ = d.Text(), d.Raw() })
	return name
}

const (
	// maxExpectedNames is about what the processor's cache keeps until they are read.
	maxExpectedNames = 128
	usualNameBytes   = 12
)

// Names returns the names of some accounts.
func (t accountTable) Names(r *Reader, ids []uint32) []string {
	for _, id := range ids[:min(len(ids), maxExpectedNames)] {
		t.Expect(r, id)
	}
	r.Prefetch()
	names := make([]string, len(ids))
	var all strings.Builder // which they share, and which never changes what it has been given
	all.Grow(usualNameBytes * len(ids))
	for i, id := range ids {
		start := all.Len()
		all.Write(t.Name(r, id))
		names[i] = all.String()[start:]
	}
	return names
}

// Each visits the accounts from an id on.
func (accountTable) Each(r *Reader, from uint32, visit func(*Account) bool) {
	r.Under(record.Key(spaceAccounts), record.Bytes{}.U32(from), func(rest, d *record.Decoder) bool {
		a := decodeAccount(rest.U32(), d)
		return d.OK() && visit(&a)
	})
}

// InUse reports whether anything has the account since it was last erased.
func (a *Account) InUse(s *State) bool {
	blank := Account{Incarnation: a.Incarnation, Name: a.Name, Changed: a.Changed}
	return a.Generation == 0 || !bytes.Equal(a.append(nil), blank.append(nil)) || s.Private().Has(a.ID) || s.Suspended().Has(a.ID)
}

// Draft is an account as this commit has it.
type Draft struct {
	Account
	dirty bool // it differs from the batch
}

// accountDrafts is the accounts that a commit has looked at.
type accountDrafts struct {
	byID  map[uint32]*Draft
	slab  []Draft
	dirty []*Draft
}

// draftsPerSlab is enough for most commits.
const draftsPerSlab = 512

func (ds *accountDrafts) reset() {
	ds.byID, ds.slab, ds.dirty = record.RecycleMap(ds.byID), ds.slab[:0], record.Recycle(ds.dirty)
}

func (ds *accountDrafts) add(a Account) *Draft {
	if len(ds.slab) == cap(ds.slab) {
		ds.slab = make([]Draft, 0, draftsPerSlab)
	}
	ds.slab = append(ds.slab, Draft{Account: a})
	d := &ds.slab[len(ds.slab)-1]
	ds.byID[a.ID] = d
	return d
}

// Edit returns an account for changing.
func (tx *Tx) Edit(d *Draft) *Account {
	if !d.dirty {
		d.dirty, tx.accounts.dirty = true, append(tx.accounts.dirty, d)
	}
	return &d.Account
}

// Draft returns the account that a stored record names.
func (t accountTable) Draft(tx *Tx, id uint32) *Draft {
	if d := tx.accounts.byID[id]; d != nil {
		return d
	}
	return tx.accounts.add(t.Get(&tx.Reader, id))
}

// Find returns the account with a name, or nil.
func (t accountTable) Find(tx *Tx, name []byte) *Draft {
	if id := t.ID(&tx.Reader, name); id != 0 {
		return t.Draft(tx, id)
	}
	return nil
}

// Ensure returns the account with a name, and makes it at first use.
func (t accountTable) Ensure(tx *Tx, name []byte) *Draft {
	if d := t.Find(tx, name); d != nil {
		return d
	}
	tx.state.accounts++
	d := tx.accounts.add(Account{Incarnation: Incarnation{ID: tx.state.accounts}, Name: name})
	tx.Set(nameKey(name), tx.Value().ID(tx.Edit(d).ID))
	return d
}

// EnsureAll returns the ids of names, ascending and distinct.
func (t accountTable) EnsureAll(tx *Tx, names [][]byte) []uint32 {
	ids := make([]uint32, len(names))
	for i, name := range names {
		ids[i] = t.Ensure(tx, name).ID
	}
	return SortedSet(ids)
}

// FindAll is EnsureAll that leaves out unknown names, and reports whether there were any.
func (t accountTable) FindAll(tx *Tx, names [][]byte) (ids []uint32, unknown bool) {
	for _, name := range names {
		if d := t.Find(tx, name); d != nil {
			ids = append(ids, d.ID)
		} else {
			unknown = true
		}
	}
	return SortedSet(ids), unknown
}

func SortedSet(ids []uint32) []uint32 {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Living returns the account if this is its present incarnation, or nil.
func (t accountTable) Living(tx *Tx, user Incarnation) *Draft {
	if d := t.Draft(tx, user.ID); d.Incarnation == user {
		return d
	}
	return nil
}

func (accountTable) flush(tx *Tx) {
	for _, d := range tx.accounts.dirty {
		d.dirty = false
		Accounts.Put(tx, &d.Account)
	}
	tx.accounts.dirty = record.Recycle(tx.accounts.dirty)
}

// EachNamed visits the accounts whose names have a prefix, in the order of their names.
func (accountTable) EachNamed(r *Reader, prefix []byte, visit func(id uint32) bool) {
	r.Under(nameKey(prefix), nil, func(rest, d *record.Decoder) bool {
		rest.Raw()
		return visit(d.ID())
	})
}

// SeenMark is how far a user has read a timeline.
type SeenMark struct {
	Seen        Position // entries at or above this gap are unread
	SeenArrival uint64   // and so are those a little below it that arrived after this
}

// Put writes a record at once. An operation changes a Draft instead.
func (accountTable) Put(tx *Tx, a *Account) { tx.Set(accountKey(a.ID), a.append(tx.Value())) }
