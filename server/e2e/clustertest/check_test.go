package clustertest

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/require"
)

// check stops the load, and holds every node to what the clients were told.
func (l *load) check() {
	t := l.cluster.t
	l.cluster.awaitLive()
	l.awaitProgress()
	l.finish()
	require.NoError(t, l.modelErr)
	require.NoError(t, l.readErr)
	stored := map[string][]operation{}
	for _, m := range l.cluster.up() {
		m.requireModel(l.model)
		eventually(t, m.name+" takes a last count", func() bool { return l.count(m, m.client) == acknowledged })
		for _, author := range l.authors {
			stored[author] = l.checkPosts(m, author)
		}
	}
	counts := map[fate][]operation{}
	for _, w := range l.writes[countKey] {
		counts[w.fate] = append(counts[w.fate], w.operation)
	}
	stored[countKey] = withUnknown(counts[acknowledged], counts[unknown])
	require.True(t, linearizable(stored[countKey]), "the history of %d counts is not linearizable", len(stored[countKey]))
	for key, writes := range stored {
		require.NotEmpty(t, l.reads[key], key)
		require.NoError(t, checkReads(l.reads[key], writes, l.cluster.staleness()), key)
	}
	t.Logf("checked %d counts, %d more of unknown outcome, and %d reads of the count",
		len(counts[acknowledged]), len(counts[unknown]), len(l.reads[countKey]))
	l.cluster.requireSameData()
}

// checkPosts returns the author's posts that the node has.
func (l *load) checkPosts(m *member, author string) (stored []operation) {
	t := l.cluster.t
	var bodies []int64
	for read := []string{"FPOSTS", author, "COUNT", "1000"}; read != nil; {
		page := m.do(read...)
		for _, entry := range page.Items[2].Items {
			bodies = append(bodies, entry.Items[3].Int())
		}
		if read = append(read[:4], "BEFORE", page.Items[0].Text); page.Items[0].Null {
			read = nil
		}
	}
	slices.Reverse(bodies)
	where := fmt.Sprintf("%s on node %s", author, m.name)
	require.IsIncreasing(t, bodies, "%s: posts are doubled or out of order", where)
	for _, post := range l.writes[author] {
		_, found := slices.BinarySearch(bodies, post.value)
		if found {
			stored = append(stored, post.operation)
		}
		require.False(t, post.fate == acknowledged && !found, "%s: the acknowledged post %v is lost", where, post.operation)
		require.False(t, post.fate == refused && found, "%s: the refused post %v is stored", where, post.operation)
	}
	return stored
}
