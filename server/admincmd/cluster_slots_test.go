package admincmd

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine"
)

func TestKeySlotsAreThoseOfRedis(t *testing.T) {
	for key, slot := range map[string]int{"123456789": 0x31c3, "foo": 12182, "": 0, "{foo}.bar": 12182, "a{foo}{b}": 12182} {
		require.Equal(t, slot, keySlot([]byte(key)), key)
	}
	require.NotEqual(t, keySlot([]byte("foo")), keySlot([]byte("{}{foo}")), "an empty tag is no tag")
}

func TestSlotsAreSharedEvenlyAndAFailureMovesOnlyItsOwn(t *testing.T) {
	owners := func(members []engine.Member) (owner [slotCount]int) {
		live := 0
		for _, m := range members {
			if m.Live {
				live++
			}
		}
		for i, s := range divideSlots(members) {
			if s.Live {
				require.InDelta(t, slotCount/live, s.slotsHeld(), float64(len(members)))
			}
			for _, r := range s.slots {
				for slot := r.first; slot <= r.last; slot++ {
					owner[slot] += 1 << i
				}
			}
		}
		return owner
	}
	members := []engine.Member{{Live: true}, {Live: true}, {Live: true}, {Live: true}, {Live: true}}
	before := owners(members)
	members[1].Live = false
	for slot, owner := range owners(members) {
		require.Contains(t, []int{1, 4, 8, 16}, owner, "slot %d has one live owner", slot)
		require.True(t, owner == before[slot] || before[slot] == 2, "slot %d moved", slot)
	}
}
