package clustertest

import (
	"crypto/tls"
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func certificateFlags(own, authority nodetest.Identity) []string {
	return []string{"--cluster-cert-file", own.CertFile, "--cluster-key-file", own.KeyFile, "--cluster-ca-cert-file", authority.CertFile}
}

func TestPeersMustShowACertificateOfTheirAuthority(t *testing.T) {
	ours, foreign := nodetest.NewIdentity(t), nodetest.NewIdentity(t)
	c := startCluster(t, append(certificateFlags(ours, ours), patient)...)
	leader, follower, _ := c.roles()
	require.Equal(t, "+OK", follower.do("SET", "key", "forwarded").String())
	leader.catchUp() // it may no longer lead
	require.Equal(t, "forwarded", leader.do("GET", "key").String())

	// A node answers any greeting that gets past TLS, if only to say what is wrong with it.
	answer := func(config *tls.Config, purpose string) string {
		conn, err := net.Dial("tcp", leader.proxy.address())
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.SetDeadline(time.Now().Add(nodetest.Patience)))
		if config != nil {
			config.RootCAs, config.ServerName = ours.Pool, "127.0.0.1"
			conn = tls.Client(conn, config)
		}
		_, _ = io.WriteString(conn, `{"Purpose":"`+purpose+`"}`) // a failure shows as no answer
		text, _ := io.ReadAll(conn)
		return string(text)
	}
	showing := func(id nodetest.Identity) *tls.Config {
		return &tls.Config{GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &id.Certificate, nil }}
	}
	for _, purpose := range []string{"raft", "calls"} {
		require.Contains(t, answer(showing(ours), purpose), "peer protocol")
		require.Empty(t, answer(showing(foreign), purpose))
		require.Empty(t, answer(&tls.Config{}, purpose))
		require.Empty(t, answer(nil, purpose))
	}

	outsider := c.plan("x")
	c.spawn(outsider, append(certificateFlags(foreign, ours), "--join", "--cluster", memberList(outsider))...)
	outsider.down = true
	output, err := follower.command("add", memberList(outsider))
	require.Error(t, err)
	require.Contains(t, output, "certificate signed by unknown authority")
	require.Equal(t, "forwarded", c.join("d").do("GET", "key").String())
}
