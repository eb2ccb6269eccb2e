package keyspace

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"feedline/engine/bytemap"
	"feedline/engine/kv"
)

const (
	// maxVictims bounds one step of expiry or eviction.
	maxVictims = 256
	// samplesPerVictim is how closely eviction follows true LRU.
	samplesPerVictim = 16
	maxSamples       = maxVictims * samplesPerVictim
)

type candidate struct {
	Name
	age  uint64 // versions since its last use, or for VolatileTTL how much sooner than never it expires
	cost uint64

	asked bool // other nodes have been asked about it
}

func (s *Service) ageRLocked(at *bytemap.Slot) uint64 {
	return uint64(uint32(s.totals.Version) - at.Used())
}

// sampleResidentLocked returns up to count of the oldest keys of a sample, to which each database gives in
// proportion to its keys. Only those keys' items are read, unless they must be volatile: have an expiry.
func (s *Service) sampleResidentLocked(count int, volatile bool) []candidate {
	var keys uint64
	for _, resident := range s.maps {
		keys += resident.Len()
	}
	type place struct {
		db int
		at *bytemap.Slot
	}
	size := min(keys, maxSamples+Databases)
	places := make([]place, 0, size)
	ranks := make([]uint64, 0, size) // an age above an index into places, since plain integers sort fastest
	for db, resident := range s.maps {
		resident.Sample(min(resident.Len(), resident.Len()*maxSamples/max(keys, 1)+1), func(at *bytemap.Slot) {
			if volatile {
				if _, value := resident.Item(at); Value(value).ExpiresAt() == 0 {
					return
				}
			}
			ranks = append(ranks, s.ageRLocked(at)<<32|uint64(len(places)))
			places = append(places, place{db, at})
		})
	}
	slices.Sort(ranks)
	ranks = ranks[max(len(ranks)-count, 0):]
	candidates := make([]candidate, 0, len(ranks))
	for _, rank := range ranks {
		p := places[uint32(rank)]
		key, value := s.maps[p.db].Item(p.at)
		candidates = append(candidates, candidate{Name: Name{p.db, key}, age: rank >> 32, cost: Value(value).Size(key)})
	}
	return candidates
}

// sampleCold finds stored keys that are not in memory. They were used longer ago than any that is.
func (s *Service) sampleCold(stored kv.Reader, db int, volatile bool, candidates []candidate) []candidate {
	left := maxSamples
	// After a failure, resident keys are evicted instead. The store reports its own faults.
	s.coldFrom[db], _ = s.types.scanKeys(stored, db, s.coldFrom[db], func(key []byte, value Value) bool {
		if _, known, version := s.recall(db, bytemap.Hash(key), key, access{}); !known && value.version() <= version && (!volatile || value.ExpiresAt() != 0) {
			candidates = append(candidates, candidate{Name: Name{db, bytes.Clone(key)}, age: coldAge(value, version), cost: value.Size(key)})
		}
		left -= 1 + len(value)/bytemap.MaxSharedBytes
		return left > 0
	})
	return candidates
}

func coldAge(value Value, version uint64) uint64 { return 1<<32 + version - value.version() }

// sampleExpiring finds the keys that expire first. For VolatileLRU they
// add to the random samples, which can miss them if they are few.
func (s *Service) sampleExpiring(stored kv.Reader, db int, policy Policy, candidates []candidate) []candidate {
	left := maxVictims
	if policy == VolatileLRU {
		left *= 4
	}
	s.scanDue(db, math.MaxInt64, func(mark expiryMark, partsOnly bool) bool {
		if partsOnly {
			return true
		}
		value, age := s.ageOf(stored, db, mark.key)
		if policy == VolatileTTL {
			age = uint64(math.MaxInt64 - value.ExpiresAt())
		}
		if value.ExpiresAt() != 0 {
			candidates = append(candidates, candidate{Name: Name{db, mark.key}, age: age, cost: value.Size(mark.key)})
		}
		left -= 1 + len(value)/bytemap.MaxSharedBytes
		return left > 0
	})
	return candidates
}

// ageOf does not bring the key into memory. After a failure, which the store reports itself, the value is nil.
func (s *Service) ageOf(stored kv.Reader, db int, key []byte) (value Value, age uint64) {
	s.lock[0].RLock()
	value, slot := s.maps[db].Get(bytemap.Hash(key), key)
	version := s.totals.Version
	if value != nil {
		slot.Lend()
		age = s.ageRLocked(slot)
	}
	s.lock[0].RUnlock()
	if value == nil {
		if value, _ = s.types.loadValue(stored, db, key); value != nil && value.version() <= version {
			age = coldAge(value, version)
		}
	}
	return value, age
}

// oldest picks the candidates that free wanted bytes, up to maxVictims.
func oldest(candidates []candidate, wanted int64) []candidate {
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.age, a.age) })
	count := 0
	for ; wanted > 0 && count < min(len(candidates), maxVictims); count++ {
		wanted -= int64(candidates[count].cost)
	}
	return candidates[:count]
}

// nextEviction returns the operation that removes the next keys by the policy,
// or nil if none is called for. It starts below the limit, so that writers seldom
// wait, and aims lower still, so that one sample serves many victims.
func (s *Service) nextEviction() Op {
	limit := s.Limit()
	start, target := limit.Bytes-limit.Bytes/64, limit.Bytes-limit.Bytes/32
	if s.Quota().Strict || s.usedBytes.Load() <= start {
		return nil
	}
	volatile := limit.Policy != AllKeysLRU
	kept, ask := maxVictims, s.othersReads.Load()
	if ask != nil {
		kept = maxSamples // the oldest here may all have been read elsewhere
	}
	var cold []int
	var candidates []candidate
	s.lock.Lock()
	stored, version, excess := s.totals.Places.Reader(s.store), s.totals.Version, s.totals.Bytes()-target
	if limit.Policy != VolatileTTL {
		candidates = s.sampleResidentLocked(kept, volatile)
		for db := range s.maps {
			if !s.completeRLocked(db) {
				cold = append(cold, db)
			}
		}
	}
	s.lock.Unlock()
	for _, db := range cold {
		candidates = s.sampleCold(stored, db, volatile, candidates)
	}
	for db := 0; volatile && db < Databases; db++ {
		candidates = s.sampleExpiring(stored, db, limit.Policy, candidates)
	}
	if ask != nil && limit.Policy != VolatileTTL {
		s.countOthersReads(*ask, candidates, excess, version)
	}
	var victims []Name
	for _, c := range oldest(candidates, excess) {
		victims = append(victims, c.Name)
	}
	if len(victims) == 0 {
		return nil
	}
	return &Evict{Victims: victims, Version: version, TargetBytes: target}
}

// Evict removes victims, in order, until keys use no more than TargetBytes. It spares those changed after Version.
type Evict struct {
	outcome     `op:"1014"`
	Victims     []Name `cbor:"1,keyasint,omitzero"`
	Version     uint64 `cbor:"2,keyasint,omitzero"`
	TargetBytes int64  `cbor:"3,keyasint,omitzero"`
}

// Cost implements Op.
func (op *Evict) Cost() Cost { return Cost{Work: 1, Removes: true} }

// Decide implements Op.
func (op *Evict) Decide(tx *Tx) error {
	for _, victim := range op.Victims {
		if tx.totals.Bytes() <= op.TargetBytes {
			break
		}
		if e := tx.Entry(victim); e.value != nil && max(e.value.version(), tx.totals.Databases[e.DB].Flushed) <= op.Version {
			if tx.Live(e) != nil {
				tx.evicted++
				tx.Notify(EvictedEvent, "evicted", e)
			}
			tx.Replace(e, nil)
		}
	}
	return nil
}
