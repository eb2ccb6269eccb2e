package engine_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed"
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/write"
	"feedline/persist"
)

// These time the engine without the wire, for profiles and for scaling with cores:
//
//	go test ./engine -run '^$' -bench Feeds/Timeline -cpu 1,2 -mutexprofile mutex.prof
const (
	benchUsers   = 20_000
	benchFollows = 300
	benchPosts   = 40_000
	benchRun     = 256
)

type society struct {
	*engine.Engine
	names [][]byte
	body  []byte
	posts atomic.Int64
}

func newSociety(b *testing.B) *society {
	store, err := persist.Open(persist.Options{Dir: b.TempDir(), Logger: zerolog.Nop(), MemoryBytes: 256 << 20})
	require.NoError(b, err)
	e, err := engine.Open(store, engine.Config{
		Now: time.Now, Logger: zerolog.Nop(), MemoryBytes: 4 << 30,
		Feeds: feed.Config{InboxSize: 512, QueueThreshold: 500, CelebrityThreshold: 5000, ActiveWindow: time.Hour},
	})
	require.NoError(b, err)
	log, err := engine.NewLocalLog(e, engine.SyncEverySecond)
	require.NoError(b, err)
	e.Start(log)
	b.Cleanup(func() {
		require.NoError(b, e.Close())
		require.NoError(b, store.Close())
	})

	s := &society{Engine: e, body: make([]byte, 200)}
	for user := range benchUsers {
		s.names = append(s.names, strconv.AppendInt(nil, int64(user), 10))
	}
	random := rand.New(rand.NewPCG(1, 1))
	s.write(b, benchUsers, func(user int) write.Op {
		op := &write.Follow{User: s.names[user]}
		for range benchFollows {
			op.Feeds = append(op.Feeds, s.names[int(benchUsers*math.Pow(random.Float64(), 3))])
		}
		return op
	})
	s.write(b, benchPosts, s.publish)
	var r pageReader
	for _, name := range s.names {
		r.read(b, s, name)
	}
	return s
}

func (s *society) anyone() []byte { return s.names[rand.IntN(benchUsers)] }

func (s *society) publish(int) write.Op {
	return &write.Publish{Author: s.anyone(), Body: s.body, ID: strconv.AppendInt(nil, s.posts.Add(1), 10)}
}

func (s *society) write(b *testing.B, n int, op func(i int) write.Op) {
	for i := 0; i < n; {
		var ops []engine.Op
		for ; i < n && len(ops) < benchRun; i++ {
			ops = append(ops, engine.Op{Feed: op(i)})
		}
		if err := s.Submit(ops...).Durable(); err != nil {
			b.Fatal(err)
		}
	}
}

type pageReader struct {
	session timeline.Session
	out     []byte
}

func (r *pageReader) read(b *testing.B, s *society, user []byte) {
	page, err := query.Timeline(r.session.Begin(s.Feeds.Present(), s.Now()), user, &query.Page{Count: 20})
	r.out = r.out[:0]
	for i := 0; err == nil && i < page.Len(); i++ {
		r.out, err = page.Append(r.out, i, nil)
	}
	if err != nil || page.Len() != 20 {
		b.Error("no full page: ", err)
	}
	page.Release()
}

func BenchmarkFeeds(b *testing.B) {
	s := newSociety(b)
	b.Run("Timeline", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for r := new(pageReader); pb.Next(); {
				r.read(b, s, s.anyone())
			}
		})
	})
	b.Run("Mixed", func(b *testing.B) {
		b.RunParallel(func(pb *testing.PB) {
			for r := new(pageReader); pb.Next(); {
				if r.read(b, s, s.anyone()); rand.IntN(100) == 0 {
					s.write(b, 1, s.publish)
				}
			}
		})
	})
	b.Run("Follow", func(b *testing.B) {
		for r := new(pageReader); b.Loop(); {
			user := s.anyone()
			s.write(b, 1, func(int) write.Op { return &write.Follow{User: user, Feeds: [][]byte{s.anyone()}} })
			r.read(b, s, user)
		}
	})
	b.Run("Publish", func(b *testing.B) { s.write(b, b.N, s.publish) })
}
