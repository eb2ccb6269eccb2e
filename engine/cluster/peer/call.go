package peer

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"

	"github.com/hashicorp/raft"

	"feedline/engine/wait"
)

// maxIdleCalls is enough for a write, a report, a change, a notice and a question about reads at once.
const maxIdleCalls = 5

// ErrNotSent is the failure of a call that certainly had no effect.
var ErrNotSent = errors.New("the node cannot be reached")

// Call runs a net/rpc method on a node. It has a connection to itself, so that no call waits behind a large one.
func Call[Reply any](ctx context.Context, p *Port, server raft.Server, method string, request any) (none Reply, _ error) {
	client := p.takeIdle(server)
	reused := client != nil
	if !reused {
		conn, _, err := p.connect(ctx, server, handshake{Purpose: forCalls})
		if err != nil {
			return none, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		client = rpc.NewClient(conn)
	}
	reply, err := wait.Abandonable(ctx, func() (reply Reply, err error) {
		err = client.Call(method, request, &reply)
		return reply, err
	})
	if err != nil || !p.keepIdle(server, client) {
		go client.Close() // closing TLS writes, which can block
	}
	if reused && errors.Is(err, rpc.ErrShutdown) { // the connection had closed while idle, so nothing was sent
		return Call[Reply](ctx, p, server, method, request)
	} else if err != nil {
		p.CloseIdle(server) // they are likely to be broken too
	}
	return reply, err
}

func (p *Port) takeIdle(server raft.Server) (client *rpc.Client) {
	p.idleLock.Lock()
	defer p.idleLock.Unlock()
	if idle := p.idle[server]; len(idle) > 0 {
		client, p.idle[server] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	return client
}

func (p *Port) keepIdle(server raft.Server, client *rpc.Client) bool {
	p.idleLock.Lock()
	defer p.idleLock.Unlock()
	fits := len(p.idle[server]) < maxIdleCalls
	if fits {
		p.idle[server] = append(p.idle[server], client)
	}
	return fits
}

// CloseIdle closes the connections to a node that no call is using.
func (p *Port) CloseIdle(server raft.Server) {
	for client := p.takeIdle(server); client != nil; client = p.takeIdle(server) {
		go client.Close()
	}
}
