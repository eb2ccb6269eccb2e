package transfers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type client struct{ dropped bool }

func (c *client) Drop(string) { c.dropped = true }
func (*client) Interrupt()    {}

func TestASlowClientOutlastsThoseThatHaveStopped(t *testing.T) {
	var budget Budget
	budget.SetLimit(1000)
	budget.SetTimeout(time.Hour)
	dial := func() *Transfer { return &Transfer{Client: &client{}} }
	killed := func(of *Transfer) bool { return of.Client.(*client).dropped }
	slow, stopped, waiting := dial(), dial(), dial()
	budget.Stall(slow, 400, false)
	slow.since = time.Now().Add(-24 * time.Hour)
	budget.Stall(slow, 400, false) // which is progress
	budget.Stall(stopped, 400, false)
	budget.Await(waiting, 0, 750)
	budget.lock.Lock()
	budget.timeout = time.Minute // as after some rounds
	budget.lock.Unlock()

	budget.DropStalled(time.Now().Add(30 * time.Minute))
	require.True(t, killed(stopped))
	require.False(t, killed(slow))
	require.False(t, budget.Granted(waiting))

	budget.DropStalled(time.Now().Add(time.Hour))
	require.True(t, killed(slow), "no client earns more than the full timeout")
	require.True(t, budget.Granted(waiting))
}
