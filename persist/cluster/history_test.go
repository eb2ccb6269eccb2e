package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHistoriesThatPartDifferForGood(t *testing.T) {
	leader, same, other := newRig(t), newRig(t), newRig(t)
	for r, origin := range map[*rig]uint64{leader: 1, same: 1, other: 2} {
		r.Apply(increment(1, tag{origin, 1}))
		r.Apply(increment(3, tag{3, 1}))
		r.Apply(increment(4, tag{3, 2}))
	}
	same.restart()
	require.Equal(t, agrees, same.history.compare(leader.history.latest()))
	require.Equal(t, differs, other.history.compare(leader.history.latest()))
	leader.Apply(increment(5, tag{3, 3}))
	require.Equal(t, uncompared, same.history.compare(leader.history.latest()))
	require.Equal(t, agrees, leader.history.compare(same.history.latest()))
}

func TestOnlyRecentFingerprintsAreKept(t *testing.T) {
	var h history
	h.reset(1, nil)
	for index := uint64(2); index <= maxFingerprints; index++ {
		h.extend(index, 1)
	}
	require.Equal(t, agrees, h.compare(Fingerprint{Index: 1}))
	h.extend(maxFingerprints+1, 1)
	require.Equal(t, uncompared, h.compare(Fingerprint{Index: 1}))
}
