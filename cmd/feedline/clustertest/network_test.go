package clustertest

import (
	"fmt"
	"net"
	"regexp"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/cmd/feedline/nodetest"
)

// network is a proxy in front of each node's peer port. A cut holds bytes back
// in silence, as a real one does, and healing it delivers them late.
type network struct {
	t   *testing.T
	cut atomic.Value // the name of the node that is cut off, or ""
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t}
	n.cut.Store("")
	return n
}

type proxy struct {
	network  *network
	name     string
	listener net.Listener
	target   atomic.Pointer[string] // nil while the node is down
}

func (n *network) listen(name string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{network: n, name: name, listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(conn)
		}
	}()
	return p
}

func (p *proxy) address() string { return p.listener.Addr().String() }

// retarget takes a new port behind the proxy for each start, as the last one may have been taken meanwhile.
func (p *proxy) retarget() string {
	address := fmt.Sprintf("127.0.0.1:%d", nodetest.FreePort(p.network.t))
	p.target.Store(&address)
	return address
}

// sender finds the dialling node in a plain connection's greeting.
var sender = regexp.MustCompile(`"From":"([^"]+)"`)

func (p *proxy) serve(in net.Conn) {
	defer in.Close()
	buffer := make([]byte, 64<<10)
	n, err := in.Read(buffer)
	target := p.target.Load()
	if err != nil || target == nil {
		return
	}
	from := p.name
	if match := sender.FindSubmatch(buffer[:n]); match != nil {
		from = string(match[1])
	}
	out, err := net.Dial("tcp", *target)
	if err != nil {
		return
	}
	go p.relay(from, out, in, make([]byte, len(buffer)), 0)
	p.relay(from, in, out, buffer, n)
}

// relay copies from source to sink, starting with the n bytes in buffer.
func (p *proxy) relay(from string, source, sink net.Conn, buffer []byte, n int) {
	defer sink.Close()
	for err := error(nil); err == nil; n, err = source.Read(buffer) {
		for p.isCut(from) && p.network.t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		if _, err := sink.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (p *proxy) isCut(from string) bool {
	cut := p.network.cut.Load()
	return cut == p.name || cut == from
}
