package schema

import (
	"slices"

	"feedline/engine/feed/record"
	"feedline/engine/kv"
)

const spaceInboxes = 'W'

// SavedInboxes holds the inboxes of a clean shutdown, most recent reader first. They are
// this node's own, so they bypass the log, and no write reads them.
var SavedInboxes inboxTable

type inboxTable struct{}

var _ = Define(Table{Spaces: []byte{spaceInboxes}})

// ruleVersion changes with the visibility rule, since inboxes that another rule judged are of no use.
const ruleVersion = "\x03"

// SavedInbox is an inbox by sequence numbers, which outlive the process as handles do not.
type SavedInbox struct {
	Name     []byte
	LastRead int64
	Floor    Position
	Posts    []uint64
}

func (b *SavedInbox) append(r record.Bytes) record.Bytes {
	r = r.Text(b.Name).Int(b.LastRead).Int(b.Floor.Time).Uint(b.Floor.Seq).Uint(uint64(len(b.Posts)))
	previous := uint64(0)
	for _, seq := range b.Posts {
		r, previous = r.Uint(previous^seq), seq // neighbours share their high bits
	}
	return r
}

func decodeInbox(d *record.Decoder) SavedInbox {
	b, seq := SavedInbox{Name: slices.Clone(d.Text()), LastRead: d.Int(), Floor: Position{d.Int(), d.Uint()}}, uint64(0)
	for range d.Length() {
		seq ^= d.Uint()
		b.Posts = append(b.Posts, seq)
	}
	return b
}

// Put saves an inbox as of a state and a time. Ranks count from 1.
func (inboxTable) Put(batch kv.Batch, state *State, now int64, rank uint32, b *SavedInbox) {
	if rank == 1 {
		batch.Set(record.Key(spaceInboxes), record.Bytes{}.Uint(state.Seq).Int(now).Raw([]byte(ruleVersion)))
	}
	batch.Set(record.Key(spaceInboxes).U32(rank), b.append(nil))
}

// Take visits the saved inboxes, unless a write came after them, and has the batch remove them all.
func (inboxTable) Take(r *Reader, batch kv.Batch, visit func(b *SavedInbox, savedAt int64) bool) {
	var seq uint64
	var savedAt int64
	var rule string
	if !r.Read(record.Key(spaceInboxes), func(d *record.Decoder) { seq, savedAt, rule = d.Uint(), d.Int(), string(d.Raw()) }) {
		return
	}
	batch.DeleteRange(record.Key(spaceInboxes), record.Key(spaceInboxes+1))
	r.Each(record.Key(spaceInboxes).U32(0), record.Key(spaceInboxes+1), record.Ascending, func(_ []byte, d *record.Decoder) bool {
		b := decodeInbox(d)
		return d.OK() && seq == r.State.Seq && rule == ruleVersion && visit(&b, savedAt)
	})
}
