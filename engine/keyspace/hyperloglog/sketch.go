// Package hyperloglog estimates how many distinct elements a string has been given. It has
// Redis's hash, estimator and layouts, so counts agree and a value may be copied between the two.
//
//	"HYLL" encoding:1 unused:3 count:8 registers
//
// Dense registers are 6 bits each, lowest bit first. Sparse ones are runs:
//
//	00xxxxxx           1 to 64 zeros
//	01xxxxxx xxxxxxxx  1 to 16,384 zeros
//	1vvvvvxx           1 to 4 times a value from 1 to 32
//
// The count is always marked as stale, so that counting need not be a write.
package hyperloglog

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"feedline/engine/keyspace/stringtype"
	"feedline/engine/refusal"
)

const (
	indexBits = 14
	registers = 1 << indexBits
	rankBits  = 64 - indexBits

	magic          = "HYLL"
	headerBytes    = 16
	denseBytes     = headerBytes + registers*6/8
	maxSparseBytes = 3000 // Redis's default
	maxSparseRank  = 32
	// longestSparse has the longer kind of run for each register.
	longestSparse = headerBytes + 2*registers

	dense, sparse = 0, 1

	errNotSketch = refusal.Error("WRONGTYPE Key is not a valid HyperLogLog string value.")
	errCorrupt   = refusal.Error("INVALIDOBJ Corrupted HLL object detected")
)

// CountBytes is what Count goes through, however short the stored value.
const CountBytes = registers

// Sketch has, for each register, the highest rank of the hashes that fell to it. The zero value is empty.
type Sketch struct {
	ranks    [registers]uint8
	wasDense bool // so it stays, as in Redis
}

// Merge adds all that a string has counted. A missing one has counted nothing.
func (s *Sketch) Merge(t stringtype.Text) error {
	if t.Missing() {
		return nil
	}
	text, err := t.Slice(0, min(t.Len(), longestSparse+1))
	switch {
	case err != nil:
		return err
	case len(text) < headerBytes || !bytes.HasPrefix(text, []byte(magic)):
		return errNotSketch
	case text[len(magic)] == sparse:
		return s.mergeSparse(text[headerBytes:])
	case text[len(magic)] != dense || len(text) != denseBytes:
		return errNotSketch
	}
	s.wasDense = true
	for i, rest := 0, text[headerBytes:]; i < registers; i, rest = i+4, rest[3:] {
		four := uint32(rest[0]) | uint32(rest[1])<<8 | uint32(rest[2])<<16
		for j := range 4 {
			s.ranks[i+j] = max(s.ranks[i+j], uint8(four>>(6*j))&63)
		}
	}
	return nil
}

func (s *Sketch) mergeSparse(runs []byte) error {
	next := 0
	for i := 0; i < len(runs); i++ {
		switch b := runs[i]; {
		case b < 0x40:
			next += int(b) + 1
		case b < 0x80 && i+1 < len(runs):
			i++
			next += int(b&0x3f)<<8 + int(runs[i]) + 1
		case b < 0x80 || next+int(b&3) >= registers:
			return errCorrupt
		default:
			for range b&3 + 1 {
				s.ranks[next] = max(s.ranks[next], b>>2&31+1)
				next++
			}
		}
	}
	if next != registers {
		return errCorrupt
	}
	return nil
}

// add reports whether the sketch has changed.
func (s *Sketch) add(element []byte) bool {
	hash := murmur64A(element)
	register, rank := &s.ranks[hash%registers], uint8(bits.TrailingZeros64(hash>>indexBits|1<<rankBits)+1)
	if rank <= *register {
		return false
	}
	*register = rank
	return true
}

func (s *Sketch) encode() []byte {
	text := make([]byte, headerBytes, denseBytes)
	copy(text, magic)
	text[headerBytes-1] = 0x80 // the count is stale
	if !s.wasDense {
		if text, ok := s.appendSparse(text); ok {
			text[len(magic)] = sparse
			return text
		}
	}
	for i := 0; i < registers; i += 4 {
		four := uint32(s.ranks[i]) | uint32(s.ranks[i+1])<<6 | uint32(s.ranks[i+2])<<12 | uint32(s.ranks[i+3])<<18
		text = append(text, byte(four), byte(four>>8), byte(four>>16))
	}
	return text
}

func (s *Sketch) appendSparse(text []byte) (_ []byte, fits bool) {
	for rest := s.ranks[:]; len(rest) > 0; {
		rank, run := rest[0], 1
		for run < len(rest) && rest[run] == rank && (rank == 0 || run < 4) {
			run++
		}
		switch rest = rest[run:]; {
		case rank > 0:
			text = append(text, 0x80|(rank-1)<<2|byte(run-1))
		case run <= 64:
			text = append(text, byte(run-1))
		default:
			text = binary.BigEndian.AppendUint16(text, 0x4000|uint16(run-1))
		}
		if rank > maxSparseRank || len(text) > maxSparseBytes {
			return nil, false
		}
	}
	return text, true
}

// Count is Ertl's improved raw estimate. Each product is converted to float64,
// which forbids a fused multiply-add, so every processor gives the same.
func (s *Sketch) Count() int64 {
	var histogram [64]float64
	for _, rank := range s.ranks {
		histogram[rank]++
	}
	sum := float64(registers * tau(1-histogram[rankBits+1]/registers))
	for rank := rankBits; rank > 0; rank-- {
		sum = float64((sum + histogram[rank]) / 2)
	}
	sum += float64(registers * sigma(histogram[0]/registers))
	estimate := math.Round(registers * registers / (2 * math.Ln2) / sum)
	if estimate >= math.MaxInt64 {
		return math.MaxInt64
	}
	return int64(estimate)
}

// sigma corrects for the share of registers that are still zero.
func sigma(share float64) float64 {
	if share == 1 {
		return math.Inf(1)
	}
	sum := share
	for weight, before := 1.0, -1.0; sum != before; weight *= 2 {
		share *= share
		before, sum = sum, sum+float64(share*weight)
	}
	return sum
}

// tau corrects for those that are at the highest rank, given the share of the others.
func tau(share float64) float64 {
	if share == 0 || share == 1 {
		return 0
	}
	sum := 1 - share
	for weight, before := 0.5, -1.0; sum != before; weight /= 2 {
		share = math.Sqrt(share)
		before, sum = sum, sum-float64((1-share)*(1-share)*weight)
	}
	return sum / 3
}

// murmur64A is MurmurHash64A with Redis's seed.
func murmur64A(data []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	hash := seed ^ uint64(len(data))*multiplier
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data) * multiplier
		hash = (hash ^ (word^word>>shift)*multiplier) * multiplier
	}
	if len(data) > 0 {
		var tail [8]byte
		copy(tail[:], data)
		hash = (hash ^ binary.LittleEndian.Uint64(tail[:])) * multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	return hash ^ hash>>shift
}
