//go:build differential

package differential

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// The error for an unknown command repeats its arguments, and so shows how a line was split.
func TestInlineQuotingMatchesRedis(t *testing.T) {
	pieces := []string{" ", " ", "\t", "\v", "\f", "\r", `"`, `"`, "'", `\`, `\"`, `\'`, `\n`, `\b`, `\x41`, `\x4`, `\xZ1`, "a", "x", "4"}
	redis, n := startRedis(t), nodetest.Start(t)
	random := rand.New(rand.NewPCG(*firstSeed, 0))
	for range *steps {
		line := "NOSUCH "
		for range random.IntN(9) {
			line += pieces[random.IntN(len(pieces))]
		}
		var replies []string
		for _, c := range []*nodetest.Conn{nodetest.Dial(t, redis), n.Dial()} {
			c.SendRaw(line + "\r\n")
			replies = append(replies, strings.TrimSpace(c.Receive().Text))
			require.NoError(t, c.Close())
		}
		require.Equal(t, replies[0], replies[1], "%q", line)
	}
}
