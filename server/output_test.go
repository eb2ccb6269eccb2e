package server

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutputHasSlackOnlyWhileMemoryIsPlentiful(t *testing.T) {
	const limit = 8 << 20
	for _, load := range []struct {
		turns, transfers int64
		slack            int
	}{{2, limit / 8, slackBytes}, {3, 0, 0}, {1, limit/8 + 1, 0}} {
		c := Conn{server: &Server{}}
		c.server.turns.SetLimit(minTurns)
		for range load.turns {
			c.server.turns.Take(c.lane())
		}
		c.server.transfers.SetLimit(limit)
		c.server.transfers.Reserve(&c.transfer, int(load.transfers), false)
		c.Slack = 1
		c.setSlack()
		require.Equal(t, load.slack, c.Slack, "%+v", load)
	}
}
