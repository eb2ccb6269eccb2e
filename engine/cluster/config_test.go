package cluster

import (
	"crypto/tls"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWithoutCertificatesEveryAddressIsOnLoopback(t *testing.T) {
	for _, c := range []Config{
		{Members: map[string]string{"a": "127.0.0.1:1", "b": "192.0.2.1:1"}},
		{Members: map[string]string{"a": "a.example:1"}, Bind: "127.0.0.1:1"},
		{Members: map[string]string{"a": "localhost:1", "b": "[::1]:1"}, Bind: ":1"},
	} {
		c.Name, c.MaxStaleness = "a", time.Second
		require.ErrorContains(t, c.Validate(), "is not on loopback")
		c.TLS = &tls.Config{}
		require.NoError(t, c.Validate())
	}
}
