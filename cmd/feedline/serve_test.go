package main

import (
	"context"
	"crypto/tls"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

func TestServesAfterKillAndStopsCleanly(t *testing.T) {
	p := nodetest.Spawn(t, "--maxmemory", "128mb")
	client := goredis.Client(p)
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

func TestRefusesToStartInOneLine(t *testing.T) {
	running := nodetest.Spawn(t)
	_, port, _ := strings.Cut(running.Addr(), ":")
	notPEM := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(notPEM, nil, 0o600))
	for reason, flags := range map[string][]string{
		"address already in use":       {"--port", port},
		"metrics port":                 {"--metrics-port", port},
		running.Dir:                    {"--dir", running.Dir},
		notPEM:                         {"--dir", notPEM},
		"not a size":                   {"--maxmemory", "plenty"},
		"not a duration such as":       {"--retention", "1y"},
		"at least 96 MiB":              {"--maxmemory", "256"},
		"--appendfsync must be one of": {"--appendfsync", "no"},
		"--inbox-size must be":         {"--inbox-size", "0"},
		"must be 0 or more":            {"--celebrity-threshold=-1"},
		"needs both":                   {"--tls-key-file", notPEM},
		"failed to find any PEM":       {"--tls-key-file", notPEM, "--tls-cert-file", notPEM},
		"--port: expected a valid 16":  {"--port", "70000"},
	} {
		ctx, cancel := context.WithTimeout(t.Context(), nodetest.Patience)
		serve := exec.CommandContext(ctx, nodetest.Binary(t), append([]string{"serve", "--port=0"}, flags...)...)
		serve.Dir = t.TempDir()
		output, err := serve.CombinedOutput()
		cancel()
		require.Error(t, err, flags)
		require.Regexp(t, `^feedline: error: .*`+regexp.QuoteMeta(reason)+`.*\n$`, string(output))
		require.NoDirExists(t, filepath.Join(serve.Dir, "data"))
	}
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	t.Setenv("FEEDLINE_REQUIREPASS", "sesame")
	t.Setenv("FEEDLINE_QUEUE_THRESHOLD", "7")
	t.Setenv("FEEDLINE_APPENDFSYNC", "always")
	p := nodetest.Spawn(t, "--appendfsync=everysec", "--log-level=debug", "--retention=30d", "--active-window=1.5h")
	c := p.Dial()
	c.Expect("PING", "-NOAUTH Authentication required.")
	c.Expect("AUTH sesame", "+OK")
	c.Expect("CONFIG GET queue-threshold appendfsync", "[appendfsync everysec queue-threshold 7]")
	p.Stop()
	require.NotContains(t, p.Log(), "sesame")
}

func TestClientCertificates(t *testing.T) {
	server, client, stranger := nodetest.NewIdentity(t), nodetest.NewIdentity(t), nodetest.NewIdentity(t)
	p := nodetest.Spawn(t, "--tls-cert-file", server.CertFile, "--tls-key-file", server.KeyFile)
	ping := func(certificates ...tls.Certificate) error {
		c := redis.NewClient(&redis.Options{
			Addr: p.Addr(), MaxRetries: -1, ReadTimeout: nodetest.Patience,
			TLSConfig: &tls.Config{RootCAs: server.Pool, Certificates: certificates},
		})
		defer c.Close()
		return c.Ping(t.Context()).Err()
	}
	require.NoError(t, ping())
	p.Restart("--tls-ca-cert-file", client.CertFile)
	require.NoError(t, ping(client.Certificate))
	require.Error(t, ping())
	require.Error(t, ping(stranger.Certificate))
}
