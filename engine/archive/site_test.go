package archive_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine/archive"
	"feedline/engine/feed/schema"
	"feedline/engine/object/objecttest"
	"feedline/server/node"
	"feedline/server/nodetest"
)

const age = time.Hour

// site is a node whose archiver works only when the test says.
type site struct {
	*nodetest.Node
	t      *testing.T
	conn   *nodetest.Conn
	memory *objecttest.Memory
	bucket *objecttest.Faulty
}

func start(t *testing.T, options ...nodetest.Option) *site {
	t.Parallel()
	return startOn(t, new(objecttest.Memory), options...)
}

func startOn(t *testing.T, memory *objecttest.Memory, options ...nodetest.Option) *site {
	s := &site{t: t, memory: memory, bucket: objecttest.NewFaulty(memory)}
	s.Node = nodetest.Start(t, append([]nodetest.Option{func(o *node.Options) {
		o.Archive = &archive.Options{Bucket: s.bucket, After: age, Manual: true, FetchTimeout: nodetest.Patience}
		o.Logger, o.BackupKeep = o.Logger.Level(zerolog.ErrorLevel), 1
	}}, options...)...)
	s.conn = s.Dial()
	return s
}

// do runs a command that must succeed.
func (s *site) do(args ...string) nodetest.Reply {
	s.t.Helper()
	reply := s.conn.Do(args...)
	require.NotEqual(s.t, byte('-'), reply.Kind, "%.80q: %s", args, reply.Text)
	return reply
}

func (s *site) fails(code string, args ...string) {
	s.t.Helper()
	reply := s.conn.Do(args...)
	require.True(s.t, reply.Kind == '-' && strings.HasPrefix(reply.Text, code+" "), "%.80q: %.200s", args, reply)
}

func bodyOf(id string) string { return "the text of <" + id + "> " + strings.Repeat("and more ", 40) }

// publish adds posts whose ids are the author's name and a number from 0.
func (s *site) publish(author string, count int) (ids []string) {
	for i := range count {
		id := fmt.Sprint(author, i)
		s.conn.Send("FPUBLISH", author, bodyOf(id), "ID", id)
		ids = append(ids, id)
	}
	for _, id := range ids {
		require.Equal(s.t, id, s.conn.Receive().Text)
	}
	return ids
}

func (s *site) catchUp() {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return s.Engine.Feeds.Sweeps(s.Engine.Now()) == 0 }, nodetest.Patience, time.Millisecond)
	require.NoError(s.t, s.Archive.CatchUp(s.t.Context()))
}

// ageAndCatchUp lets every body get old, and every retired object ripe.
func (s *site) ageAndCatchUp() {
	s.t.Helper()
	for range 2 {
		s.Clock.Advance(2 * age)
		s.catchUp()
	}
}

// chill empties memory.
func (s *site) chill() {
	s.PowerLoss()
	s.conn = s.Dial()
}

func (s *site) header() *schema.ArchiveHeader { return s.Engine.Feeds.Memory.State().Archive }

func (s *site) requireBodies(ids ...string) {
	s.t.Helper()
	for i, entry := range s.do(append([]string{"FGET"}, ids...)...).Items {
		require.Equal(s.t, bodyOf(ids[i]), entry.Items[3].Text)
	}
}

// holds reports whether any segment in the bucket has a post's first body.
func (s *site) holds(id string) bool {
	decoder, err := zstd.NewReader(nil)
	require.NoError(s.t, err)
	defer decoder.Close()
	for _, key := range s.memory.Keys("segments/") {
		data, err := s.memory.Get(s.t.Context(), key)
		require.NoError(s.t, err)
		text, err := decoder.DecodeAll(data, nil)
		require.NoError(s.t, err)
		if bytes.Contains(text, []byte("<"+id+">")) {
			return true
		}
	}
	return false
}

func (s *site) requireNoOrphans() {
	s.t.Helper()
	require.Len(s.t, s.memory.Keys("segments/"), int(s.header().Segments))
}

func (s *site) inject(fault objecttest.Fault) {
	s.bucket.Inject(func(objecttest.Op, string) objecttest.Fault { return fault })
}

// hold makes calls of one kind for segments wait. It returns a channel with a value for each.
func (s *site) hold(held objecttest.Op) (arrived chan struct{}, release func()) {
	arrived, gate := make(chan struct{}, 1000), make(chan struct{})
	s.bucket.Inject(func(op objecttest.Op, key string) objecttest.Fault {
		if op != held || !strings.HasPrefix(key, "segments/") {
			return objecttest.Fault{}
		}
		arrived <- struct{}{}
		return objecttest.Fault{Until: gate}
	})
	return arrived, func() { s.bucket.Inject(nil); close(gate) }
}
