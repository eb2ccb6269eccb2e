package fsm

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHistoriesThatPartDifferForGood(t *testing.T) {
	leader, same, other := newRig(t), newRig(t), newRig(t)
	for r, origin := range map[*rig]uint64{leader: 1, same: 1, other: 2} {
		r.Apply(increment(1, Tag{origin, 1}))
		r.Apply(increment(3, Tag{3, 1}))
		r.Apply(increment(4, Tag{3, 2}))
	}
	same.restart()
	require.Equal(t, Agrees, same.History.Compare(leader.History.Latest()))
	require.Equal(t, Differs, other.History.Compare(leader.History.Latest()))
	leader.Apply(increment(5, Tag{3, 3}))
	require.Equal(t, Uncompared, same.History.Compare(leader.History.Latest()))
	require.Equal(t, Agrees, leader.History.Compare(same.History.Latest()))
}

func TestOnlyRecentFingerprintsAreKept(t *testing.T) {
	var h History
	h.reset(1, nil)
	for index := uint64(2); index <= maxFingerprints; index++ {
		h.extend(index, 1)
	}
	require.Equal(t, Agrees, h.Compare(Fingerprint{Index: 1}))
	h.extend(maxFingerprints+1, 1)
	require.Equal(t, Uncompared, h.Compare(Fingerprint{Index: 1}))
}
