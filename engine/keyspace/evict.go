package keyspace

import (
	"bytes"
	"cmp"
	"slices"

	"feedline/engine/bytemap"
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
	age  uint64 // versions since its last use
	cost uint64
}

// sampleResidentLocked returns the oldest keys of a sample, to which each database gives in
// proportion to its keys. Only those keys' items are read.
func (s *Service) sampleResidentLocked() []candidate {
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
			ranks = append(ranks, uint64(uint32(s.totals.version)-at.Used())<<32|uint64(len(places)))
			places = append(places, place{db, at})
		})
	}
	slices.Sort(ranks)
	candidates := make([]candidate, 0, maxVictims)
	for _, rank := range ranks[max(len(ranks)-maxVictims, 0):] {
		p := places[uint32(rank)]
		key, value := s.maps[p.db].Item(p.at)
		candidates = append(candidates, candidate{Name{p.db, key}, rank >> 32, Value(value).cost(key)})
	}
	return candidates
}

// sampleCold finds stored keys that are not in memory. They were used longer ago than any that is.
func (s *Service) sampleCold(db int, candidates []candidate) []candidate {
	left := maxSamples
	// After a failure, resident keys are evicted instead. The store reports its own faults.
	s.coldFrom[db], _ = s.types.scanKeys(s.store, db, s.coldFrom[db], func(key []byte, value Value) bool {
		if _, known, version := s.recall(db, bytemap.Hash(key), key, false); !known && value.version() <= version {
			candidates = append(candidates, candidate{Name{db, bytes.Clone(key)}, 1<<32 + version - value.version(), value.cost(key)})
		}
		left -= 1 + len(value)/bytemap.MaxSharedBytes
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
// or nil if none is called for. It starts below the limit, so that writers seldom
// wait, and aims lower still, so that one sample serves many victims.
func (s *Service) nextEviction() Op {
	start, target := s.limit()-s.limit()/64, s.limit()-s.limit()/32
	if s.Quota().Strict || s.usedBytes.Load() <= start {
		return nil
	}
	var cold []int
	s.lock.Lock()
	candidates, version, excess := s.sampleResidentLocked(), s.totals.version, s.totals.bytes()-target
	for db := range s.maps {
		if !s.completeRLocked(db) {
			cold = append(cold, db)
		}
	}
	s.lock.Unlock()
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
		if tx.totals.bytes() <= op.TargetBytes {
			break
		}
		if e := tx.Entry(victim); e.value != nil && e.value.version() <= op.Version {
			if tx.Live(e) != nil {
				tx.evicted++
			}
			tx.Replace(e, nil)
		}
	}
	return nil
}
