package feed

import (
	"feedline/engine/dump"
	"feedline/engine/kv"
)

// maxDumpNames bounds the names that an export remembers, at a few megabytes.
const maxDumpNames = 1 << 16

// Export writes the start of a dump and every feed fact in a snapshot. What a
// sweep has yet to remove is left out, as it is from reads.
func Export(snapshot kv.Reader, now int64, w *dump.Writer) error {
	x := &exporter{facts: facts{reader: snapshot}, out: w, now: now, names: map[uint32]dump.Text{}}
	x.state = x.storedState()
	x.write(dump.Record{Type: dump.TypeStart, Version: dump.Version, Time: now, Sequence: int64(x.state.seq)})
	// Accounts come first because their order is the order of FFOLLOWERS and the like.
	x.eachAccount(func(a *account) {
		if a.generation == 0 || a.standing != (standing{life: a.life, changed: a.changed}) {
			x.write(dump.Record{Type: dump.TypeAccount, User: dump.Text(a.name)})
		}
	})
	x.deletedIDs()
	x.posts()
	x.eachAccount(x.owned)
	return x.err
}

type exporter struct {
	facts
	state *state
	out   *dump.Writer
	now   int64
	names map[uint32]dump.Text
}

func (x *exporter) write(r dump.Record) bool {
	if x.err == nil {
		x.fail(x.out.Write(&r))
	}
	return x.err == nil
}

func (x *exporter) name(id uint32) dump.Text {
	name, known := x.names[id]
	if !known {
		if len(x.names) == maxDumpNames {
			clear(x.names)
		}
		name = dump.Text(x.storedAccount(id).name)
		x.names[id] = name
	}
	return name
}

func (x *exporter) eachAccount(visit func(*account)) {
	x.under(key(spaceAccounts), func(rest, d *decoder) bool {
		if a := d.account(rest.u32()); d.ok() {
			visit(&a)
		}
		return true
	})
}

func (x *exporter) deletedIDs() {
	x.under(key(spaceIDs), func(rest, d *decoder) bool {
		id := rest.raw()
		return !d.idUse().deleted || x.write(dump.Record{Type: dump.TypeDeleted, ID: id})
	})
}

// eachPost visits the stored posts from a sequence number on, in order of acceptance.
func (x *exporter) eachPost(from uint64, visit func(p *post, live bool) bool) {
	x.underFrom(key(spacePosts), record{}.u64(from), func(rest, d *decoder) bool {
		p := d.post(rest.u64())
		return d.ok() && visit(p, x.live(p))
	})
}

func (x *exporter) live(p *post) bool {
	return p != nil && !x.state.killed(&p.item) && (!p.is(isRepost) || x.has(postKey(p.target)))
}

func (x *exporter) posts() {
	x.eachPost(0, func(p *post, live bool) bool {
		if !live {
			return x.write(dump.Record{Type: dump.TypeDeleted, ID: p.id})
		}
		r := dump.Record{Type: dump.TypePost, ID: p.id, Author: p.authorName, Time: p.time}
		if p.is(isRepost) {
			r.RepostOf = p.targetID
			return x.write(r)
		}
		r.Body, r.Only, r.Edited, r.Score = p.body, p.is(isOnly), p.edited, x.storedCounts(p.seq).prediction
		if p.is(isReply) {
			if r.ReplyTo = p.targetID; p.other != 0 {
				r.ReplyToAuthor = x.name(p.other)
			}
			if string(p.detail) != string(p.targetID) {
				r.Via = p.detail
			}
		}
		for _, feed := range p.to {
			r.To = append(r.To, x.name(feed))
		}
		return x.write(r)
	})
}

// firstPostFrom returns the id of the first live post accepted at or after seq, or nil.
func (x *exporter) firstPostFrom(seq uint64) (id dump.Text) {
	x.eachPost(seq, func(p *post, live bool) bool {
		if live {
			id = append(id, p.id...)
		}
		return !live
	})
	return id
}
