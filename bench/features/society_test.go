package features

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/bench/resp"
	"feedline/bench/workload"
)

func TestAFifthOfSocietysPostsAreRepostsAndAFifthReplies(t *testing.T) {
	s := society{workload.Spec{Users: 500, Follows: 50, Skew: 0.7, Posts: 8, BodyBytes: 16}.Generate()}
	var b resp.Buffer
	for i := s.Users; i < s.History(); i++ { // the first round has nothing to refer to
		s.post(&b, i)
	}
	for _, word := range []string{"FREPOST", "REPLYTO"} {
		require.InEpsilon(t, b.Commands/5, strings.Count(string(b.Data), word), 0.02, word)
	}
}
