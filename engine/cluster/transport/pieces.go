package transport

import (
	"slices"

	"github.com/hashicorp/raft"
)

const (
	// maxAppendBytes bounds a request of several entries, which a follower copies whole on the way to its log.
	maxAppendBytes = 4 << 20
	// pieceBytes is the longest string that Raft's decoder allocates at once. It
	// grows a longer one by this much at a time, so a 64 MiB entry would cost 8 GiB
	// of copying. Longer entries travel as pieces, which share an index.
	pieceBytes = 256 << 10
)

// splitRequest returns requests that have the effect of rest, if sent in order.
func splitRequest(rest raft.AppendEntriesRequest) []raft.AppendEntriesRequest {
	for n, size := 0, 0; n < len(rest.Entries); n++ {
		if size += len(rest.Entries[n].Data); n == 0 || size <= maxAppendBytes {
			continue
		}
		first, last := rest, rest.Entries[n-1]
		// Whatever the follower has after this part is not yet known to match.
		first.Entries, first.LeaderCommitIndex = rest.Entries[:n], min(rest.LeaderCommitIndex, last.Index)
		rest.Entries, rest.PrevLogEntry, rest.PrevLogTerm = rest.Entries[n:], last.Index, last.Term
		return append([]raft.AppendEntriesRequest{first}, splitRequest(rest)...)
	}
	return []raft.AppendEntriesRequest{rest}
}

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
