package archive

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"feedline/engine"
	"feedline/engine/archive/segment"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/write"
	"feedline/engine/object"
)

// transferTimeout is for one segment.
const transferTimeout = 2 * time.Minute

// turn is one stretch of the archiver's work, and the header as its claim left it.
type turn struct {
	*Archive
	*schema.ArchiveHeader
}

// begin claims a turn, in a bucket that is this store's and that pins its lineage.
func (a *Archive) begin(ctx context.Context) (turn, error) {
	before := a.header()
	marked, err := checkMarker(ctx, a.bucket, before)
	if err != nil {
		return turn{}, err
	}
	claim := bodies.Claim{ID: rand.Text(), Lineage: mathrand.Uint64(), Owner: a.config.Owner()}
	if before != nil {
		own, err := readNote[pin](ctx, a.bucket, serverPinKey(before.Lineage))
		if err != nil && !errors.Is(err, object.ErrNotFound) {
			return turn{}, err
		}
		claim.Seen, claim.SeenOf = own.Turn, before.Lineage
	}
	op := &write.ClaimArchive{Claim: claim}
	if err := a.commit(op); err != nil {
		return turn{}, err
	}
	t := turn{a, a.header()}
	if t.Turn != uint64(op.Result().N) {
		return turn{}, bodies.ErrSuperseded
	}
	if before != nil && before.Lineage != t.Lineage {
		a.config.Logger.Warn().Str("pin", serverPinKey(before.Lineage)).
			Msg("this store is a copy, so it keeps every segment that the original has; if the original is gone for good, delete its pin from the archive")
	}
	if !marked {
		if err := writeNote(ctx, a.bucket.PutIfAbsent, markerKey, marker{t.ID}); err != nil {
			return turn{}, err // if another store has won the bucket, the next turn says so
		}
	}
	own := pinOf(t.ArchiveHeader, forever, forever)
	own.Turn = t.Turn
	return t, writeNote(ctx, a.bucket.Put, serverPinKey(t.Lineage), own)
}

// apply waits for an operation's result. A crash may still undo it.
func (a *Archive) apply(op write.Op) error {
	if err := a.config.Engine.Submit(engine.Op{Feed: op}).Applied(); err != nil {
		return err
	}
	return op.Result().Err
}

// commit is apply for an operation that no crash may undo, whatever the sync policy. That makes those before it durable too.
func (a *Archive) commit(op write.Op) error {
	if err := a.apply(op); err != nil {
		return err
	}
	return a.config.Engine.Feeds.Store.Sync()
}

// checkBucket fails if a folder has been unmounted or moved since the claim. What is then
// at its path takes writes and deletes without complaint, and is hidden when the folder is back.
func (t turn) checkBucket(ctx context.Context) error {
	marked, err := checkMarker(ctx, t.bucket, t.ArchiveHeader)
	if err == nil && !marked {
		return fmt.Errorf("%w: %s has become empty", ErrWrongArchive, t.bucket)
	}
	return err
}

// upload stores an object, and confirms that by reading it back.
func (t turn) upload(ctx context.Context, o bodies.Object, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	if err := t.bucket.Put(ctx, keyOf(o), data); err != nil {
		return err
	}
	if err := t.checkBucket(ctx); err != nil { // between the two, so that one of them fails whenever the folder comes back
		return err
	}
	stored, err := t.bucket.Get(ctx, keyOf(o))
	if err == nil && !bytes.Equal(stored, data) {
		err = fmt.Errorf("%s does not read back as it was written: %w", keyOf(o), segment.ErrDamaged)
	}
	return err
}

func (t turn) object(shard uint8, number uint64) bodies.Object {
	return bodies.Object{Shard: shard, Segment: number, Lineage: t.Lineage, Turn: t.Turn}
}
