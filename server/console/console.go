// Package console serves a read-only web page for looking inside a node.
//
// The page is the files in web/, as they are. It has one way to the data: POST /run, whose body
// is one command and whose answer is its reply, both in the Redis protocol. So the page can show
// nothing that its user could not ask for with redis-cli.
//
// The console keeps no session and sets no cookie. Each request carries the user's password,
// which a browser never adds by itself, and is checked against the ACL rules of that moment.
package console

import (
	"crypto/tls"
	"embed"
	"io/fs"
	"net"
	"net/http"

	"feedline/server/acl"
	"feedline/server/command"
)

//go:embed web
var embedded embed.FS

// Config is what the console shares with the port for clients.
type Config struct {
	Env   *command.Env
	Users *acl.Users
	// Trusts is false for a client that protected mode keeps out.
	Trusts func(client net.IP) bool
	// Hosts are the names that the console answers to, beside localhost, IP addresses and those in TLS's certificates.
	Hosts []string
	TLS   *tls.Config
}

// Console serves the page and its commands. The caller provides TLS.
type Console struct {
	http.Handler
	config  Config
	running chan struct{} // holds a place for each command
}

// New needs a server that has started.
func New(config Config) *Console {
	c := &Console{config: config, running: make(chan struct{}, maxRunning)}
	web, _ := fs.Sub(embedded, "web") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(web))
	mux.HandleFunc("POST /run", c.run)
	c.Handler = c.guard(http.NewCrossOriginProtection().Handler(mux))
	return c
}

// Close waits for the commands that are running, and lets no other start. Call it once, after closing the connections.
func (c *Console) Close() {
	for range maxRunning {
		c.running <- struct{}{}
	}
}
