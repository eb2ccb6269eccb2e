package bodies

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWhenASegmentIsDueToBeRewritten(t *testing.T) {
	for name, c := range map[string]struct {
		usage Usage
		due   bool
	}{
		"over half is live":             {Usage{Bytes: 100, Live: 51}, false},
		"half is dead":                  {Usage{Bytes: 100, Live: 50}, true},
		"a body never got its pointer":  {Usage{Bytes: 100, Live: 99, pending: 1}, true},
		"it holds erased text":          {Usage{Bytes: 100, Live: 99, cleanAt: 5, erasedAt: 6}, true},
		"it was rewritten without that": {Usage{Bytes: 100, Live: 100, cleanAt: 6, erasedAt: 6}, false},
		"it is gone":                    {Usage{}, false},
	} {
		require.Equal(t, c.due, c.usage.due(), name)
	}
}
