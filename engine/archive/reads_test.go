package archive_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
	"feedline/engine/object/objecttest"
	"feedline/server/node"
	"feedline/server/nodetest"
)

func (s *site) export(user []byte) string {
	var dump bytes.Buffer
	require.NoError(s.t, s.Engine.Export(&dump, user))
	_, records, _ := strings.Cut(dump.String(), "\n") // the first has the time
	return records
}

func TestAnswersStayTheSame(t *testing.T) {
	s := start(t)
	s.publish("ann", 100)
	s.do("FFOLLOW", "cy", "ann", "bob")
	s.do("FFILTER", "cy", "WORD", "ann98")
	s.do("FPUBLISH", "bob", strings.Repeat("x", schema.MaxBodyBytes), "ID", "large", "REPLYTO", "ann1", "QUOTE", "ann2")
	s.do("FPUBLISH", "bob", "a short one, in its record", "ID", "short")
	s.do("FPUBLISH", "bob", "too short", "ID", "tiny")
	s.do("FREPOST", "bob", "ann3")
	answers := func() (all []string) {
		for _, read := range []string{"FTIMELINE cy COUNT 200 EXPAND WITHCOUNTS", "FPOSTS bob", "FTHREAD ann1", "FGET short tiny large", "FINSPECT short", "FUNREAD cy", "FEXPLAIN cy ann98"} {
			for _, part := range s.do(strings.Fields(read)...).Items {
				if len(part.Items) > 0 || !strings.Contains(read, "FTIMELINE") && !strings.Contains(read, "FPOSTS") { // cursors have the time
					all = append(all, part.String())
				}
			}
		}
		return append(all, s.do("FUNREAD", "cy").String(), s.export(nil), s.export([]byte("bob")))
	}
	before := answers()
	s.ageAndCatchUp()
	require.EqualValues(t, 102, s.header().Posts)
	s.chill()
	require.True(t, fmt.Sprint(before) == fmt.Sprint(answers()))
	require.Empty(t, s.memory.Keys("pins/export/"))

	s.inject(objecttest.Fault{Fail: true}) // no write needs it
	s.do("FPUBLISH", "ann", bodyOf("ann5"), "ID", "ann5")
	s.fails("EXISTS", "FPUBLISH", "ann", bodyOf("ann6"), "ID", "ann5")
	s.do("FRETAG", "ann5", "LABEL", "kept")
	s.do("FEDIT", "ann6", "what it says now, at some length")
	s.do("FDEL", "ann7")
	s.bucket.Inject(nil)
	s.ageAndCatchUp()
	require.EqualValues(t, 101, s.header().Posts, "the edit has moved too")
	s.chill()
	s.requireBodies("ann5")
	require.Equal(t, "what it says now, at some length", s.do("FGET", "ann6").Items[0].Items[3].Text)
}

func TestOnlyTheReadsThatNeedABrokenArchiveFail(t *testing.T) {
	s := start(t)
	s.publish("ann", 30)
	s.do("FFOLLOW", "cy", "bob")
	s.do("FFILTER", "cy", "WORD", "spam")
	s.ageAndCatchUp()
	s.publish("bob", 30)
	for _, fault := range []objecttest.Fault{{Fail: true}, {Truncate: true}, {Damage: true}, {Delay: time.Hour}} {
		s.inject(objecttest.Fault{Fail: true})
		s.Restart(func(o *node.Options) {
			o.Archive.FetchTimeout = max(20*time.Millisecond, nodetest.Patience-fault.Delay)
		})
		s.conn = s.Dial()
		s.inject(fault)
		s.fails("ARCHIVE", "FPOSTS", "ann")
		s.fails("ARCHIVE", "FPOSTS", "ann", "IDS", "AS", "cy")
		s.fails("ARCHIVE", "FINSPECT", "ann0")
		s.do("FPOSTS", "ann", "IDS")
		s.do("FCOUNTS", "ann0")
		s.do("FTIMELINE", "cy")
		s.do("FFOLLOW", "cy", "ann")
		s.do("FTIMELINE", "cy")
		s.do("FUNFOLLOW", "cy", "ann")
	}
	s.bucket.Inject(nil)
	s.Restart(func(o *node.Options) { o.Archive.FetchTimeout = nodetest.Patience })
	s.conn = s.Dial()
	s.inject(objecttest.Fault{Damage: true})
	s.fails("ARCHIVE", "FGET", "ann0")
	s.bucket.Inject(nil)
	s.requireBodies("ann0")
}

func TestALongReplyFailsWholeOrComesWhole(t *testing.T) {
	s := start(t, func(o *node.Options) { o.MaxMemory = 32 << 20 }) // so that bodies are spooled
	old := s.publish("ann", 1200)
	s.ageAndCatchUp()
	ids := append(s.publish("bob", 1000), old...)
	s.chill()
	s.inject(objecttest.Fault{Fail: true})
	s.fails("ARCHIVE", append([]string{"FGET"}, ids...)...)
	require.Error(t, s.Engine.Export(new(bytes.Buffer), nil))
	s.bucket.Inject(nil)
	s.requireBodies(ids...)
	require.LessOrEqual(t, s.Archive.Stats().CacheBytes, int64(32<<20/16/8))
}

func TestAPagesFetchesRunTogetherAndHoldUpNobody(t *testing.T) {
	const posts = 5
	s := start(t)
	for i := range posts {
		s.publish(fmt.Sprint("author", i, "-"), 1)
		s.do("FFOLLOW", "cy", fmt.Sprint("author", i, "-"))
		s.ageAndCatchUp()
	}
	s.chill()
	arrived, release := s.hold(objecttest.Get)
	slow, inMulti := s.Dial(), s.Dial()
	slow.Send("FTIMELINE", "cy")
	for range posts {
		<-arrived
	}
	for _, command := range []string{"MULTI", "SET k v", "FGET author0-0", "FDEL author0-0", "EXEC"} {
		inMulti.Send(strings.Fields(command)...)
	}
	require.Eventually(t, func() bool { return s.do("GET", "k").Text == "v" }, nodetest.Patience, time.Millisecond)
	s.do("FPUBLISH", "author1-", "new", "ID", "new")
	require.Equal(t, "new", s.do("FTIMELINE", "cy", "COUNT", "1").Items[2].Items[0].Items[3].Text)
	release()
	require.Len(t, slow.Receive().Items[2].Items, posts)
	for range 4 {
		inMulti.Receive()
	}
	require.Equal(t, bodyOf("author0-0"), inMulti.Receive().Items[1].Items[0].Items[3].Text, "the read comes before the delete")
}

func TestTheReadsThatWaitAreBounded(t *testing.T) {
	const limit = 32 << 20 / 16 / (16 << 10)
	s := start(t, func(o *node.Options) { o.MaxMemory = 32 << 20 })
	s.publish("ann", 1)
	s.ageAndCatchUp()
	s.chill()
	_, release := s.hold(objecttest.Get)
	replies := make(chan string)
	for range limit + 1 {
		c := s.Dial()
		go func() { replies <- c.Do("FGET", "ann0").String() }()
	}
	require.Contains(t, <-replies, "ARCHIVE ")
	s.do("FPOSTS", "ann", "IDS")
	release()
	for range limit {
		require.Contains(t, <-replies, "[[ann0 ann ")
	}
}

func TestAWordFilterPassesOverManyArchivedPosts(t *testing.T) {
	s := start(t)
	s.do("FPUBLISH", "ann", "the only one that passes", "ID", "first")
	s.publish("ann", 1500)
	s.do("FFOLLOW", "cy", "ann")
	s.do("FFILTER", "cy", "WORD", "more")
	s.ageAndCatchUp()
	s.chill()
	require.Equal(t, "[first]", s.do("FTIMELINE", "cy", "IDS", "COUNT", "1").Items[2].String())
}

func TestAScriptNeverDependsOnAFetch(t *testing.T) {
	s := start(t)
	s.publish("ann", 1)
	s.ageAndCatchUp()
	s.requireBodies("ann0") // what one node caches makes no difference
	s.fails("ARCHIVE", "EVAL", "return redis.call('FGET', 'ann0')", "0")
	require.Equal(t, "[ann0]", s.do("EVAL", "return redis.call('FPOSTS', 'ann', 'IDS')[3]", "0").String())
}

func TestLiveEventsAreJudgedByArchivedBodies(t *testing.T) {
	s := start(t)
	s.publish("ann", 3)
	s.do("FFOLLOW", "cy", "bob")
	s.do("FFILTER", "cy", "WORD", "ann0")
	s.ageAndCatchUp()
	s.chill()
	subscriber := s.Dial()
	subscriber.Do("SUBSCRIBE", "timeline:cy")
	next := func() string { return subscriber.Receive().Items[2].Text }

	s.inject(objecttest.Fault{Fail: true})
	s.do("FREPOST", "bob", "ann2")
	require.Equal(t, "reload", next())

	arrived, release := s.hold(objecttest.Get)
	s.do("FREPOST", "bob", "ann0", "ID", "filtered")
	s.do("FREPOST", "bob", "ann1", "ID", "shown")
	<-arrived
	s.do("FPUBLISH", "bob", "recent", "ID", "recent")
	require.Equal(t, "post recent", next())
	release()
	require.Equal(t, "post shown", next())
	s.do("FPUBLISH", "bob", "last", "ID", "last")
	require.Equal(t, "post last", next())
}
