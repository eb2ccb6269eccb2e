package feed

import (
	"hash/maphash"
	"sync/atomic"
	"unsafe"
)

// accountCache holds accounts without a pointer, unless a name is long.
type accountCache struct {
	byID      table[cachedAccount]
	byName    map[uint64]uint32 // by the name's hash; of two that share one, the later is found
	longNames map[uint32][]byte
	commit    uint64 // accounts with a draft in this commit are not evicted
}

// maxShortName has room for a UUID.
const maxShortName = 39

type cachedAccount struct {
	standing
	// The writer alone sets the next two, under any part of the memory lock.
	commit uint64
	draft  int32

	used      recent
	nameBytes uint8
	shortName [maxShortName]byte
}

// recent marks what has been used since eviction last looked at it.
type recent struct{ atomic.Bool }

// touch stores only when it must, since a store takes the cache line from other cores.
func (r *recent) touch() {
	if !r.Load() {
		r.Store(true)
	}
}

// mapEntryBytes is about what a small entry of a Go map takes, with its share of the empty ones.
const mapEntryBytes = 32

var nameSeed = maphash.MakeSeed()

func (a *cachedAccount) bytes() int64 {
	bytes := int64(unsafe.Sizeof(*a)) + tableEntryBytes + mapEntryBytes
	if a.nameBytes > maxShortName {
		bytes += int64(a.nameBytes) + 2*mapEntryBytes
	}
	return bytes
}

func (c *accountCache) nameOf(a *cachedAccount) []byte {
	if a.nameBytes > maxShortName {
		return c.longNames[a.id]
	}
	return a.shortName[:a.nameBytes]
}

// whole returns a copy of a cached account, and marks it as used.
func (c *accountCache) whole(a *cachedAccount) account {
	a.used.touch()
	return account{string(c.nameOf(a)), a.standing}
}

// named returns the cached account with a name, or nil.
func (c *accountCache) named(name []byte) *cachedAccount {
	if a := c.byID.get(c.byName[maphash.Bytes(nameSeed, name)]); a != nil && string(c.nameOf(a)) == string(name) {
		return a
	}
	return nil
}

func (m *memory) putAccount(a *account) {
	c := &m.accounts
	cached := c.byID.get(a.id)
	if cached == nil {
		cached = c.byID.add(a.id)
		if cached.nameBytes = uint8(len(a.name)); copy(cached.shortName[:], a.name) < len(a.name) {
			c.longNames[a.id] = []byte(a.name)
		}
		c.byName[maphash.String(nameSeed, a.name)] = a.id
		m.charge(useAccounts, cached.bytes())
	}
	cached.standing = a.standing
}

func (m *memory) evictAccounts() {
	c := &m.accounts
	c.byID.turn(func(id uint32, a *cachedAccount) {
		if !a.used.Swap(false) && (a.commit == 0 || a.commit != c.commit) {
			m.charge(useAccounts, -a.bytes())
			delete(c.byName, maphash.Bytes(nameSeed, c.nameOf(a)))
			delete(c.longNames, id)
			c.byID.remove(id)
		}
	})
}

// account returns the account with an id.
func (s *Session) account(id uint32) account {
	c := &s.memory().accounts
	if a := c.byID.get(id); a != nil {
		return c.whole(a)
	}
	a := s.storedAccount(id)
	if a.id != 0 {
		s.cache(stampAccount, uint64(id), func(m *memory) { m.putAccount(&a) })
	}
	return a
}

// standing is account without the name, which would be allocated.
func (s *Session) standing(id uint32) standing {
	if a := s.memory().accounts.byID.get(id); a != nil {
		a.used.touch()
		return a.standing
	}
	return s.account(id).standing
}

// find returns the account with a name. An unknown name gives one whose id is 0, which owns nothing.
func (s *Session) find(name []byte) standing {
	if a := s.memory().accounts.named(name); a != nil {
		a.used.touch()
		return a.standing
	}
	return s.standing(s.storedID(name))
}
