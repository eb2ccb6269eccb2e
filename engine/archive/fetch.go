package archive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"feedline/engine/archive/segment"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/refusal"
)

const (
	// fetchesPerRead lets a page of the default size, expanded, take one round trip.
	fetchesPerRead = 64
	// maxRunBytes bounds the neighbouring blocks that one request reads.
	maxRunBytes = 256 << 10
	// waitingReadBytes is about what a connection holds while it waits, which bounds how many may.
	waitingReadBytes = 16 << 10
	// heldBodyBytes is about what a fetcher takes for a body beside its bytes.
	heldBodyBytes = 96
	// maxSpoolBytes fits the largest page, expanded.
	maxSpoolBytes = 4 << 30
)

var (
	errCrowded  = errors.New("too many reads are waiting for it")
	errTooLarge = fmt.Errorf("a read may fetch at most %d bytes", maxSpoolBytes)
)

// fetcher holds one read's bodies: in memory while the archive's share has room, and otherwise in a file.
type fetcher struct {
	archive *Archive

	mu         sync.Mutex // for the goroutines of a Fetch
	bodies     map[uint64]heldBody
	heldBytes  int64
	spool      Spool
	spoolBytes int64
}

type heldBody struct {
	digest uint64
	body   []byte // nil if it is in the spool
	offset int64
}

// NewFetcher starts a read's.
func (a *Archive) NewFetcher() bodies.Fetcher {
	return &fetcher{archive: a, bodies: map[uint64]heldBody{}}
}

func (f *fetcher) Fetch(wanted []bodies.Location) error {
	a := f.archive
	slices.SortFunc(wanted, func(a, b bodies.Location) int {
		return cmp.Or(cmp.Compare(a.Object.Segment, b.Object.Segment), cmp.Compare(a.Object.Turn, b.Object.Turn), cmp.Compare(a.Offset, b.Offset))
	})
	err := errCrowded
	if a.waiting.Add(1) <= a.config.MemoryBytes/waitingReadBytes {
		fetches, failed := errgroup.WithContext(a.stopping)
		fetches.SetLimit(fetchesPerRead)
		for len(wanted) > 0 && failed.Err() == nil {
			run := wanted[:runLength(wanted)]
			wanted = wanted[len(run):]
			fetches.Go(func() error { return f.fetchRun(run) })
		}
		err = cmp.Or(fetches.Wait(), a.stopping.Err())
	}
	if a.waiting.Add(-1); err != nil {
		a.fetchErrors.Add(1)
		return refusal.Errorf("ARCHIVE cannot read old bodies from the archive: %v", err)
	}
	return nil
}

// runLength is how many of some sorted locations one request covers.
func runLength(sorted []bodies.Location) (n int) {
	first := sorted[0]
	for n = 1; n < len(sorted); n++ {
		last, next := sorted[n-1], sorted[n]
		if next.Object != first.Object || next.Offset != last.Offset && (next.Offset != last.Offset+last.Length || next.Offset+next.Length-first.Offset > maxRunBytes) {
			break
		}
	}
	return n
}

func (f *fetcher) fetchRun(run []bodies.Location) (err error) {
	a := f.archive
	for len(run) > 0 && err == nil {
		block := a.blocks.get(blockKey{run[0].Object, run[0].Offset})
		if block == nil {
			break
		}
		a.cacheHits.Add(1)
		run, err = f.take(block, run)
	}
	if len(run) == 0 || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(a.stopping, a.config.FetchTimeout)
	defer cancel()
	start, last := run[0].Offset, run[len(run)-1]
	length := last.Offset + last.Length - start
	largest := slices.MaxFunc(run, func(a, b bodies.Location) int { return a.BodyBytes - b.BodyBytes }).BodyBytes
	weight := min(length+segment.BlockBytes+int64(largest), a.inFlightLimit())
	if err := a.inFlight.Acquire(ctx, weight); err != nil {
		return errCrowded
	}
	defer a.inFlight.Release(weight)
	data, err := a.read(ctx, last.Object, start, length)
	for len(run) > 0 && err == nil {
		var block segment.Block
		key := blockKey{run[0].Object, run[0].Offset}
		if block, err = segment.Open(data, key.offset-start, run[0].Length); err == nil {
			if run, err = f.take(block, run); err == nil {
				a.blocks.put(key, block)
			}
		}
	}
	return err
}

// read shares one request among the reads that want the same range at once.
func (a *Archive) read(ctx context.Context, o bodies.Object, offset, length int64) ([]byte, error) {
	key := keyOf(o)
	data, err, _ := a.requests.Do(fmt.Sprint(key, " ", offset, length), func() (any, error) {
		a.fetches.Add(1)
		return a.bucket.GetRange(ctx, key, offset, length)
	})
	return data.([]byte), err
}

// take keeps the bodies that are in the run's first block, and returns the rest of the run.
func (f *fetcher) take(block segment.Block, run []bodies.Location) ([]bodies.Location, error) {
	for offset := run[0].Offset; len(run) > 0 && run[0].Offset == offset; run = run[1:] {
		body, err := block.Body(run[0].Seq, run[0].Digest)
		if err == nil {
			err = f.keep(&run[0], body)
		}
		if err != nil {
			return nil, err
		}
	}
	return run, nil
}

func (f *fetcher) keep(at *bodies.Location, body []byte) (err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	a, size := f.archive, int64(len(body)+heldBodyBytes)
	// One large read leaves most of the memory to small ones.
	if a.heldBytes.Add(size) <= a.heldLimit() && f.heldBytes+size <= a.heldLimit()/4 {
		f.bodies[at.Seq], f.heldBytes = heldBody{digest: at.Digest, body: bytes.Clone(body)}, f.heldBytes+size
		return nil
	}
	if a.heldBytes.Add(-size); f.spoolBytes+size > maxSpoolBytes {
		return errTooLarge
	} else if f.spool == nil {
		if f.spool, err = a.config.NewSpool(); err != nil {
			return err
		}
	}
	if _, err := f.spool.WriteAt(body, f.spoolBytes); err != nil {
		return err
	}
	f.bodies[at.Seq], f.spoolBytes = heldBody{digest: at.Digest, offset: f.spoolBytes}, f.spoolBytes+int64(len(body))
	return nil
}

func (f *fetcher) Has(p *schema.Post) bool {
	held, found := f.bodies[p.Seq]
	return found && p.IsArchived() && held.digest == p.Pointer.Digest
}

func (f *fetcher) Fill(p *schema.Post) (err error) {
	held := f.bodies[p.Seq]
	if p.Body = held.body; p.Body == nil {
		p.Body = make([]byte, p.BodyBytes)
		_, err = f.spool.ReadAt(p.Body, held.offset)
	}
	return err
}

func (f *fetcher) Close() {
	if f.archive.heldBytes.Add(-f.heldBytes); f.spool != nil {
		_ = f.spool.Close() // nothing in it is needed
	}
}
