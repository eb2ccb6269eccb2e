package main

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestConsoleFlags(t *testing.T) {
	port := nodetest.FreePort(t)
	p := nodetest.Spawn(t, fmt.Sprint("--console-port=", port), "--console-host=feeds.example")
	for host, want := range map[string]int{"feeds.example": http.StatusOK, "other.example": http.StatusForbidden} {
		request, err := http.NewRequest(http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d/", port), nil)
		require.NoError(t, err)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, want, response.StatusCode, host)
	}
	p.Stop()
}
