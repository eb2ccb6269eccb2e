package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/cmd/feedline/nodetest"
)

func TestServesAfterKillAndStopsCleanly(t *testing.T) {
	p := nodetest.Spawn(t, "--maxmemory", "128mb")
	client := p.Client()
	require.NoError(t, client.Ping(t.Context()).Err())
	p.Restart()
	require.NoError(t, client.Ping(t.Context()).Err())
	idle := p.Dial()
	idle.Expect("PING", "+PONG")
	p.Stop()
	idle.ExpectClosed()
	require.Contains(t, p.Log(), `"maxmemory":"128 MiB"`)
	require.Contains(t, p.Log(), `"message":"stopped"`)
}
