package cache

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"feedline/engine/refusal"
)

// ErrFull refuses a write that could make cache keys outgrow their share of memory.
const ErrFull = refusal.Error("OOM command not allowed when used memory > 'maxmemory'.")

const (
	// maxVictims bounds one step of expiry or eviction.
	maxVictims = 256
	// samplesPerVictim is how closely eviction follows true LRU.
	samplesPerVictim = 16
	maxSamples       = maxVictims * samplesPerVictim
)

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
	Bytes int64 // no single write may be larger
	// Strict refuses the write if keys already use more than Bytes.
	Strict bool
}

// Quota is what this node puts in a write that can make keys grow.
func (s *Service) Quota() Quota { return Quota{Bytes: s.limit(), Strict: !s.evicts.Load()} }

// Full reports whether keys use more than their limit.
func (s *Service) Full() bool { return s.usedBytes.Load() > s.limit() }

// limit leaves a quarter of the budget for dead items that await compaction.
func (s *Service) limit() int64 { return s.budget.Load() / 4 * 3 }

// SetBudget sets the cache keys' share of memory.
func (s *Service) SetBudget(bytes int64) {
	s.budget.Store(bytes)
	for more := true; more; {
		s.lock()
		more = s.shedSome()
		s.unlock()
	}
}

// MemoryBytes is the memory that cache keys hold now.
func (s *Service) MemoryBytes() (sum int64) {
	s.stripes[0].RLock()
	defer s.stripes[0].RUnlock()
	for _, shelf := range s.shelves {
		sum += shelf.heldBytes + shelf.indexBytes
	}
	return sum
}

// shedSome drops old keys from memory, but not from the store, if memory is over
// its budget. It reports whether it dropped any, and needs all stripes.
func (s *Service) shedSome() bool {
	excess := -s.budget.Load() / 5 * 4
	for _, shelf := range s.shelves {
		excess += shelf.liveBytes + shelf.indexBytes
	}
	if excess <= 0 {
		return false
	}
	// Going well below the budget spreads the cost of sampling over many keys.
	victims := oldest(s.sampleResident(), excess+s.budget.Load()/64)
	for _, victim := range victims {
		s.shelves[victim.DB].remove(victim.Key)
	}
	s.removals.Add(1)
	return len(victims) > 0
}

// shed is shedSome until memory fits.
func (s *Service) shed() {
	for s.shedSome() {
	}
}

type candidate struct {
	Name
	age  uint64 // versions since its last use
	cost uint64
}

// sampleResident draws from each database in proportion to its keys. It needs all stripes.
func (s *Service) sampleResident() []candidate {
	var keys uint64
	for _, shelf := range s.shelves {
		keys += shelf.keys
	}
	candidates := make([]candidate, 0, min(keys, maxSamples+Databases))
	for db, shelf := range s.shelves {
		shelf.sample(min(shelf.keys, shelf.keys*maxSamples/max(keys, 1)+1), func(at *slot) {
			key, value := shelf.item(at)
			age := uint32(s.totals.version) - atomic.LoadUint32(&at.used)
			candidates = append(candidates, candidate{Name{db, key}, uint64(age), value.cost(key)})
		})
	}
	return candidates
}

// sampleCold finds stored keys that are not in memory. They were used longer ago than any that is.
func (s *Service) sampleCold(db int, candidates []candidate) []candidate {
	left := maxSamples
	// After a failure, resident keys are evicted instead. The store reports its own faults.
	s.coldFrom[db], _ = scanKeys(s.store, db, s.coldFrom[db], func(key []byte, value Value) bool {
		if _, known, version := s.recall(db, hashOf(key), key, false); !known && value.version() <= version {
			candidates = append(candidates, candidate{Name{db, bytes.Clone(key)}, 1<<32 + version - value.version(), value.cost(key)})
		}
		left -= 1 + len(value)/maxSharedBytes
		return left > 0
	})
	return candidates
}

// oldest picks the candidates that free wanted bytes, up to maxVictims.
func oldest(candidates []candidate, wanted int64) (victims []Name) {
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.age, a.age) })
	for _, c := range candidates {
		if wanted <= 0 || len(victims) == maxVictims {
			break
		}
		victims = append(victims, c.Name)
		wanted -= int64(c.cost)
	}
	return victims
}

// nextEviction returns the operation that removes the next least recently used keys,
// or nil if none is called for. It aims below the limit, so that writers seldom wait.
func (s *Service) nextEviction() Op {
	target := s.limit() - s.limit()/32
	if !s.evicts.Load() || s.usedBytes.Load() <= target {
		return nil
	}
	var cold []int
	s.lock()
	candidates, version, excess := s.sampleResident(), s.totals.version, s.totals.bytes()-target
	for db := range s.shelves {
		if !s.complete(db) {
			cold = append(cold, db)
		}
	}
	s.unlock()
	for _, db := range cold {
		candidates = s.sampleCold(db, candidates)
	}
	victims := oldest(candidates, excess)
	if len(victims) == 0 {
		return nil
	}
	return &Evict{Victims: victims, Version: version, TargetBytes: target}
}

// Evict removes victims, in order, until keys use no more than TargetBytes. It spares those changed after Version.
type Evict struct {
	outcome
	Victims     []Name
	Version     uint64
	TargetBytes int64
}

func (op *Evict) decide(tx *Tx) error {
	for _, victim := range op.Victims {
		if tx.totals.bytes() <= op.TargetBytes {
			break
		}
		if e := tx.entry(victim); e.value != nil && e.value.version() <= op.Version {
			if tx.live(e) != nil {
				tx.evicted++
			}
			tx.replace(e, nil)
		}
	}
	return nil
}
