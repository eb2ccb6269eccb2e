package transfer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/fxamacker/cbor/v2"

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
	spoolRow      = 'r' // line -> the post
	spoolID       = 'i' // name of a waiting post's id -> nothing
	spoolChild    = 'c' // name of the id of a post that it refers to, line -> nothing
	spoolAnswered = 'a' // name of a parent's id -> nothing
	spoolDeleted  = 'd' // name of a deleted row's id -> that row
	spoolStack    = 's' // position -> line
)

// spool holds replies, reposts and quotes in a temporary store, and gives them back with
// each after those it refers to. Its time is linear and its memory fixed, however the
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
	row, err := cbor.Marshal(post)
	if err != nil {
		return err
	}
	s.batch.Set(lineKey(spoolRow, post.Line), row)
	s.batch.Set(nameKey(spoolID, post.ID), nil)
	if post.ReplyTo != "" {
		s.batch.Set(nameKey(spoolAnswered, post.ReplyTo), nil)
	}
	for _, id := range references(post) {
		s.batch.Set(binary.BigEndian.AppendUint64(nameKey(spoolChild, id), uint64(post.Line)), nil)
	}
	if s.bytes += len(row); s.bytes < spoolBatchBytes {
		return nil
	}
	return s.commit()
}

// addDeleted remembers a deleted post, whose author and audience still decide who sees its replies.
func (s *spool) addDeleted(post datafile.Post) error {
	if err := s.open(); err != nil {
		return err
	}
	if s.hasDeleted = true; post.RepostOf != "" {
		post.Author = "" // a reply to it is to the original's author
	}
	row, err := cbor.Marshal(post)
	s.batch.Set(nameKey(spoolDeleted, post.ID), row)
	return errors.Join(err, s.grew())
}

// deleted is for use while draining. If the id is no deleted row's, the post is empty.
func (s *spool) deleted(id string) (post datafile.Post, _ error) {
	if !s.hasDeleted || id == "" {
		return post, nil
	}
	post, _, err := s.get(nameKey(spoolDeleted, id))
	return post, err
}

func (s *spool) hasReplies(id string) (bool, error) {
	_, found, err := s.batch.Get(nameKey(spoolAnswered, id), nil)
	return found, err
}

func (s *spool) get(key []byte) (post datafile.Post, found bool, _ error) {
	row, found, err := s.batch.Get(key, nil)
	if found {
		post, err = decodePost(row)
	}
	return post, found, err
}

func (s *spool) commit() error {
	if err := s.store.Writable(); err != nil {
		return fmt.Errorf("replies, reposts and quotes cannot wait in %s; set TMPDIR: %w", s.dir, err)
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
	if err := s.commit(); err != nil {
		return err
	}
	err := s.scan([]byte{spoolRow}, func(key, _ []byte) error { return s.sendThread(key, send) })
	if err = errors.Join(err, s.commit()); err != nil {
		return err
	}
	// What is left refers to itself in a circle.
	return s.scan([]byte{spoolRow}, func(_, row []byte) error {
		post, err := decodePost(row)
		if err != nil {
			return err
		}
		return inCircle(post)
	})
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

// sendThread sends a row if it is ready, and then all that were waiting only for it. The
// lines still to try are stacked in the store, since one post may have millions of replies.
func (s *spool) sendThread(key []byte, send func(datafile.Post) error) error {
	for height := 0; ; height-- {
		post, ready, err := s.ready(key)
		if err != nil {
			return err
		}
		if ready {
			if err := send(post); err != nil {
				return err
			}
			s.batch.Delete(key)
			s.batch.Delete(nameKey(spoolID, post.ID))
			err := s.scan(nameKey(spoolChild, post.ID), func(child, _ []byte) error {
				height++
				s.batch.Set(lineKey(spoolStack, height), append([]byte{spoolRow}, child[len(child)-8:]...))
				return s.grew()
			})
			if err := errors.Join(err, s.grew()); err != nil {
				return err
			}
		}
		if height == 0 {
			return nil
		}
		if key, _, err = s.batch.Get(lineKey(spoolStack, height), nil); err != nil {
			return err
		}
	}
}

// ready reports whether a row has yet to be sent, and refers to none that has.
func (s *spool) ready(key []byte) (datafile.Post, bool, error) {
	post, found, err := s.get(key)
	for _, id := range references(post) {
		if _, waits, err := s.batch.Get(nameKey(spoolID, id), nil); waits || err != nil {
			return post, false, err
		}
	}
	return post, found, err
}

// grew accounts for one small change to the batch.
func (s *spool) grew() error {
	if s.bytes += 64; s.bytes < spoolBatchBytes {
		return nil
	}
	return s.commit()
}

func decodePost(row []byte) (post datafile.Post, err error) {
	err = cbor.Unmarshal(row, &post)
	return post, err
}
