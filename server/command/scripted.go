package command

import (
	"math/rand/v2"

	"feedline/engine/keyspace"
	"feedline/server/glob"
)

// Scripted stands in for what differs between nodes, while a script's commands run on all of them.
type Scripted struct {
	Quota  keyspace.Quota
	Random *rand.Rand

	spent keyspace.Budget
}

// Spent is how many bytes the script's reads have gone through.
func (s *Scripted) Spent() int { return int(s.spent) }

// Seed is where a handler gets randomness.
func (c *Call) Seed() uint64 {
	if c.Script != nil {
		return c.Script.Random.Uint64()
	}
	return rand.Uint64()
}

// MakeRoom comes before a write that can take memory, and returns the quota for its operation.
func (c *Call) MakeRoom() (keyspace.Quota, error) {
	if c.Script != nil { // it is inside a commit, and room was made before that
		return c.Script.Quota, nil
	}
	err := c.Engine.MakeRoom()
	quota := c.Engine.Cache.Quota()
	if c.InTransaction {
		quota.Strict = false // a transaction is admitted whole, and must not run out halfway
	}
	return quota, err
}

// Spend counts the stored bytes that a read goes through. Only a script's reads keep writers waiting, so only those have a budget.
func (c *Call) Spend(bytes int) error {
	if c.Script == nil {
		return nil
	}
	return c.Script.spent.Spend(bytes)
}

// Matches is glob.Match for a read, which spends the work. Past the budget it is false, and Read then fails the command.
func (c *Call) Matches(pattern, name []byte) bool {
	if c.Script == nil {
		return glob.Match(pattern, name)
	}
	matched, work := glob.MatchWithin(pattern, name, keyspace.MaxBudgetBytes-c.Script.Spent())
	return c.Spend(work) == nil && matched
}
