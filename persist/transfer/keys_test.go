package transfer

import (
	"testing"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace"
)

// The cache can fill between a transaction's last command and its EXEC.
func TestATransactionThatIsDiscardedGivesTheCause(t *testing.T) {
	requests := transaction([]request{{args: []string{"RPUSH", "k", "v"}}}, func(_ []any, f fault) error { return f.err })
	discarded := redis.Error("EXECABORT Transaction discarded because of: " + keyspace.ErrFull)
	require.True(t, refusedWith(requests[len(requests)-1].done(reply{err: discarded}), "OOM"))
}
