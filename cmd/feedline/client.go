package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	connectTimeout = 5 * time.Second
	// replyTimeout outlasts a stalled disk or a snapshot sent to a new member.
	replyTimeout = 5 * time.Minute
)

// clientFlags say how a subcommand reaches a running server. They are named as in redis-cli.
type clientFlags struct {
	Host     string `group:"Server" default:"127.0.0.1" help:"The server's host."`
	Port     uint16 `group:"Server" default:"6379" help:"The server's port."`
	Username string `group:"Server" default:"default" help:"The ACL user to act as."`
	Password string `group:"Server" aliases:"requirepass" env:"FEEDLINE_PASSWORD,FEEDLINE_REQUIREPASS" placeholder:"PASSWORD" help:"The server's password."`
	TLS      bool   `group:"Server" help:"Connect with TLS. The next three flags imply it."`
	Cacert   string `group:"Server" placeholder:"FILE" help:"Trust these authorities, in PEM, and not the system's."`
	Cert     string `group:"Server" and:"cert" placeholder:"FILE" help:"Client certificate, in PEM."`
	Key      string `group:"Server" and:"cert" placeholder:"FILE" help:"The client certificate's private key, in PEM."`
}

// connect returns a connection to a server that has answered. It never resends a command.
// The server is in the same program, and go-redis would add 10 MiB to it.
func (f clientFlags) connect(ctx context.Context) (redis.Conn, error) {
	secure, err := f.tlsConfig()
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(f.Host, strconv.Itoa(int(f.Port)))
	conn, err := redis.DialContext(ctx, "tcp", address,
		redis.DialUsername(f.Username), redis.DialPassword(f.Password), redis.DialUseTLS(secure != nil), redis.DialTLSConfig(secure),
		redis.DialConnectTimeout(connectTimeout), redis.DialReadTimeout(replyTimeout), redis.DialWriteTimeout(replyTimeout))
	if err == nil {
		if _, err = redis.DoContext(conn, ctx, "PING"); err == nil {
			return conn, nil
		}
		_ = conn.Close() // the first failure is the one to tell
	}
	return nil, fmt.Errorf("cannot use the server at %s: %w", address, err)
}

func (f clientFlags) tlsConfig() (*tls.Config, error) {
	if !f.TLS && f.Cacert == "" && f.Cert == "" {
		return nil, nil
	}
	certificates, authorities, err := tlsFlags{f.Cert, f.Key, f.Cacert}.load("--cert and --key")
	return &tls.Config{ServerName: f.Host, Certificates: certificates, RootCAs: authorities, MinVersion: tls.VersionTLS12}, err
}
