package keyspace

// SetBudget sets the cache keys' share of memory.
func (s *Service) SetBudget(bytes int64) {
	s.budget.Store(bytes)
	s.shareBudget()
	for more := true; more; {
		s.lock.Lock()
		more = s.shedSomeLocked()
		s.lock.Unlock()
	}
}

func (s *Service) shareBudget() {
	s.pages.Load().SetBudget(s.budget.Load() / pageBudgetDivisor)
	s.log.Load().SetLimit(s.budget.Load() / logBudgetDivisor)
}

// MemoryBytes is the memory that cache keys hold now.
func (s *Service) MemoryBytes() int64 {
	sum := s.pages.Load().Bytes() + s.log.Load().Bytes()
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
	victims := oldest(s.sampleResidentLocked(maxVictims, false), excess+s.budget.Load()/64)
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
