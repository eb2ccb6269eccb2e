package baseline

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMergeTakesFollowedCelebritiesInOrder(t *testing.T) {
	var log []byte
	for id := 1; id < 100; id += 2 { // ids 1, 5, 9... are by celebrity 1, and 3, 7, 11... by celebrity 3
		log = append(log, record(id, int32(id%4), []byte("body"))...)
	}
	r := read{tailBytes: len(log)}
	for id := 100; id > 60; id -= 2 {
		r.inbox = append(r.inbox, entry{id: id})
	}
	followsOne := []byte{0b0100_0000}
	ids := func() (ids []int) {
		for _, e := range r.page {
			ids = append(ids, e.id)
		}
		return ids
	}

	spanned, enough := r.merge(followsOne, log)
	require.True(t, enough)
	require.Equal(t, 13, spanned)
	require.Equal(t, []int{100, 98, 97, 96, 94, 93, 92, 90, 89, 88, 86, 85, 84, 82, 81, 80, 78, 77, 76, 74}, ids())
	require.Equal(t, "body", string(r.page[2].body))

	r.tailBytes = 100
	_, enough = r.merge(followsOne, log[len(log)-100:])
	require.False(t, enough, "a tail that ends above the page's last entry may hide posts")

	r.inbox, r.tailBytes = nil, 1000
	_, enough = r.merge(followsOne, log[:96])
	require.True(t, enough, "a tail shorter than was asked for is the whole log")
	require.Equal(t, []int{9, 5, 1}, ids())
}
