package scoring

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model/msg"
)

func TestHalfLifeCostsOneAndDoublingThePredictionGainsOne(t *testing.T) {
	r := msg.Parse(msg.Command{"FRANK", "ann", "HALFLIFE", "60"}, 1, msg.Reply{})
	require.Equal(t, [4]float64{1, -1, 0, 0}, Terms(r, Inputs{"prediction": 2, "behind": 60}))
}

func TestOnlyRoundingLetsAnEntryMoveUp(t *testing.T) {
	for score, first := range map[float64]string{math.Nextafter(1, 0): "b", 1: "a", 0.999: "a"} {
		rest := []Ranked{{"a", [4]float64{1}}, {"b", [4]float64{score}}}
		PreferInTie(rest, "b")
		require.Equal(t, first, rest[0].ID, score)
	}
}
