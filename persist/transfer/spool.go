package transfer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"feedline/engine/kv"
	"feedline/persist"
	"feedline/persist/datafile"
)

const (
	spoolMemoryBytes = 96 << 20
	// spoolBatchBytes is how much the spool gathers for one commit.
	spoolBatchBytes = 1 << 20
)

// The spool's keys. A name is its length and its bytes.
const (
	spoolRow     = 'r' // line -> the post
	spoolID      = 'i' // name of a waiting post's id -> nothing
	spoolChild   = 'c' // name of the parent's id, line -> nothing
	spoolDeleted = 'd' // name of a deleted row's id -> its author, if known
	spoolStack   = 's' // position -> line
)

// spool holds replies and reposts in a temporary store, and gives them back with
// each after its parent. Its time is linear and its memory fixed, however the
// rows are ordered and however deep the threads are.
type spool struct {
	dir   string
	store *persist.Store
	batch kv.Batch
	bytes int
	// hasDeleted spares most files a look-up for each row.
	hasDeleted bool
}

func lineKey(kind byte, line int) []byte {
	return binary.BigEndian.AppendUint64([]byte{kind}, uint64(line))
}

func nameKey(kind byte, name string) []byte { return append([]byte{kind, byte(len(name))}, name...) }

// open does nothing the second time.
func (s *spool) open() (err error) {
	if s.store != nil {
		return nil
	}
	if s.dir, err = os.MkdirTemp("", "feedline-import-"); err != nil {
		return err
	}
	if s.store, err = persist.Open(persist.Options{Dir: s.dir, MemoryBytes: spoolMemoryBytes}); err == nil {
		s.batch = s.store.NewBatch()
	}
	return err
}

func (s *spool) close() (err error) {
	if s.store != nil {
		s.batch.Close()
		err = s.store.Close()
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *spool) add(post datafile.Post) error {
	if err := s.open(); err != nil {
		return err
	}
	row := encodePost(post)
	s.batch.Set(lineKey(spoolRow, post.Line), row)
	s.batch.Set(nameKey(spoolID, post.ID), nil)
	s.batch.Set(binary.BigEndian.AppendUint64(nameKey(spoolChild, parentOf(post)), uint64(post.Line)), nil)
	if s.bytes += len(row); s.bytes < spoolBatchBytes {
		return nil
	}
	return s.commit()
}

// addDeleted remembers who wrote a deleted post, which still decides who sees its replies.
func (s *spool) addDeleted(post datafile.Post) error {
	if err := s.open(); err != nil {
		return err
	}
	if s.hasDeleted = true; post.RepostOf != "" {
		post.Author = "" // a reply to it is to the original's author
	}
	s.batch.Set(nameKey(spoolDeleted, post.ID), []byte(post.Author))
	return s.grew()
}

// deletedAuthor is for use while draining.
func (s *spool) deletedAuthor(id string) (author []byte, deleted bool, _ error) {
	if !s.hasDeleted {
		return nil, false, nil
	}
	return s.store.Get(nameKey(spoolDeleted, id), nil)
}

func (s *spool) commit() error {
	if err := s.store.Writable(); err != nil {
		return fmt.Errorf("replies and reposts cannot wait in %s; set TMPDIR: %w", s.dir, err)
	}
	err := s.batch.Commit()
	s.batch.Close()
	s.batch, s.bytes = s.store.NewBatch(), 0
	return err
}

// drain calls send with every post, once, but for those that hang from a circle.
func (s *spool) drain(send, inCircle func(datafile.Post) error) error {
	if s.store == nil {
		return nil
	}
	// First the threads that hang from a post that is not waiting. What is
	// left then refers to itself in a circle.
	for _, circles := range []bool{false, true} {
		if err := s.commit(); err != nil {
			return err
		}
		err := s.scan([]byte{spoolRow}, func(_, row []byte) error {
			post := decodePost(row)
			_, waits, err := s.store.Get(nameKey(spoolID, parentOf(post)), nil)
			switch {
			case err != nil, waits && !circles:
				return err
			case circles:
				return inCircle(post)
			}
			return s.sendThread(post, send)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *spool) scan(prefix []byte, visit func(key, value []byte) error) error {
	it, err := s.store.Scan(prefix, kv.End(prefix))
	if err != nil {
		return err
	}
	for more := it.First(); more && err == nil; more = it.Next() {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			err = visit(it.Key(), value)
		}
	}
	return errors.Join(err, it.Close())
}

// sendThread sends a post and all that hang from it. The lines still to send
// are stacked in the store, since one post may have millions of replies.
func (s *spool) sendThread(post datafile.Post, send func(datafile.Post) error) error {
	for height, found := 0, true; ; height-- {
		if found {
			if err := send(post); err != nil {
				return err
			}
			s.batch.Delete(lineKey(spoolRow, post.Line))
			err := s.scan(nameKey(spoolChild, post.ID), func(key, _ []byte) error {
				height++
				s.batch.Set(lineKey(spoolStack, height), append([]byte{spoolRow}, key[len(key)-8:]...))
				return s.grew()
			})
			if err := errors.Join(err, s.grew()); err != nil {
				return err
			}
		}
		if height == 0 {
			return nil
		}
		key, _, keyErr := s.batch.Get(lineKey(spoolStack, height), nil)
		row, waits, err := s.batch.Get(key, nil)
		if err := errors.Join(keyErr, err); err != nil {
			return err
		}
		// A row is gone if its parent's id is in the file twice.
		if found = waits; found {
			post = decodePost(row)
		}
	}
}

// grew accounts for one small change to the batch.
func (s *spool) grew() error {
	if s.bytes += 64; s.bytes < spoolBatchBytes {
		return nil
	}
	return s.commit()
}

// encodePost separates fields with a zero byte, which only the last can hold, and feeds with a line break, which no name can.
func encodePost(p datafile.Post) []byte {
	return fmt.Appendf(nil, "%d\x00%d\x00%s\x00%s\x00%s\x00%s\x00%s\x00%t\x00%s",
		p.Line, p.Time, p.ID, p.Author, p.ReplyTo, p.RepostOf, strings.Join(p.To, "\n"), p.Only, p.Body)
}

func decodePost(row []byte) datafile.Post {
	f := strings.SplitN(string(row), "\x00", 9)
	line, _ := strconv.Atoi(f[0])
	millis, _ := strconv.ParseInt(f[1], 10, 64)
	to := strings.FieldsFunc(f[6], func(r rune) bool { return r == '\n' })
	return datafile.Post{Line: line, Time: millis, ID: f[2], Author: f[3], ReplyTo: f[4], RepostOf: f[5], To: to, Only: f[7] == "true", Body: f[8]}
}
