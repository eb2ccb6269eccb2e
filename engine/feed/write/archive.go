package write

import (
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
)

// These are the archiver's. Each but the first names its turn, and is refused once another has begun.

// ClaimArchive starts a turn. Its result is the turn's number.
type ClaimArchive struct {
	outcome `op:"140"`
	Claim   bodies.Claim `cbor:"1,keyasint,omitzero"`
}

func (op *ClaimArchive) decide(tx *schema.Tx) error {
	op.result.N = int64(bodies.Archive.Claim(tx, op.Claim))
	return nil
}

// AddSegments notes segments that have been uploaded.
type AddSegments struct {
	outcome  `op:"141"`
	Turn     uint64           `cbor:"1,keyasint,omitzero"`
	Segments []bodies.Segment `cbor:"2,keyasint,omitzero"`
}

func (op *AddSegments) decide(tx *schema.Tx) error {
	err := bodies.Archive.CheckTurn(tx, op.Turn)
	for i := 0; i < len(op.Segments) && err == nil; i++ {
		err = bodies.Segments.Add(tx, &op.Segments[i])
	}
	return err
}

// SwapBodies replaces unchanged bodies with pointers into the turn's segments. Its result is how many.
type SwapBodies struct {
	outcome `op:"142"`
	Turn    uint64         `cbor:"1,keyasint,omitzero"`
	Moved   []bodies.Moved `cbor:"2,keyasint,omitzero"`
}

func (op *SwapBodies) decide(tx *schema.Tx) error {
	err := bodies.Archive.CheckTurn(tx, op.Turn)
	if err == nil {
		op.result.N = bodies.Archive.Swap(tx, op.Moved)
	}
	return err
}

// AdvanceArchive ends a turn that has moved bodies.
type AdvanceArchive struct {
	outcome `op:"143"`
	Turn    uint64          `cbor:"1,keyasint,omitzero"`
	To      bodies.Progress `cbor:"2,keyasint,omitzero"`
}

func (op *AdvanceArchive) decide(tx *schema.Tx) error {
	err := bodies.Archive.CheckTurn(tx, op.Turn)
	if err == nil {
		bodies.Archive.Advance(tx, op.To)
	}
	return err
}

// ReplaceSegment gives a segment a new object, with the bodies that were live at the seq AsOf.
type ReplaceSegment struct {
	outcome `op:"144"`
	Turn    uint64         `cbor:"1,keyasint,omitzero"`
	Segment bodies.Segment `cbor:"2,keyasint,omitzero"`
	AsOf    uint64         `cbor:"3,keyasint,omitzero"`
}

func (op *ReplaceSegment) decide(tx *schema.Tx) error {
	if err := bodies.Archive.CheckTurn(tx, op.Turn); err != nil {
		return err
	}
	return bodies.Segments.Replace(tx, &op.Segment, op.AsOf)
}

// ForgetObjects drops the notes of retired objects that have been deleted.
type ForgetObjects struct {
	outcome `op:"145"`
	Turn    uint64          `cbor:"1,keyasint,omitzero"`
	Objects []bodies.Object `cbor:"2,keyasint,omitzero"`
}

func (op *ForgetObjects) decide(tx *schema.Tx) error {
	err := bodies.Archive.CheckTurn(tx, op.Turn)
	for i := 0; i < len(op.Objects) && err == nil; i++ {
		bodies.Segments.Forget(tx, op.Objects[i])
	}
	return err
}
