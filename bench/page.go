package main

import (
	"slices"

	"feedline/bench/load"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// page is a decoded reply to FTIMELINE, or to FRANK, whose one cursor is older.
type page struct {
	older, newer string
	bodies       []string
	entries      []entry
}

// entry holds each of its details undecoded, by name.
type entry struct {
	id, author string
	details    map[string]resp.Replies
}

// text gives a detail that is a string, or "" if there is none.
func (e entry) text(name string) string {
	value := e.details[name]
	if value == nil {
		return ""
	}
	return string(value.Bulk())
}

func (p *page) ids() (ids []string) {
	for _, e := range p.entries {
		ids = append(ids, e.id)
	}
	return ids
}

// readPages gives the pages of the first readers, each read with its own options.
func readPages(r *rig.Rig, s *rig.Server, readers int, options func(reader int) []string) ([]page, error) {
	pages, next := make([]page, readers), 0
	_, err := r.Flat("", s, func(b *resp.Buffer) load.Op {
		if next == readers {
			return load.Op{}
		}
		into := &pages[next]
		workload.Feedline{PageOptions: options(next)}.Page(b, next)
		next++
		return load.Op{Then: into.decode}
	}, 1).Work(rig.ToTheEnd)
	return pages, err
}

func noOptions(int) []string { return nil }

func (p *page) decode(_ *resp.Buffer, reply resp.Replies) load.Op {
	parts := reply.Array()
	if p.older = string(reply.Bulk()); parts > 2 {
		p.newer = string(reply.Bulk())
	}
	for range reply.Array() {
		reply.Array()
		e := entry{id: string(reply.Bulk()), author: string(reply.Bulk()), details: map[string]resp.Replies{}}
		reply.Skip(1) // time
		p.bodies = append(p.bodies, string(reply.Bulk()))
		for range reply.Array() / 2 {
			name := string(reply.Bulk())
			value := reply
			reply.Skip(1)
			e.details[name] = slices.Clone(value[:len(value)-len(reply)])
		}
		p.entries = append(p.entries, e)
	}
	return load.Op{}
}
