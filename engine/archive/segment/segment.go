// Package segment is the format of the archive's objects.
//
// A segment is bodies sorted by author and seq, cut into blocks. Each block is one Zstandard frame with a
// checksum, so a ranged read can use it alone, and the whole object is a Zstandard stream.
//
//	block: | author | seq | length | body | author | ...     (numbers are varints)
//
// The index of blocks is kept in the store, which spares every read a request.
package segment

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
)

const (
	// BlockBytes is where a block ends. A page reads one for each post, and smaller ones compress worse.
	BlockBytes = 16 << 10
	// MaxBytes is where a writer's caller starts another segment, so that an object takes one request.
	MaxBytes = 8 << 20
	// maxBlockBytes keeps damaged bytes from taking much memory.
	maxBlockBytes = BlockBytes + 2*schema.MaxBodyBytes
)

// ErrDamaged says that bytes are not those that were written.
var ErrDamaged = errors.New("a block is damaged")

// Entry is one post's body.
type Entry struct {
	Author uint32
	Seq    uint64
	Body   []byte
}

// The constructors fail only for bad options.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(4*BlockBytes))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBlockBytes))
		return d
	})
)

// Encode returns an object of sorted entries, and its index. It calls pause after each block.
func Encode(entries []Entry, pause func()) (data []byte, s bodies.Segment) {
	var block record.Bytes
	first := 0
	for i, e := range entries {
		block, s.BodyBytes = block.ID(e.Author).Uint(e.Seq).Text(e.Body), s.BodyBytes+int64(len(e.Body))
		if len(block) >= BlockBytes || i == len(entries)-1 {
			start := len(data)
			data = encoder().EncodeAll(block, data)
			s.Blocks = append(s.Blocks, bodies.Block{Author: entries[first].Author, Seq: entries[first].Seq, Bytes: uint32(len(data) - start)})
			block, first = block[:0], i+1
			pause()
		}
	}
	return data, s
}

// Block is a decompressed one.
type Block []byte

// Open checks and decompresses the block at a range of data.
func Open(data []byte, offset, length int64) (Block, error) {
	if length <= 0 || offset+length > int64(len(data)) {
		return nil, fmt.Errorf("%w: it is cut short", ErrDamaged)
	}
	block, err := decoder().DecodeAll(data[offset:offset+length], nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return block, nil
}

// Each visits the entries, whose bodies are parts of the block.
func (b Block) Each(visit func(Entry) bool) {
	for d := record.Decode(b); !d.OK(); {
		e := Entry{d.ID(), d.Uint(), d.Text()}
		if len(e.Body) == 0 || !visit(e) { // no empty body is archived, so that is the decoder's failure
			return
		}
	}
}

// Body finds a post's, and checks it against the digest in its record.
func (b Block) Body(seq, digest uint64) ([]byte, error) {
	for e := range b.Each {
		if e.Seq == seq && schema.DigestOf(e.Body) == digest {
			return e.Body, nil
		}
	}
	return nil, fmt.Errorf("%w: it lacks the body of post %d", ErrDamaged, seq)
}
