package keyspace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"feedline/engine/refusal"
)

// ErrFull refuses a write that could make cache keys outgrow their limit.
const ErrFull = refusal.Error("OOM command not allowed when used memory > 'maxmemory'.")

// Policy says what happens when cache keys have reached their limit.
type Policy string

// The policies, by their names in Redis. The zero value means NoEviction.
const (
	NoEviction  Policy = "noeviction"
	VolatileTTL Policy = "volatile-ttl"
	VolatileLRU Policy = "volatile-lru"
	AllKeysLRU  Policy = "allkeys-lru"
)

// policies starts with the most cautious.
var policies = []Policy{NoEviction, VolatileTTL, VolatileLRU, AllKeysLRU}

// UnmarshalText reads a policy's name, in any case.
func (p *Policy) UnmarshalText(text []byte) error {
	name := Policy(bytes.ToLower(text))
	if !slices.Contains(policies, name) {
		return fmt.Errorf("the policy must be %s, %s, %s or %s", NoEviction, AllKeysLRU, VolatileLRU, VolatileTTL)
	}
	*p = name
	return nil
}

// Limit bounds all keys together, in memory or not.
type Limit struct {
	Bytes  int64
	Policy Policy `json:",omitempty"`
}

// Merge returns the larger size and the more cautious policy.
func (l Limit) Merge(other Limit) Limit {
	if slices.Index(policies, other.Policy) < slices.Index(policies, l.Policy) {
		l.Policy = other.Policy
	}
	return Limit{max(l.Bytes, other.Bytes), l.Policy}
}

// SetPolicy changes this node's policy.
func (s *Service) SetPolicy(policy Policy) {
	policy = cmp.Or(policy, NoEviction)
	s.policy.Store(&policy)
}

// SetSize changes this node's bound on keys.
func (s *Service) SetSize(bytes int64) { s.size.Store(bytes) }

// OwnLimit is what this node's settings call for.
func (s *Service) OwnLimit() Limit { return Limit{s.size.Load(), *s.policy.Load()} }

// ShareLimit puts a cluster's limit in place of this node's own.
func (s *Service) ShareLimit(limit Limit) { s.shared.Store(&limit) }

// Limit is the one in force.
func (s *Service) Limit() Limit {
	if shared := s.shared.Load(); shared != nil {
		return *shared
	}
	return s.OwnLimit()
}

// Quota is the limit, as an operation carries it. The zero value sets none.
type Quota struct {
	Bytes int64 `cbor:"1,keyasint,omitzero"` // no single write may be larger
	// Strict refuses the write if keys already use more than Bytes.
	Strict bool `cbor:"2,keyasint,omitzero"`
}

// Quota is what this node puts in a write that can make keys grow. It is strict if no key can be evicted.
func (s *Service) Quota() Quota {
	limit := s.Limit()
	volatile := limit.Policy == VolatileLRU || limit.Policy == VolatileTTL
	evicts := limit.Policy == AllKeysLRU || volatile && s.anyExpiring.Load()
	return Quota{Bytes: limit.Bytes, Strict: !evicts}
}

// Full reports whether keys use more than their limit.
func (s *Service) Full() bool { return s.usedBytes.Load() > s.Limit().Bytes }
