package transfer

import (
	"context"
	"fmt"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// ImportReactions is the Import of a file of reactions.
func (j *Job) ImportReactions(ctx context.Context, path string) (string, error) {
	return importRecords(ctx, j, path, datafile.ReadReactions, func(r datafile.Reaction) (int, dump.Record) {
		return r.Line, dump.Record{Type: dump.TypeReaction, User: dump.Text(r.User), ID: dump.Text(r.Post), Kind: dump.Text(r.Kind), Private: r.Private}
	}, "reaction")
}

// ImportBlocks is the Import of an edge list of blocks.
func (j *Job) ImportBlocks(ctx context.Context, path string) (string, error) {
	return importRecords(ctx, j, path, datafile.Blocks.Read, edgeRecord(dump.TypeBlock), "block")
}

// ImportMutes is the Import of an edge list of mutes.
func (j *Job) ImportMutes(ctx context.Context, path string) (string, error) {
	return importRecords(ctx, j, path, datafile.Mutes.Read, edgeRecord(dump.TypeMute), "mute")
}

func edgeRecord(recordType string) func(datafile.Edge) (int, dump.Record) {
	return func(e datafile.Edge) (int, dump.Record) {
		return e.Line, dump.Record{Type: recordType, User: dump.Text(e.User), Other: dump.Text(e.Feed), Expires: e.Expires, RepostsOnly: e.RepostsOnly}
	}
}

// importRecords imports a file in which each row is one record, and depends on no other.
func importRecords[Row fmt.Stringer](ctx context.Context, j *Job, path string, read reader[Row], record func(Row) (line int, _ dump.Record), noun string) (string, error) {
	return importRows(ctx, j, path, read, func(rows func(func(Row) error) error) (string, error) {
		d := &dumpImport{job: j, pipeline: startPipeline(j.Conn)}
		return d.finish(noun, rows(func(row Row) error {
			line, r := record(row)
			return d.send(line, restore(r))
		}))
	})
}
