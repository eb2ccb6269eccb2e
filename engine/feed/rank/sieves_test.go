package rank_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/rank"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace/keyspacetest"
	"feedline/engine/kv"
)

// watchedStore counts the steps that scans take backwards.
type watchedStore struct {
	kv.Store
	steps *int
}

type watchedIterator struct {
	kv.Iterator
	steps *int
}

func (s watchedStore) Scan(lower, upper []byte) (kv.Iterator, error) {
	it, err := s.Store.Scan(lower, upper)
	return watchedIterator{it, s.steps}, err
}

func (it watchedIterator) Prev() bool {
	*it.steps++
	return it.Iterator.Prev()
}

func TestARepeatDoesNotPassOverAFeedsPostsAgain(t *testing.T) {
	const hidden = 1000
	steps := 0
	n := feedtest.Open(t, watchedStore{keyspacetest.NewStore(t), &steps}, schema.Cached)
	tag := [][]byte{[]byte("tag")}
	send := func(author, id string, only bool) write.Op {
		op := feedtest.Publish(author, id)
		op.To, op.Only = tag, only
		return op
	}
	ops := []write.Op{feedtest.Mute("bob", "spam"), feedtest.Publish("cat", "other"), send("ann", "first", false)}
	for i := range hidden {
		ops = append(ops, send("spam", fmt.Sprint(i), true))
	}
	n.Do(ops...)
	stepsOf := func(user, want string) int {
		steps = 0
		ids, _, err := read(n, user, rank.Query{Count: 9, From: tag})
		require.NoError(t, err)
		require.Equal(t, want, ids)
		return steps
	}
	for _, user := range []string{"bob", "newcomer"} {
		require.Greater(t, stepsOf(user, "first"), hidden/2)
		require.Less(t, stepsOf(user, "first"), hot.MaxTail)
	}
	n.Do(send("spam", "more", true), send("ann", "second", false), feedtest.Like("bob", "first"), &write.Suspend{User: []byte("cat"), On: true})
	for _, user := range []string{"bob", "newcomer"} {
		require.Less(t, stepsOf(user, "second first"), hot.MaxTail)
	}
	require.Positive(t, n.Orders.Bytes())
	n.Orders.Expire(n.Now + schema.HourMs)
	require.Zero(t, n.Orders.Bytes())
}
