package pubsub

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
)

func TestACostlyPatternIsNotMatchedUnderTheLock(t *testing.T) {
	var h Hub
	costly := "*" + strings.Repeat("x", 1000) + "b*"
	h.add(patternTopic, costly, nil)
	for length, want := range map[int][]string{100: nil, 60_000: {costly}} {
		_, undecided := h.publishQuickly(engine.Message{Channel: []byte(strings.Repeat("x", length))})
		require.Equal(t, want, undecided)
	}
}
