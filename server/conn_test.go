package server

import (
	"crypto/tls"
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
)

func TestProtectedMode(t *testing.T) {
	trusts := func(config Config, client net.IP) bool {
		s := &Server{Config: config}
		s.Users.Password = config.Password
		require.NoError(t, s.LoadUsers(command.NewTable()))
		return s.Trusts(client)
	}
	remote := net.ParseIP("192.0.2.1") // only compared, never dialled
	require.False(t, trusts(Config{}, remote))
	require.False(t, trusts(Config{TLS: &tls.Config{}}, remote))
	require.True(t, trusts(Config{}, net.IPv6loopback))
	require.True(t, trusts(Config{Password: "sesame"}, remote))
	require.True(t, trusts(Config{TLS: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert}}, remote))
}
