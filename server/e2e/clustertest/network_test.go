package clustertest

import (
	"fmt"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// network is a proxy in front of each node's peer port. A cut holds bytes back
// in silence, as a real one does, and healing it delivers them late.
type network struct {
	t     *testing.T
	delay time.Duration // of each link, each way; set it before any node starts

	lock    sync.Mutex
	cuts    map[link]int // how many cuts hold each link
	proxies map[string]*proxy
}

// link is one direction between two nodes. An empty name stands for every node.
type link struct{ from, to string }

func newNetwork(t *testing.T) *network {
	return &network{t: t, cuts: map[link]int{}, proxies: map[string]*proxy{}}
}

// isolate cuts a node off from all others.
func (n *network) isolate(name string) (heal func()) { return n.cut(link{from: name}, link{to: name}) }

func (n *network) cut(links ...link) (heal func()) {
	add := func(cuts int) {
		n.lock.Lock()
		defer n.lock.Unlock()
		for _, l := range links {
			n.cuts[l] += cuts
		}
	}
	add(1)
	return func() { add(-1) }
}

func (n *network) isCut(l link) bool {
	n.lock.Lock()
	defer n.lock.Unlock()
	return n.cuts[l]+n.cuts[link{from: l.from}]+n.cuts[link{to: l.to}] > 0
}

// process identifies a node's present start. It is nil while the node is down.
func (n *network) process(name string) *string {
	n.lock.Lock()
	defer n.lock.Unlock()
	if p := n.proxies[name]; p != nil {
		return p.target.Load()
	}
	return nil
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
	n.lock.Lock()
	defer n.lock.Unlock()
	n.proxies[name] = p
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

// retarget takes a new port behind the proxy for each start.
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
	go p.network.relay(link{p.name, from}, out, in, make([]byte, len(buffer)), 0)
	p.network.relay(link{from, p.name}, in, out, buffer, n)
}

// relay copies from source to sink, starting with the first size bytes of buffer.
// What a cut holds back is lost if its sender is killed, as when a machine fails.
func (n *network) relay(l link, source, sink net.Conn, buffer []byte, size int) {
	defer sink.Close()
	process := n.process(l.from)
	for err := error(nil); err == nil; size, err = source.Read(buffer) {
		held := false
		for ; n.isCut(l) && n.t.Context().Err() == nil; held = true {
			time.Sleep(10 * time.Millisecond)
		}
		if held && n.process(l.from) != process {
			return
		}
		time.Sleep(n.delay)
		if _, err := sink.Write(buffer[:size]); err != nil {
			return
		}
	}
}
