package transfer

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gomodule/redigo/redis"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// maxPartRecords, with batchBytes, keeps a part of a key well within what one transaction may do.
const maxPartRecords = 1000

var errEvicted = errors.New("it was evicted, or removed by another client, while it was being written")

// cacheKey is a key on its way to the server, where it arrives whole or not at all. A key of one part is one
// transaction. A larger one is built as a draft under another name, and renamed. Each later part first asks
// whether the draft is still there, since writing to one that has been evicted would make it anew.
type cacheKey struct {
	name          string
	db, expires   int64
	line, records int

	part      []dumpLine // not yet sent
	partBytes int

	// draft is named at random, so that no two imports share one. The key
	// marker holds the end of that name, by which the next import removes it.
	marker, draft string
	fieldsExpire  int64 // when all that the draft holds has expired, apart from the key's own expiry
	leftOut       bool
}

func (k *cacheKey) String() string { return fmt.Sprintf("the key %.200q in db %d", k.name, k.db) }

// fault is why a key is left out, or nothing if err is nil.
type fault struct {
	line int
	err  error
}

func (d *dumpImport) addToKey(l dumpLine) error {
	if d.key == nil || d.key.db != l.DB || d.key.name != string(l.Key) {
		if err := d.endKey(); err != nil {
			return err
		}
		if err := d.tryTransaction(); err != nil {
			return err
		}
		if err := d.selectDB(l); err != nil {
			return err
		}
		d.key = &cacheKey{name: string(l.Key), db: l.DB, expires: l.Expires, line: l.line}
	}
	k := d.key
	if len(k.part) == maxPartRecords || len(k.part) > 0 && k.partBytes+len(l.text) > batchBytes {
		if err := d.extendDraft(k); err != nil {
			return err
		}
	}
	if !k.leftOut {
		k.part, k.partBytes, k.records = append(k.part, l), k.partBytes+len(l.text), k.records+1
	}
	return nil
}

// tryTransaction comes before the first key, since the commands after a MULTI that is refused would run one by one.
func (d *dumpImport) tryTransaction() error {
	if d.transacts {
		return nil
	}
	if err := d.drain(); err != nil {
		return err
	}
	for _, command := range []string{"MULTI", "EXEC"} {
		if _, err := d.job.Conn.Do(command); err != nil {
			return fmt.Errorf("cache keys are imported in transactions: %w", err)
		}
	}
	d.transacts = true
	return nil
}

// selectDB waits for earlier replies, since what is done about one must be done in its database.
func (d *dumpImport) selectDB(l dumpLine) error {
	if l.DB == d.db {
		return nil
	}
	d.db = l.DB
	if err := d.drain(); err != nil {
		return err
	}
	_, err := d.job.Conn.Do("SELECT", l.DB)
	return atLine(l.line, err)
}

// drain waits for every reply. The connection is then free until the next request is added.
func (d *dumpImport) drain() error {
	err := d.pipeline.finish(nil)
	d.pipeline = startPipeline(d.job.Conn)
	return err
}

// endKey sends what is left of the key that was being read.
func (d *dumpImport) endKey() error {
	k := d.key
	if d.key = nil; k == nil {
		return nil
	}
	if k.draft == "" && !k.leftOut {
		return d.pipeline.add(k.replace(func(f fault) error { return d.settle(k, f) })...)
	}
	if err := d.extendDraft(k); err != nil || k.leftOut {
		return err
	}
	_, err := d.job.Conn.Do("RENAME", k.draft, k.name)
	if errors.Is(err, redis.Error("ERR no such key")) {
		err = d.explainAbsence(k)
	}
	return d.settle(k, fault{k.line, err})
}

// replace returns the requests that write a key of one part.
func (k *cacheKey) replace(done func(fault) error) []request {
	if l := k.part[0]; len(k.part) == 1 && l.Type == dump.TypeString && l.Offset == 0 {
		args := []string{"SET", k.name, string(l.Value)}
		if k.expires != 0 {
			args = append(args, "PXAT", decimal(k.expires))
		}
		return []request{{line: k.line, args: args, done: func(r reply) error { return done(fault{k.line, r.err}) }}}
	}
	return transaction(k.commands("DEL", k.name), func(results []any, f fault) error {
		if f.err != nil && results != nil {
			k.draft = k.name // the other commands have run
		}
		return done(f)
	})
}

// extendDraft sends a part of a large key, and waits for the outcome.
func (d *dumpImport) extendDraft(k *cacheKey) error {
	if k.leftOut {
		return nil
	}
	if k.draft == "" {
		if err := d.drain(); err != nil {
			return err
		}
		if err := d.startDraft(k); err != nil {
			return d.settle(k, fault{k.line, err})
		}
	}
	return exchange(d.job.Conn, transaction(k.commands("EXISTS", k.draft), func(results []any, f fault) error {
		if first := k.records == len(k.part); f.err == nil && !first && replyOf(results[0]).number == 0 {
			f = fault{k.line, d.explainAbsence(k)}
		}
		if f.err != nil {
			return d.settle(k, f)
		}
		for _, l := range k.part {
			k.fieldsExpire = max(k.fieldsExpire, cmp.Or(l.FieldExpires, math.MaxInt64))
		}
		k.part, k.partBytes = k.part[:0], 0
		return nil
	}))
}

// startDraft first deletes the old key and any earlier draft, so that the key needs room only once.
func (d *dumpImport) startDraft(k *cacheKey) error {
	marker, suffix := fmt.Sprintf("feedline:import:%.16x", sha256.Sum256([]byte(k.name))), ":"+rand.Text()
	earlier, err := redis.String(d.job.Conn.Do("GET", marker))
	if err != nil && !errors.Is(err, redis.ErrNil) {
		return fmt.Errorf("%s is large, so it is built under feedline:import:*: %w", k, err)
	}
	if _, err := d.job.Conn.Do("DEL", k.name, marker+earlier); err != nil {
		return err
	}
	k.marker, k.draft = marker, marker+suffix
	_, err = d.job.Conn.Do("SET", marker, suffix)
	return err
}

// explainAbsence returns nil if a draft that has gone would have expired by now.
func (d *dumpImport) explainAbsence(k *cacheKey) error {
	now, err := redis.Int64s(d.job.Conn.Do("TIME"))
	if err == nil && now[0]*1000+now[1]/1000 < min(cmp.Or(k.expires, math.MaxInt64), k.fieldsExpire) {
		return errEvicted
	}
	return err
}

// settle removes what was written of a key and not kept, and counts the key or names it.
func (d *dumpImport) settle(k *cacheKey, f fault) error {
	var err error
	if k.draft != "" {
		_, err = d.job.Conn.Do("DEL", k.draft, cmp.Or(k.marker, k.draft))
	}
	switch k.leftOut = f.err != nil; {
	case !k.leftOut:
		d.accepted += k.records
	case errors.Is(f.err, errEvicted), refusedWith(f.err, "OOM"):
		d.job.leaveOut(&d.job.unfit, datafile.AtLine(k.line, fmt.Errorf("%s did not fit, and was left out: %w", k, f.err)))
	default:
		if d.job.failed(f.line, fmt.Errorf("%w; %s was left out", f.err, k)) != nil {
			return datafile.AtLine(f.line, f.err) // the server is failing, so what became of the key is unknown
		}
	}
	return atLine(k.line, err)
}

// commands writes the part to key, after one command on that key.
func (k *cacheKey) commands(first, key string) (commands []request) {
	add := func(line int, args ...string) { commands = append(commands, request{line: line, args: args}) }
	add(k.line, first, key)
	for _, l := range k.part {
		switch value := string(l.Value); {
		case l.Type == dump.TypeField:
			add(l.line, "HSET", key, string(l.Field), value)
			if l.FieldExpires != 0 {
				add(l.line, "HPEXPIREAT", key, decimal(l.FieldExpires), "FIELDS", "1", string(l.Field))
			}
		case l.Type == dump.TypeScored:
			add(l.line, "ZADD", key, l.MemberScore, value)
		case l.OfStream():
			add(l.line, "XRESTORE", key, l.text)
		case l.Type == dump.TypeMember:
			add(l.line, "SADD", key, value)
		case l.Type == dump.TypeElement:
			add(l.line, "RPUSH", key, value)
		case l.Offset > 0:
			add(l.line, "SETRANGE", key, decimal(l.Offset), value)
		default:
			add(l.line, "SET", key, value)
		}
	}
	if k.expires != 0 {
		add(k.line, "PEXPIREAT", key, decimal(k.expires))
	}
	return commands
}

// transaction puts commands between MULTI and EXEC. done is given their results if they ran, and the first refusal.
func transaction(commands []request, done func(results []any, f fault) error) []request {
	var first fault
	note := func(line int, r reply) {
		if first.err == nil && r.err != nil {
			first = fault{line, r.err}
		}
	}
	start := commands[0].line
	requests := append(append(make([]request, 0, len(commands)+2), request{line: start, args: []string{"MULTI"}}), commands...)
	for i, c := range requests {
		requests[i].done = func(r reply) error { note(c.line, r); return nil }
	}
	return append(requests, request{line: start, args: []string{"EXEC"}, done: func(r reply) error {
		if cause, discarded := strings.CutPrefix(fmt.Sprint(r.err), "EXECABORT Transaction discarded because of: "); discarded {
			r.err = redis.Error(cause)
		}
		note(start, r)
		for i, result := range r.items {
			note(commands[i].line, replyOf(result))
		}
		return done(r.items, first)
	}})
}

// evictions is how many keys the server has evicted, or 0 if it does not say.
func (j *Job) evictions() int {
	info, _ := redis.String(j.Conn.Do("INFO", "stats"))
	_, rest, _ := strings.Cut(info, "\nevicted_keys:")
	number, _, _ := strings.Cut(rest, "\r")
	n, _ := strconv.Atoi(number)
	return n
}

func (j *Job) noteEvictions(before int) {
	if n := j.evictions() - before; n > 0 {
		j.warn(fmt.Sprintf("the server evicted %s during the import to stay within --cache-size, and imported keys may be among them", counted(n, "cache key")))
	}
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func atLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return datafile.AtLine(line, err)
}
