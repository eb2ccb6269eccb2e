package cluster

import (
	"slices"

	"github.com/hashicorp/raft"
)

// pieceBytes is the longest string that Raft's decoder allocates at once. It
// grows a longer one by this much at a time, so a 64 MiB entry would cost 8 GiB
// of copying. Large entries travel as pieces, which share an index.
const pieceBytes = 256 << 10

func splitEntries(entries []*raft.Log) (pieces []*raft.Log) {
	for _, entry := range entries {
		if len(entry.Data) <= pieceBytes {
			pieces = append(pieces, entry)
			continue
		}
		for data := range slices.Chunk(entry.Data, pieceBytes) {
			piece := *entry
			piece.Data = data
			pieces = append(pieces, &piece)
		}
	}
	return pieces
}

func joinEntries(pieces []*raft.Log) (entries []*raft.Log) {
	for len(pieces) > 0 {
		entry := pieces[0]
		var parts [][]byte
		for ; len(pieces) > 0 && pieces[0].Index == entry.Index; pieces = pieces[1:] {
			parts = append(parts, pieces[0].Data)
		}
		if len(parts) > 1 {
			entry.Data = slices.Concat(parts...)
		}
		entries = append(entries, entry)
	}
	return entries
}
