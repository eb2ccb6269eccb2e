// Package goredis connects go-redis to a test's server. It lies apart from nodetest, because
// every package that can reach the library's client takes three seconds longer to compile.
package goredis

import (
	"context"
	"net"

	"github.com/redis/go-redis/v9"

	"feedline/server/nodetest"
)

// Server is a node or a process of nodetest.
type Server interface {
	Addr() string
	Cleanup(func())
}

// Client returns a new client that follows the server through restarts, and never resends a command.
func Client(server Server, options ...func(*redis.Options)) *redis.Client {
	o := &redis.Options{
		Addr: server.Addr(), MaxRetries: -1, DialTimeout: nodetest.Patience, ReadTimeout: nodetest.Patience, WriteTimeout: nodetest.Patience,
		Dialer: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Addr())
		},
	}
	for _, option := range options {
		option(o)
	}
	client := redis.NewClient(o)
	server.Cleanup(func() { _ = client.Close() }) // the test may have closed it
	return client
}
