// Package cache holds the keys of the Redis-compatible cache tier.
package cache

import "feedline/engine/kv"

// Config is what the cache tier is given at start.
type Config struct{}

// Service is the cache tier of one node.
type Service struct{ budget int64 }

// Op is a write to cache keys.
type Op interface{ decide(tx *Tx) }

// Tx is the cache tier's part of a commit.
type Tx struct{ now int64 }

// Open loads the cache tier from store.
func Open(kv.Store, Config) (*Service, error) { return &Service{}, nil }

// Reload drops all memory after the store was replaced.
func (s *Service) Reload() error { return nil }

// SetBudget sets the cache keys' share of memory.
func (s *Service) SetBudget(bytes int64) { s.budget = bytes }

// MemoryBytes is the memory that cache keys hold now.
func (s *Service) MemoryBytes() int64 { return 0 }

// Chore returns the next bounded piece of background work, or nil.
func (s *Service) Chore(int64) Op { return nil }

// Begin starts deciding a commit.
func (s *Service) Begin(kv.Batch) *Tx { return &Tx{} }

// Apply decides one operation.
func (tx *Tx) Apply(op Op, now int64) { tx.now = now; op.decide(tx) }

// Finish writes what was gathered, and reports any storage failure.
func (tx *Tx) Finish() error { return nil }

// Install shows the committed changes in memory.
func (tx *Tx) Install() {}
