package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/dump"
	"feedline/server/nodetest"
)

func TestExportOfOneUser(t *testing.T) {
	n := nodetest.Start(t)
	conn := n.Dial()
	// Whatever ann must not get has the word secret in it.
	for _, command := range []string{
		"FFOLLOW ann bob club", "FFOLLOW bob ann secret-feed", "FPUBLISH bob secret-body ID theirs",
		"FPUBLISH ann hello ID plain LABEL news", "FPUBLISH ann psst ID direct MENTION bob AUDIENCE mentioned",
		"FPUBLISH ann hi ID group TO club TO ann ONLY", "FPUBLISH ann oops ID gone", "FDEL gone", "FREPOST ann theirs ID repost",
		"FPUBLISH bob secret-wall ID secret-1 TO ann", "FREACT ann theirs bookmark PRIVATE", "FREACT bob plain secret-kind PRIVATE",
		"FREACT cat plain like NOTIFY", "FPUBLISH secret-replier x ID secret-2 REPLYTO plain AUDIENCE followers NOTIFY",
		"FNOTIFY ann secret-blocker wave ann", "FBLOCK secret-blocker ann", "FMUTE secret-muter ann", "FLISTADD bob secret-list ann",
		"FLISTADD ann work bob", "FMUTE ann dan", "FBLOCK ann eve", "FFILTER ann WORD golf", "FFILTER bob WORD secret", "FPIN ann plain",
		"FPRIVATE fay yes", "FFOLLOW ann fay", "FFOLLOW secret-asker fay", "FPRIVATE ann yes", "FFOLLOW gus ann",
		"FSEEN ann", "FPUBLISH bob x ID secret-3 AUDIENCE mentioned", "SET ann secret", "HSET user:ann secret 1",
	} {
		reply := conn.Do(strings.Fields(command)...)
		require.NotEqual(t, byte('-'), reply.Kind, "%s: %s", command, reply.Text)
	}
	got := runAgainst(t, n, "", "export", "-", "--user", "ann")
	require.Zero(t, got.code, got.stderr)
	require.NotContains(t, got.stdout, "secret")
	var summaries []string
	for line := range strings.Lines(got.stdout) {
		r, err := dump.Parse([]byte(line))
		require.NoError(t, err)
		summaries = append(summaries, strings.Join(strings.Fields(strings.Join([]string{
			r.Type, string(r.User), string(r.Other), string(r.Actor), string(r.ID), string(r.Body), string(r.List), string(r.Value),
		}, " ")), " "))
	}
	require.ElementsMatch(t, []string{
		"feedline", "account ann", "post plain hello", "post direct psst", "post group hi", "post repost", "follows ann", "list ann work",
		"mute ann dan", "block ann eve", "filter ann golf", "pin ann plain", "request ann fay", "request gus ann", "reaction ann theirs",
		"notification ann cat plain", "seen ann", "end",
	}, summaries)

	// It loads into another server, but for what refers to the posts of others.
	other := nodetest.Start(t)
	other.Dial().Expect("FPUBLISH bob x ID theirs", "theirs")
	runAgainst(t, other, got.stdout, "import", "dump", "-").requireOK(t, "imported 17 records")
	require.Equal(t, "[repost group direct plain]", pageIDs(other.Dial(), "FPOSTS", "ann", "AS", "ann"))

	for _, name := range []string{"nobody", ""} {
		got := runAgainst(t, n, "", "export", "-", "--user", name)
		got.requireFailed(t, "there is no user")
		require.Empty(t, got.stdout)
	}
	require.Contains(t, conn.Do("FEXPORT", "0", "USER").Text, "syntax")
}
