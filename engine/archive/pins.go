package archive

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/object"
	"feedline/engine/refusal"
)

// Every copy of the store that may point into the bucket has a pin there: each backup, each export, and each lineage
// of servers. Their histories form a tree, and a pin gives a place in it, which is enough to tell what it needs.

const forever = math.MaxUint64

// pin keeps the objects that a lineage had at any version from From to To.
type pin struct {
	Ancestors []schema.Ancestor `json:"ancestors,omitempty"`
	Lineage   uint64            `json:"lineage"`
	From      uint64            `json:"from"`
	To        uint64            `json:"to"`
	// Turn is a server's latest.
	Turn uint64 `json:"turn,omitempty"`
}

func pinOf(h *schema.ArchiveHeader, from, to uint64) pin {
	return pin{Ancestors: h.Ancestors, Lineage: h.Lineage, From: from, To: to}
}

func serverPinKey(lineage uint64) string { return fmt.Sprintf("%sserver/%016x", pinsPrefix, lineage) }

// versionsOf returns the range of versions at which the pin's history may leave a lineage, if it passes through that.
func (p pin) versionsOf(lineage uint64) (from, to uint64, passes bool) {
	if i := slices.IndexFunc(p.Ancestors, func(a schema.Ancestor) bool { return a.Lineage == lineage }); i >= 0 {
		return p.Ancestors[i].End, p.Ancestors[i].End, true
	}
	return p.From, p.To, p.Lineage == lineage
}

// keepsRetired reports whether an object that a store has retired was live where the pin's history parts from the store's.
func (p pin) keepsRetired(h *schema.ArchiveHeader, x bodies.Retired) bool {
	for _, own := range slices.Backward(append(slices.Clip(h.Ancestors), schema.Ancestor{Lineage: h.Lineage, End: forever})) {
		if from, to, passes := p.versionsOf(own.Lineage); passes {
			return x.Turn <= min(to, own.End) && x.Seq > min(from, own.End)
		}
	}
	return false
}

// mayKnow reports whether an object was written in the pin's history.
func (p pin) mayKnow(o bodies.Object) bool {
	_, to, passes := p.versionsOf(o.Lineage)
	return passes && o.Turn <= to
}

// readPins trusts a listing only if it has the turn's own pin, since a folder that is away lists none.
func (t turn) readPins(ctx context.Context) (pins []pin, _ error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	for info, err := range t.bucket.List(ctx, pinsPrefix) {
		if err != nil {
			return nil, err
		}
		p, err := readNote[pin](ctx, t.bucket, info.Key)
		if err == nil {
			pins = append(pins, p)
		} else if !errors.Is(err, object.ErrNotFound) {
			return nil, err
		}
	}
	if !slices.ContainsFunc(pins, func(p pin) bool { return p.Lineage == t.Lineage && p.From == forever }) {
		return nil, fmt.Errorf("%s does not list this server's own pin", t.bucket)
	}
	return pins, nil
}

// collected is the latest retirement whose object a lineage may have deleted. A collector writes it before it reads
// the pins, and a node reads it after it has written one. So a pin either counts, or is known to have come too late.
type collected struct {
	UpTo uint64 `json:"up_to"`
}

func collectedKey(lineage uint64) string { return fmt.Sprintf("%s%016x", collectedPrefix, lineage) }

func (a *Archive) collectedUpTo(ctx context.Context, lineage uint64) (uint64, error) {
	c, err := readNote[collected](ctx, a.bucket, collectedKey(lineage))
	if errors.Is(err, object.ErrNotFound) {
		return 0, nil
	}
	return c.UpTo, err
}

func (t turn) announceCollection(ctx context.Context, upTo uint64) error {
	known, err := t.collectedUpTo(ctx, t.Lineage)
	if err != nil || known >= upTo {
		return err
	}
	return writeNote(ctx, t.bucket.Put, collectedKey(t.Lineage), collected{upTo})
}

var errBehind = errors.New("this node is too far behind: segments that it points to may be gone")

// Pin runs checkpoint, and keeps the segments that it points to until Release.
func (a *Archive) Pin(ctx context.Context, holder string, at time.Time, checkpoint func() error) error {
	key := fmt.Sprintf("%s%s/%d", pinsPrefix, holder, at.UnixMilli())
	err := a.pinAround(ctx, key, checkpoint)
	if err != nil { // no backup needs it, and it would keep all that is erased from now on
		a.unpin(key)
	}
	return err
}

// unpin may fail. A later Release, or dropStaleExports, then removes the pin.
func (a *Archive) unpin(key string) {
	ctx, cancel := context.WithTimeout(a.stopping, a.config.FetchTimeout)
	defer cancel()
	_ = a.bucket.Delete(ctx, key)
}

func (a *Archive) pinAround(ctx context.Context, key string, checkpoint func() error) error {
	before := a.header()
	refuse := func(err error) error {
		if err == nil {
			return nil
		}
		return refusal.Errorf("ARCHIVE cannot pin the segments that the backup needs: %v", err)
	}
	var from uint64
	if before != nil {
		if from = before.Version; before.Segments > 0 {
			if err := a.pinFrom(ctx, key, before); err != nil {
				return refuse(err)
			}
		}
	}
	if err := checkpoint(); err != nil {
		return err
	}
	r := a.reader() // the store may be a commit ahead of memory
	after := schema.LoadArchiveHeader(r)
	if after == nil || after.LastSegment == 0 {
		return r.Err
	}
	if before != nil && before.Lineage != after.Lineage { // the checkpoint may be of either
		return refuse(errors.New("the store has just started a new lineage; try again"))
	}
	return refuse(writeNote(ctx, a.bucket.Put, key, pinOf(after, from, after.Version)))
}

func (a *Archive) pinFrom(ctx context.Context, key string, h *schema.ArchiveHeader) error {
	if _, err := checkMarker(ctx, a.bucket, h); err != nil {
		return err
	}
	if err := writeNote(ctx, a.bucket.Put, key, pinOf(h, h.Version, forever)); err != nil {
		return err
	}
	upTo, err := a.collectedUpTo(ctx, h.Lineage)
	if err == nil && upTo > h.Version {
		return errBehind
	}
	return err
}

// Release drops a holder's pins from before a time.
func (a *Archive) Release(ctx context.Context, holder string, before time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, noteTimeout)
	defer cancel()
	prefix := pinsPrefix + holder + "/"
	for info, err := range a.bucket.List(ctx, prefix) {
		if at, bad := strconv.ParseInt(strings.TrimPrefix(info.Key, prefix), 10, 64); err == nil && bad == nil && at < before.UnixMilli() {
			err = a.bucket.Delete(ctx, info.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
