package main

import (
	"feedline/bench/load"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// page is a decoded reply to FTIMELINE.
type page struct {
	older, newer string
	bodies       []string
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
	reply.Array()
	p.older, p.newer = string(reply.Bulk()), string(reply.Bulk())
	for range reply.Array() {
		reply.Array()
		reply.Skip(3) // id, author and time
		p.bodies = append(p.bodies, string(reply.Bulk()))
		reply.Skip(1) // details
	}
	return load.Op{}
}
