package probe

import (
	"slices"

	"feedline/bench/load"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// Page is a decoded reply to FTIMELINE, or to FRANK, whose one cursor is older.
type Page struct {
	Older, Newer string
	Bodies       []string
	Entries      []entry
}

// entry holds each of its details undecoded, by name.
type entry struct {
	ID, Author string
	Details    map[string]resp.Replies
}

// Text gives a detail that is a string, or "" if there is none.
func (e entry) Text(name string) string {
	value := e.Details[name]
	if value == nil {
		return ""
	}
	return string(value.Bulk())
}

func (p *Page) IDs() (ids []string) {
	for _, e := range p.Entries {
		ids = append(ids, e.ID)
	}
	return ids
}

// ReadPages gives the pages of the first readers, each read with its own options.
func ReadPages(r *rig.Rig, s *rig.Server, readers int, options func(reader int) []string) ([]Page, error) {
	pages, next := make([]Page, readers), 0
	_, err := r.Flat("", s, func(b *resp.Buffer) load.Op {
		if next == readers {
			return load.Op{}
		}
		into := &pages[next]
		workload.Feedline{PageOptions: options(next)}.Page(b, next)
		next++
		return load.Op{Then: into.Decode}
	}, 1).Work(rig.ToTheEnd)
	return pages, err
}

func NoOptions(int) []string { return nil }

func (p *Page) Decode(_ *resp.Buffer, reply resp.Replies) load.Op {
	parts := reply.Array()
	if p.Older = string(reply.Bulk()); parts > 2 {
		p.Newer = string(reply.Bulk())
	}
	for range reply.Array() {
		reply.Array()
		e := entry{ID: string(reply.Bulk()), Author: string(reply.Bulk()), Details: map[string]resp.Replies{}}
		reply.Skip(1) // time
		p.Bodies = append(p.Bodies, string(reply.Bulk()))
		for range reply.Array() / 2 {
			name := string(reply.Bulk())
			value := reply
			reply.Skip(1)
			e.Details[name] = slices.Clone(value[:len(value)-len(reply)])
		}
		p.Entries = append(p.Entries, e)
	}
	return load.Op{}
}
