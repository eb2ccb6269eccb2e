package contract

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/server/node"
)

// burst publishes p1 to pN by one author in one commit, so that no background work runs in between.
// It goes to the engine, since a client's transaction cannot hold as many as some tests need.
func (s *site) burst(author string, n int) {
	ops := make([]engine.Op, n)
	for i := range ops {
		ops[i].Feed = &write.Publish{Author: []byte(author), Body: []byte("text"), ID: []byte("p" + strconv.Itoa(i+1))}
	}
	require.NoError(s.t, s.node.Engine.Submit(ops...).Durable())
}

func TestPostsThatFindThePushQueueFullAreMergedOnRead(t *testing.T) {
	s := start(t, setting{queue: zero, celebrity: unreached})
	s.do("FFOLLOW r a")
	s.activate("r")
	s.burst("a", 1025)
	require.Equal(t, 1024, s.gauge("posts_queued"))
	require.Equal(t, 1, s.gauge("posts_pulled"))
	s.lists(countdown("p", 1025, 1), "FTIMELINE r")
	s.eventually("the queue is empty", func() bool { return s.gauge("queue_depth") == 0 })
	s.lists(countdown("p", 1025, 1), "FTIMELINE r")
}

func TestSubscribersReloadWhenTheirEventsOverflow(t *testing.T) {
	large(t)
	s := start(t, setting{}, func(o *node.Options) { o.MaxMemory = 1 << 30 })
	s.do("FFOLLOW r a")
	sub := s.subscribe("timeline:r")
	s.burst("a", 1<<16+1)
	require.Equal(t, "reload", sub.next().Payload)
	s.do("FPUBLISH a text ID last")
	require.Equal(t, "post last", sub.next().Payload)
}

func TestAListHasAtMost100000Members(t *testing.T) {
	large(t)
	s := start(t, setting{})
	for feeds := range slices.Chunk(numbered("f", 100_000), 10_000) {
		s.is("10000", "FLISTADD r l %s", strings.Join(feeds, " "))
	}
	s.refuses("ERR", "100000", line("FLISTADD r l extra"))
	s.is("1", "FLISTREM r l f500")
	s.is("1", "FLISTADD r l extra f1")
}

func TestRetentionDropsOldPostsWithTheirReposts(t *testing.T) {
	s := start(t, setting{}, func(o *node.Options) { o.Feeds.Retention = 30 * day })
	s.do("FFOLLOW r a b group")
	s.times(300, "FPUBLISH a text ID old#")
	s.do("FPUBLISH c text ID secret TO group ONLY")
	s.activate("r")
	s.advance(20 * day)
	s.run("FREPOST b old1 ID repost", "FPUBLISH b text ID reply REPLYTO old2", "FPUBLISH a text ID young")
	require.Len(t, s.all("FTIMELINE r"), 304)

	s.advance(11 * day)
	s.eventually("the old posts are gone", func() bool {
		s.advance(time.Minute)
		return len(s.all("FTIMELINE r")) == 2
	})
	s.awaitSweeps()
	s.restart()
	s.lists("young reply", "FTIMELINE r")
	require.EqualValues(t, 1, s.do("FSTATS a").Field("posts").Int)
	s.refuses("DELETED", "old7", line("FPUBLISH a text ID old7"))
}

func TestPostsAreKeptForGoodByDefault(t *testing.T) {
	s := start(t, setting{})
	s.run("FFOLLOW r a", "FPUBLISH a text ID p1", "FPUBLISH a text ID p2")
	cursor := s.newest("r")
	s.do("FDEL p2")
	s.advance(3650 * day)
	// Once a pass has pruned the delete, its cursor cannot be served even by a clock that is set back.
	s.eventually("a pass has run", func() bool {
		s.advance(-3650 * day)
		defer s.advance(3651 * day)
		return s.send(line("FCHANGES r %s", cursor)).Code() == "RELOAD"
	})
	s.lists("p1", "FTIMELINE r")
}

func TestSubscribersHearOfAViralPostOnce(t *testing.T) {
	for _, between := range []int{10, 3000} { // fewer and more reposts than are read once for all
		s := start(t, setting{})
		s.do("FFOLLOW knows early late")
		s.do("FFOLLOW new late")
		s.do("FPUBLISH star text ID viral")
		s.do("FREPOST early viral")
		s.times(between, "FREPOST fan# viral")
		knows, fresh := s.subscribe("timeline:knows"), s.subscribe("timeline:new")
		s.do("FREPOST late viral ID again")
		s.do("FPUBLISH late text ID last")
		require.Equal(t, "post again", fresh.next().Payload)
		require.Equal(t, "post last", knows.next().Payload)
	}
}
