package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/dump"
	"feedline/engine/feed/feedtest"
	"feedline/engine/feed/schema/export"
)

// outline gives the type of each record after the first, and whose it is.
func outline(t *testing.T, write func(*dump.Writer) error) (records []string) {
	var out bytes.Buffer
	require.NoError(t, write(dump.NewWriter(&out)))
	for line := range bytes.Lines(out.Bytes()) {
		var r dump.Record
		require.NoError(t, json.Unmarshal(line, &r))
		records = append(records, fmt.Sprintf("%s %s%s", r.Type, r.User, r.ID))
	}
	return records[1:]
}

func TestADumpHasEveryTableAndAUsersHasOnlyTheirs(t *testing.T) {
	n := feedtest.New(t)
	n.Do(feedtest.Publish("ann", "1"), feedtest.Reply("bob", "2", "1"), feedtest.Publish("ann", "3"), feedtest.Delete("1"), feedtest.Delete("3"),
		feedtest.Follow("ann", "bob"), feedtest.Like("ann", "2"), feedtest.Mute("bob", "ann"))
	require.ElementsMatch(t,
		[]string{"account ann", "account bob", "deleted 1", "deleted 3", "post 1", "post 2", "follows ann", "reaction ann2", "mute bob"},
		outline(t, func(w *dump.Writer) error { return export.All(n.Store, n.Now, export.Fetching{}, w) }), "post 1 is a stub that holds the thread")
	require.Equal(t, []string{"account bob", "post 2", "mute bob"},
		outline(t, func(w *dump.Writer) error { return export.User(n.Store, n.Now, []byte("bob"), export.Fetching{}, w) }))
	require.ErrorContains(t, export.User(n.Store, n.Now, []byte("eve"), export.Fetching{}, nil), "no user")
}
