package keyspace

import (
	"errors"
	"math"

	"feedline/engine/refusal"
)

// Work that the stored values decide, such as a search of a list, is counted in bytes as it is done.
// The count depends only on the log, so every node refuses the same writes.
const (
	// MaxBudgetBytes is engine.MaxWork at a KiB for each unit.
	MaxBudgetBytes = 20_000 << 10
	// ElementBytes is counted for an element beside its length.
	ElementBytes = 16
	// RewriteBytes is counted for each place at which a large collection changes.
	RewriteBytes = 2 << 10
)

// ErrOverBudget refuses an operation that would keep other writers waiting for too long.
var ErrOverBudget = refusal.TooLargef("ERR one write or transaction may go through at most %d bytes of stored elements, "+
	"and this command would pass that; it changed nothing", MaxBudgetBytes)

// Budget is how many bytes have been spent.
type Budget int

// Spend counts work, and returns ErrOverBudget once there has been too much.
func (b *Budget) Spend(bytes int) error {
	if *b += Budget(bytes); *b > MaxBudgetBytes {
		return ErrOverBudget
	}
	return nil
}

// RenewBudget comes before each write or transaction.
func (tx *Tx) RenewBudget() { tx.spent = 0 }

// LiftBudget is for a write that was logged by the first release, before there were budgets.
func (tx *Tx) LiftBudget() { tx.spent = math.MinInt }

// IsReleased reports whether the budget has been lifted. Such a write must store what a node that applied it before its upgrade has.
func (tx *Tx) IsReleased() bool { return tx.spent < 0 }

// Spend is that of the current write's Budget.
func (tx *Tx) Spend(bytes int) error { return tx.spent.Spend(bytes) }

// Spent is how many bytes the current write has spent.
func (tx *Tx) Spent() int { return max(int(tx.spent), 0) }

// Refusal returns err, which fails the commit unless it is a refusal.
func (tx *Tx) Refusal(err error) error {
	if _, refused := errors.AsType[refusal.Error](err); !refused {
		tx.Fail(err)
	}
	return err
}
