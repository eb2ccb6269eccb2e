package server

import (
	"crypto/tls"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestProtectedMode(t *testing.T) {
	remote := net.ParseIP("192.0.2.1") // only compared, never dialled
	require.False(t, (&Config{}).trusts(remote))
	require.False(t, (&Config{TLS: &tls.Config{}}).trusts(remote))
	require.True(t, (&Config{}).trusts(net.IPv6loopback))
	require.True(t, (&Config{Password: "sesame"}).trusts(remote))
	require.True(t, (&Config{TLS: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert}}).trusts(remote))
}
