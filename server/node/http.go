package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"net/netip"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/net/netutil"

	"feedline/server/console"
)

const (
	// httpTimeout keeps a stalled scraper or browser from holding a connection for good.
	httpTimeout = 30 * time.Second
	// maxConsoleConnections bounds the memory of browsers, which open six each. Later ones wait in the kernel's queue.
	maxConsoleConnections = 256
	// maxHeaderBytes leaves room for the cookies that a browser has from other ports of the host.
	maxHeaderBytes = 64 << 10
)

// ConsoleOptions turns the console on. It shares the address, TLS and users of the port for clients.
type ConsoleOptions struct {
	Port  int      // 0 takes any free port
	Hosts []string // further names that it answers to
}

// httpPorts is a node's, each nil unless it is asked for.
type httpPorts struct {
	metrics, console *httpPort
	consoleHandler   *console.Console // nil until it serves
}

func listenForHTTP(o Options) (ports httpPorts, err error) {
	if o.MetricsPort != 0 {
		ports.metrics, err = listenOnHTTPPort("metrics", o, o.MetricsPort)
	}
	if o.Console != nil && err == nil {
		if ports.console, err = listenOnHTTPPort("console", o, o.Console.Port); err != nil {
			err = errors.Join(err, ports.close())
		}
	}
	return ports, err
}

// close returns once the console reads no more from the engine.
func (p httpPorts) close() error {
	err := errors.Join(p.metrics.close(), p.console.close())
	if p.consoleHandler != nil {
		p.consoleHandler.Close()
	}
	return err
}

// serveHTTP needs a server that has started.
func (n *Node) serveHTTP() {
	o, s := n.options, n.Server
	if port := n.http.metrics; port != nil {
		port.serve(withProfiles(n.Admin.MetricsHandler(), o.Pprof))
	}
	if port := n.http.console; port != nil {
		if port.listener = netutil.LimitListener(port.listener, maxConsoleConnections); o.TLS != nil {
			port.listener = tls.NewListener(port.listener, o.TLS)
		}
		hosts := append([]string{o.Bind}, o.Console.Hosts...)
		n.http.consoleHandler = console.New(console.Config{Env: &s.Env, Users: &s.Users, Trusts: s.Trusts, Hosts: hosts, TLS: o.TLS})
		port.serve(n.http.consoleHandler)
	}
}

// ConsoleURL is where a browser on this machine finds the console, or "" if it is off.
func (n *Node) ConsoleURL() string {
	if n.http.console == nil {
		return ""
	}
	address, scheme := n.http.console.listener.Addr().(*net.TCPAddr).AddrPort(), "http"
	if address.Addr().IsUnspecified() {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	if n.options.TLS != nil {
		scheme = "https"
	}
	return fmt.Sprintf("%s://%s/", scheme, address)
}

func withProfiles(handler http.Handler, wanted bool) http.Handler {
	if !wanted {
		return handler
	}
	// pprof.Cmdline is left out: the command line may hold the password.
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	return mux
}

// httpPort listens from the node's start, and serves once the node does.
type httpPort struct {
	listener net.Listener
	server   *http.Server
	logger   zerolog.Logger
}

func listenOnHTTPPort(name string, o Options, port int) (*httpPort, error) {
	listener, err := listen(o.Bind, port)
	if err != nil {
		return nil, fmt.Errorf("%s port: %w", name, err)
	}
	return &httpPort{listener: listener, logger: o.Logger.With().Str("port", name).Logger()}, nil
}

func (p *httpPort) serve(handler http.Handler) {
	p.server = &http.Server{
		Handler: handler, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(p, "", 0),
	}
	go func() {
		if err := p.server.Serve(p.listener); !errors.Is(err, http.ErrServerClosed) {
			p.logger.Error().Err(err).Msg("an HTTP port stopped")
		}
	}()
}

// Write logs what net/http says of a client, such as a failed TLS handshake.
func (p *httpPort) Write(line []byte) (int, error) {
	p.logger.Debug().Msg(string(line))
	return len(line), nil
}

func (p *httpPort) close() error {
	switch {
	case p == nil:
		return nil
	case p.server == nil:
		return p.listener.Close()
	}
	return p.server.Close()
}
