package keyspace

import (
	"bytes"
	"fmt"

	"feedline/engine/refusal"
)

// ErrFull refuses a write that could make cache keys outgrow their share of memory.
const ErrFull = refusal.Error("OOM command not allowed when used memory > 'maxmemory'.")

// Policy says what happens when cache keys have used their share of memory.
type Policy string

// The policies, by their names in Redis. The zero value means NoEviction.
const (
	NoEviction Policy = "noeviction"
	AllKeysLRU Policy = "allkeys-lru"
)

// UnmarshalText reads a policy's name, in any case.
func (p *Policy) UnmarshalText(text []byte) error {
	name := Policy(bytes.ToLower(text))
	if name != NoEviction && name != AllKeysLRU {
		return fmt.Errorf("the policy must be %s or %s", NoEviction, AllKeysLRU)
	}
	*p = name
	return nil
}

// SetPolicy changes the policy.
func (s *Service) SetPolicy(policy Policy) { s.evicts.Store(policy == AllKeysLRU) }

// Policy is the present policy.
func (s *Service) Policy() Policy {
	if s.evicts.Load() {
		return AllKeysLRU
	}
	return NoEviction
}

// Quota is the memory limit, as an operation carries it. The zero value sets none.
type Quota struct {
	Bytes int64 `cbor:"1,keyasint,omitzero"` // no single write may be larger
	// Strict refuses the write if keys already use more than Bytes.
	Strict bool `cbor:"2,keyasint,omitzero"`
}

// Quota is what this node puts in a write that can make keys grow.
func (s *Service) Quota() Quota {
	if shared := s.shared.Load(); shared != nil {
		return *shared
	}
	return s.OwnQuota()
}

// OwnQuota is what this node's budget and policy call for. It leaves a quarter of the budget for dead items that await compaction.
func (s *Service) OwnQuota() Quota {
	return Quota{Bytes: s.budget.Load() / 4 * 3, Strict: !s.evicts.Load()}
}

// SetQuota puts a cluster's quota in place of this node's own. Keys beyond this node's budget stay on disk.
func (s *Service) SetQuota(quota Quota) { s.shared.Store(&quota) }

// Full reports whether keys use more than their limit.
func (s *Service) Full() bool { return s.usedBytes.Load() > s.limit() }

func (s *Service) limit() int64 { return s.Quota().Bytes }

// SetBudget sets the cache keys' share of memory.
func (s *Service) SetBudget(bytes int64) {
	s.budget.Store(bytes)
	for more := true; more; {
		s.lock.Lock()
		more = s.shedSomeLocked()
		s.lock.Unlock()
	}
}

// MemoryBytes is the memory that cache keys hold now.
func (s *Service) MemoryBytes() (sum int64) {
	s.lock[0].RLock()
	defer s.lock[0].RUnlock()
	for _, resident := range s.maps {
		sum += resident.HeldBytes()
	}
	return sum
}

// shedSomeLocked drops old keys from memory, but not from the store, if memory is over
// its budget. It reports whether it dropped any.
func (s *Service) shedSomeLocked() bool {
	excess := -s.budget.Load() / 5 * 4
	for _, resident := range s.maps {
		excess += resident.LiveBytes()
	}
	if excess <= 0 {
		return false
	}
	// Going well below the budget spreads the cost of sampling over many keys.
	victims := oldest(s.sampleResidentLocked(), excess+s.budget.Load()/64)
	for _, victim := range victims {
		s.maps[victim.DB].Remove(victim.Key)
	}
	s.removals.Add(1)
	return len(victims) > 0
}

// shedLocked is shedSomeLocked until memory fits.
func (s *Service) shedLocked() {
	for s.shedSomeLocked() {
	}
}
