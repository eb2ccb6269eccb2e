package node

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/rs/zerolog"
)

// metricsTimeout keeps a stalled scraper from holding a connection for good.
const metricsTimeout = 30 * time.Second

// metricsServer is the HTTP port. Its methods do nothing on nil, which is a node without one.
type metricsServer struct {
	listener net.Listener
	http     *http.Server
	logger   zerolog.Logger
	pprof    bool
}

func listenForMetrics(options Options) (*metricsServer, error) {
	if options.MetricsPort == 0 {
		return nil, nil
	}
	listener, err := listen(options.Bind, options.MetricsPort)
	if err != nil {
		return nil, fmt.Errorf("metrics port: %w", err)
	}
	return &metricsServer{listener: listener, logger: options.Logger, pprof: options.Pprof}, nil
}

func (m *metricsServer) serve(handler http.Handler) {
	if m == nil {
		return
	}
	if m.pprof {
		// pprof.Cmdline is left out: the command line may hold the password.
		mux := http.NewServeMux()
		mux.Handle("/", handler)
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
		handler = mux
	}
	m.http = &http.Server{Handler: handler, ReadTimeout: metricsTimeout, WriteTimeout: metricsTimeout}
	go func() {
		if err := m.http.Serve(m.listener); !errors.Is(err, http.ErrServerClosed) {
			m.logger.Error().Err(err).Msg("the metrics port stopped")
		}
	}()
}

func (m *metricsServer) close() error {
	switch {
	case m == nil:
		return nil
	case m.http == nil:
		return m.listener.Close()
	}
	return m.http.Close()
}
