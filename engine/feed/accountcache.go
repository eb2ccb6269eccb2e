package feed

import (
	"sync/atomic"
	"unsafe"
)

type accountCache struct {
	byName map[string]*cachedAccount
	byID   map[uint32]*cachedAccount
	commit uint64 // accounts with a draft in this commit are not evicted
}

type cachedAccount struct {
	account
	used recent
	// The writer alone sets these, under any part of the memory lock.
	draft  int32
	commit uint64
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

func (a *cachedAccount) bytes() int64 {
	return int64(unsafe.Sizeof(*a)) + int64(len(a.name)) + 3*mapEntryBytes
}

// putAccount caches an account. known, if not nil, is where it was cached before.
func (m *memory) putAccount(a *account, known *cachedAccount) {
	if known == nil {
		known = m.accounts.byID[a.id]
	}
	if known != nil {
		known.account = *a
		return
	}
	cached := &cachedAccount{account: *a}
	m.accounts.byID[a.id], m.accounts.byName[a.name] = cached, cached
	m.charge(useAccounts, cached.bytes())
}

func (m *memory) evictAccounts() {
	looked := 0
	for _, a := range m.accounts.byID {
		if !a.used.Swap(false) && (a.commit == 0 || a.commit != m.accounts.commit) {
			delete(m.accounts.byID, a.id)
			delete(m.accounts.byName, a.name)
			m.charge(useAccounts, -a.bytes())
		}
		if looked++; looked == evictionStep {
			return
		}
	}
}

// account returns the account with an id.
func (s *Session) account(id uint32) account {
	if a := s.memory().accounts.byID[id]; a != nil {
		a.used.touch()
		return a.account
	}
	a := s.storedAccount(id)
	if a.id != 0 {
		s.cache(stampAccount, uint64(id), func(m *memory) { m.putAccount(&a, nil) })
	}
	return a
}

// find returns the account with a name. An unknown name gives one whose id is 0, which owns nothing.
func (s *Session) find(name []byte) account {
	if a := s.memory().accounts.byName[string(name)]; a != nil {
		a.used.touch()
		return a.account
	}
	return s.account(s.storedID(name))
}
