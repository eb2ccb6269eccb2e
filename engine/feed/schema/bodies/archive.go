// Package bodies is the tables that find archived bodies in object storage, and say which segments are due to be rewritten.
//
// No decision reads that storage. A post gives up its body only for a pointer whose digest matches it.
package bodies

import (
	"slices"

	"feedline/engine/feed/schema"
	"feedline/engine/refusal"
)

// The kinds of the archive's keys.
const (
	archiveSegment = 's'
	archiveUsage   = 'u'
	archiveDue     = 'd'
	archiveRetired = 'r'
	archiveEdit    = 'e'
)

// Archive holds what a store knows of its bodies in object storage. No decision reads that storage.
var Archive archiveTable

type archiveTable struct{}

// Claim is what an archiver brings to the start of a turn.
type Claim struct {
	// ID and Lineage are random, and are used only if the store needs new ones.
	ID      string `cbor:"1,keyasint,omitzero"`
	Lineage uint64 `cbor:"2,keyasint,omitzero"`
	Owner   string `cbor:"3,keyasint,omitzero"`
	// Seen is the latest turn that the bucket knows of the lineage SeenOf. A store that has not reached it was rolled back.
	Seen   uint64 `cbor:"4,keyasint,omitzero"`
	SeenOf uint64 `cbor:"5,keyasint,omitzero"`
}

// Claim starts a turn, and so refuses all that is still to come of earlier ones. A copy of the store starts a lineage here.
func (archiveTable) Claim(tx *schema.Tx, c Claim) (turn uint64) {
	schema.EditArchive(tx, func(h *schema.ArchiveHeader) {
		switch {
		case h.Turn == 0:
			h.ID, h.Lineage = c.ID, c.Lineage
		case h.Owner != c.Owner || c.SeenOf == h.Lineage && c.Seen > h.Turn:
			h.Ancestors, h.Lineage = append(slices.Clip(h.Ancestors), schema.Ancestor{Lineage: h.Lineage, End: h.Version}), c.Lineage
		}
		h.Owner, h.Turn, h.Version = c.Owner, tx.State.Seq, tx.State.Seq
	})
	return tx.State.Seq
}

// ErrSuperseded refuses an operation of a turn that is over.
const ErrSuperseded = refusal.Error("ERR a later turn at the archive has begun")

// CheckTurn is the fence.
func (archiveTable) CheckTurn(tx *schema.Tx, turn uint64) error {
	if h := tx.State.Archive; h == nil || h.Turn != turn {
		return ErrSuperseded
	}
	return nil
}
