package blocking

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
)

// room notes the names of the waiters that are woken.
type room struct {
	Lines
	woken []string
}

func (r *room) join(name, keys string) *Waiter { return r.joinLine(name, 0, "list", keys) }

func (r *room) joinLine(name string, db int, line, keys string) *Waiter {
	return r.Join(db, line, bytes.Fields([]byte(keys)), func() { r.woken = append(r.woken, name) })
}

func (r *room) change(key string) { r.Changed(keyspace.Change{Key: []byte(key)}) }

func (r *room) expectWoken(t *testing.T, names ...string) {
	t.Helper()
	require.ElementsMatch(t, names, r.woken)
	r.woken = nil
}

func prospects(available int, waiters ...*Waiter) (all []Prospect) {
	for _, w := range waiters {
		all = append(all, w.Prospect(0, available))
	}
	return all
}

func TestWaitersProposeInOrderAndOnlyForElementsLeftOver(t *testing.T) {
	var r room
	a, b, c := r.join("a", "k"), r.join("b", "k"), r.join("c", "k")
	require.Equal(t, []Prospect{Nothing, Nothing, Nothing}, prospects(0, a, b, c))
	r.change("k")
	r.expectWoken(t, "a")
	require.Equal(t, []Prospect{Now, Soon, Nothing}, prospects(2, a, b, c))
	a.Proposed(0)
	r.expectWoken(t, "b")
	require.Equal(t, []Prospect{Now, Nothing}, prospects(2, b, c), "b does not wait for a's commit")
	b.Proposed(0)
	require.Equal(t, Nothing, c.Prospect(0, 2))
	require.Equal(t, Now, c.Prospect(0, 3))
}

func TestAWaiterThatMissedKeepsItsPlace(t *testing.T) {
	var r room
	a, b := r.join("a", "k"), r.join("b", "k")
	a.Proposed(0)
	r.expectWoken(t, "b")
	a.Missed()
	r.change("k")
	r.expectWoken(t, "a")
	require.Equal(t, []Prospect{Now, Nothing}, prospects(1, a, b))
}

func TestOthersPassAWaiterThatLetsThemUntilItAsksAgain(t *testing.T) {
	var r room
	a, b := r.join("a", "k"), r.join("b", "k")
	a.LetOthersPass()
	a.LetOthersPass()
	r.expectWoken(t, "a", "b")
	require.Equal(t, Now, b.Prospect(0, 1))
	require.Equal(t, []Prospect{Now, Nothing}, prospects(1, a, b))
}

func TestAChangeWakesTheFirstOfEachLineOfItsKeyAndAFlushOfEveryKey(t *testing.T) {
	var r room
	r.join("first", "k")
	r.join("second", "k")
	r.join("other key", "j")
	group, database := r.joinLine("group", 0, "group", "k"), r.joinLine("database", 1, "list", "k")
	require.Equal(t, []Prospect{Now, Now}, prospects(1, group, database))
	r.change("unwanted")
	r.expectWoken(t)
	r.change("k")
	r.expectWoken(t, "first", "group", "database")
	r.Changed(keyspace.Change{Flushed: true})
	r.expectWoken(t, "first", "group", "database", "other key")
}

func TestLeavingPassesEveryTurnOnAndLeavesNothing(t *testing.T) {
	var r room
	a, b, c := r.join("a", "k j k own own"), r.join("b", "k"), r.join("c", "j")
	require.EqualValues(t, 3, r.Count())
	require.Equal(t, Soon, b.Prospect(0, 2), "a key that is given twice has one place")
	a.Leave()
	require.Subset(t, r.woken, []string{"b", "c"})
	require.Equal(t, []Prospect{Now, Now}, prospects(1, b, c))
	b.Leave()
	c.Leave()
	require.Zero(t, r.Count())
	require.Empty(t, r.byKey)
}
