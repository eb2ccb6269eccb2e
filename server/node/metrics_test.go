package node_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/node"
	"feedline/server/nodetest"
)

func TestProfilesAreOptIn(t *testing.T) {
	for pprof, want := range map[bool][]int{false: {200, 404, 404}, true: {200, 200, 404}} {
		port := nodetest.FreePort(t)
		nodetest.Start(t, func(o *node.Options) { o.MetricsPort, o.Pprof = port, pprof })
		for i, path := range []string{"/healthz", "/debug/pprof/heap", "/debug/pprof/cmdline"} {
			response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
			require.NoError(t, err)
			require.NoError(t, response.Body.Close())
			require.Equal(t, want[i], response.StatusCode, path)
		}
	}
}
