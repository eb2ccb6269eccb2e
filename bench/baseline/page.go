package baseline

import (
	"encoding/binary"
	"slices"

	"feedline/bench/load"
	"feedline/bench/resp"
	"feedline/bench/workload"
)

// firstTail is how many log records a reader asks for before anything is known about them.
const firstTail = 64

// Method is one way to read a page.
type Method struct {
	Name string
	sort bool   // SORT_RO brings the inbox's bodies with its ids; LRANGE leaves them to MGET
	log  string // which log celebrities are merged from, if any
}

// Exact are the methods that give the right page. Which is fastest depends on the work.
var Exact = []Method{
	{"SORT_RO, log of bodies", true, "log:bodies"},
	{"SORT_RO, log of ids, MGET", true, "log:ids"},
	{"LRANGE, log of ids, MGET", false, "log:ids"},
}

// Careless are the methods that leave celebrities out. No way of merging on read can beat them.
var Careless = []Method{{"SORT_RO", true, ""}, {"LRANGE, MGET", false, ""}}

// App is the workload.App that uses the baseline.
type App struct {
	// Check, if set, is given the bodies of each page.
	Check func(reader int, bodies []string)

	data   *Data
	method Method
	free   []*read
}

// App reads by the given method.
func (d *Data) App(method Method) *App {
	if d.Celebrities == 0 {
		method.log = ""
	}
	return &App{data: d, method: method}
}

// entry is a post on a page. Its body is nil until it has been fetched.
type entry struct {
	id   int
	body []byte
}

// read is one page in flight. Reads are reused, so that timing allocates nothing.
type read struct {
	*App
	reader, tailBytes int
	inbox, page       []entry
	merging           load.Op
}

// Page starts reading a first page.
func (a *App) Page(b *resp.Buffer, reader int) load.Op {
	if a.method.sort {
		sortPage(b, reader).End()
	} else {
		b.Begin("LRANGE").Name("inbox:", reader).Str("0").Int(workload.PageSize - 1).End()
	}
	if a.method.sort && a.method.log == "" && a.Check == nil {
		return load.Op{}
	}
	r := a.newRead(reader)
	if a.method.log != "" {
		b.Begin("GET").Name("stars:", reader).End()
		b.Begin("GETRANGE").Str(a.method.log).Int(-r.tailBytes).Str("-1").End()
	}
	return r.merging
}

// sortPage starts the command that reads the ids and bodies at the top of an inbox.
func sortPage(b *resp.Buffer, reader int) *resp.Buffer {
	return b.Begin("SORT_RO").Name("inbox:", reader).Str("BY", "nosort", "LIMIT", "0").Int(workload.PageSize).Str("GET", "#", "GET", "post:*")
}

func (a *App) newRead(reader int) (r *read) {
	if last := len(a.free) - 1; last >= 0 {
		r, a.free = a.free[last], a.free[:last]
	} else {
		r = &read{App: a}
		r.merging.Then = r.received
	}
	recordBytes := trailerBytes
	if a.method.log == "log:bodies" {
		recordBytes += a.data.w.BodyBytes
	}
	r.reader, r.tailBytes = reader, a.data.tails[reader]*recordBytes
	return r
}

// received merges the first replies, and asks for what the page still lacks.
func (r *read) received(b *resp.Buffer, replies resp.Replies) load.Op {
	r.free = append(r.free, r)
	r.inbox = r.inbox[:0]
	for left := replies.Array(); left > 0; left-- {
		e := entry{id: replies.Number()}
		if r.method.sort {
			e.body, left = replies.Bulk(), left-1
		}
		r.inbox = append(r.inbox, e)
	}
	var stars, log []byte
	if r.method.log != "" {
		stars, log = replies.Bulk(), replies.Bulk()
	}
	spanned, enough := r.merge(stars, log)
	if !enough {
		r.data.tails[r.reader] = 4 * (spanned + 1)
		return r.Page(b, r.reader)
	}
	if r.method.log != "" {
		r.data.tails[r.reader] = spanned + spanned/4 + 4
	}
	return r.fetchBodies(b)
}

// merge fills the page from the inbox and the log's tail. It says how many
// records it passed, and whether the tail reached as far back as the page does.
func (r *read) merge(stars, log []byte) (spanned int, enough bool) {
	whole := stars == nil || len(log) < r.tailBytes
	inbox := r.inbox
	for r.page = r.page[:0]; len(r.page) < workload.PageSize; {
		post, number, rest, found := lastRecord(log)
		switch {
		case !found && !whole:
			return spanned, false
		case found && stars != nil && (len(inbox) == 0 || post.id > inbox[0].id):
			if number/8 < len(stars) && stars[number/8]&(0x80>>(number%8)) != 0 {
				r.page = append(r.page, post)
			}
			log, spanned = rest, spanned+1
		case len(inbox) > 0:
			r.page, inbox = append(r.page, inbox[0]), inbox[1:]
		default:
			return spanned, true
		}
	}
	return spanned, true
}

func lastRecord(log []byte) (post entry, number int, rest []byte, found bool) {
	end := len(log) - trailerBytes
	if end < 0 {
		return entry{}, 0, nil, false
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(log[end+4*i:])) }
	start := end - field(2)
	if start < 0 {
		return entry{}, 0, nil, false
	}
	if post.id = field(0); start < end {
		post.body = log[start:end]
	}
	return post, field(1), log[:start], true
}

func (r *read) fetchBodies(b *resp.Buffer) load.Op {
	lacking := slices.ContainsFunc(r.page, func(e entry) bool { return e.body == nil })
	if lacking {
		b.Begin("MGET")
		for _, e := range r.page {
			if e.body == nil {
				b.Name("post:", e.id)
			}
		}
		b.End()
	}
	if r.Check == nil {
		return load.Op{}
	}
	return r.deliver(lacking)
}

// deliver hands the page to Check, once the bodies that it lacks have come.
func (r *read) deliver(lacking bool) load.Op {
	reader, bodies := r.reader, make([]string, len(r.page))
	for i, e := range r.page {
		bodies[i] = string(e.body)
	}
	if !lacking {
		r.Check(reader, bodies)
		return load.Op{}
	}
	return load.Op{Then: func(_ *resp.Buffer, replies resp.Replies) load.Op {
		for range replies.Array() {
			bodies[slices.Index(bodies, "")] = string(replies.Bulk())
		}
		r.Check(reader, bodies)
		return load.Op{}
	}}
}
