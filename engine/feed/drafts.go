package feed

import (
	"cmp"
	"slices"
)

// draft is an account as this commit has it.
type draft struct {
	account
	all    *drafts
	cached bool // memory had it
	dirty  bool // it differs from the batch
	edited bool // it differs from memory
}

// edit returns the account for changing.
func (d *draft) edit() *account {
	if !d.dirty {
		d.all.dirty = append(d.all.dirty, dirtyDraft{d.id, d})
	}
	d.dirty, d.edited = true, true
	return &d.account
}

// drafts is the accounts that a commit has looked at. A cached account notes
// which draft is its own, so that a bulk follow pays one look-up for each feed.
// The maps hold the rest.
type drafts struct {
	commit uint64 // counts up, so that the notes of earlier commits need no clearing
	all    []*draft
	dirty  []dirtyDraft
	byID   map[uint32]*draft
	byName map[string]*draft
}

// dirtyDraft repeats the id, so that sorting stays within one array.
type dirtyDraft struct {
	id    uint32
	draft *draft
}

// maxReusedDrafts is how many are kept from one commit for the next.
const maxReusedDrafts = 1 << 16

func (ds *drafts) next() drafts {
	all, dirty := ds.all[:0], ds.dirty[:0]
	if cap(all) > maxReusedDrafts {
		all, dirty = nil, nil
	}
	return drafts{ds.commit + 1, all, dirty, reuse(ds.byID), reuse(ds.byName)}
}

func (ds *drafts) add(a account, cached bool) *draft {
	n := len(ds.all)
	ds.all = slices.Grow(ds.all, 1)[:n+1]
	if ds.all[n] == nil {
		ds.all[n] = new(draft)
	}
	d := ds.all[n]
	*d = draft{account: a, all: ds, cached: cached}
	if !cached {
		ds.byID[d.id], ds.byName[d.name] = d, d
	}
	return d
}

// cachedDraft returns the draft of an account that memory holds, or nil.
// The account then stays in memory until the commit is installed.
func (tx *Tx) cachedDraft(find func(*accountCache) *cachedAccount) (d *draft) {
	tx.memory.shared(func() {
		cache := &tx.memory.accounts
		switch a := find(cache); {
		case a == nil:
		case a.commit == tx.drafts.commit:
			d = tx.drafts.all[a.draft]
		default:
			cache.commit, a.commit, a.draft = tx.drafts.commit, tx.drafts.commit, int32(len(tx.drafts.all))
			d = tx.drafts.add(cache.whole(a), true)
		}
	})
	return d
}

// account returns the account that a stored record names.
func (tx *Tx) account(id uint32) *draft {
	if d := tx.drafts.byID[id]; d != nil {
		return d
	}
	if d := tx.cachedDraft(func(c *accountCache) *cachedAccount { return c.byID.get(id) }); d != nil {
		return d
	}
	var a account
	tx.withoutBatch(func() { a = tx.storedAccount(id) })
	return tx.drafts.add(a, false)
}

// withoutBatch is for reading an account that has no draft, which the batch therefore lacks.
// Reading through the batch would make it index all that the commit writes.
func (tx *Tx) withoutBatch(read func()) {
	tx.reader = tx.service.store
	read()
	tx.reader = tx.batch
}

// find returns the account with a name, or nil.
func (tx *Tx) find(name []byte) *draft {
	if d := tx.drafts.byName[string(name)]; d != nil {
		return d
	}
	if d := tx.cachedDraft(func(c *accountCache) *cachedAccount { return c.named(name) }); d != nil {
		return d
	}
	var id uint32
	if tx.withoutBatch(func() { id = tx.storedID(name) }); id != 0 {
		return tx.account(id)
	}
	return nil
}

// ensure returns the account with a name, and makes it at first use.
func (tx *Tx) ensure(name []byte) *draft {
	if d := tx.find(name); d != nil {
		return d
	}
	tx.state.accounts++
	d := tx.drafts.add(account{string(name), standing{life: life{id: tx.state.accounts}}}, false)
	tx.set(nameKey(name), tx.value().id(d.edit().id))
	return d
}

// living returns the account if l is its present life, or nil.
func (tx *Tx) living(l life) *draft {
	if d := tx.account(l.id); d.life == l {
		return d
	}
	return nil
}

// writeDrafts writes in key order, which the store takes far faster than any other.
func (tx *Tx) writeDrafts() {
	dirty := tx.drafts.dirty
	slices.SortFunc(dirty, func(a, b dirtyDraft) int { return cmp.Compare(a.id, b.id) })
	for _, d := range dirty {
		d.draft.dirty = false
		tx.set(accountKey(d.id), tx.value().account(&d.draft.account))
	}
	tx.drafts.dirty = dirty[:0]
}
