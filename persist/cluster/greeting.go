package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"
)

const (
	// peerProtocol changes when nodes of two releases can no longer work together.
	peerProtocol = 1
	// maxGreetingBytes is ample for two names and an id.
	maxGreetingBytes = 1024
)

// purpose is what a connection carries after its greeting.
type purpose string

const (
	forRaft     purpose = "raft"
	forCalls    purpose = "calls"
	forPresence purpose = "presence"
)

// greeting opens every connection, inside TLS. It keeps a wrong address from
// mixing two clusters, or one node up with another.
type greeting struct {
	Protocol int
	Cluster  string
	From, To string
	Purpose  purpose
}

var errLeaving = errors.New("the node is shutting down")

type greetingReply struct{ Refusal string }

func (p *peers) greet(conn net.Conn, to string, use purpose) error {
	cluster, err := p.log.text(clusterKey)
	if err != nil {
		return err
	}
	if err := send(conn, greeting{peerProtocol, cluster, p.config.Name, to, use}); err != nil {
		return err
	}
	reply, err := receive[greetingReply](conn)
	if err != nil {
		return fmt.Errorf("no greeting came back; check that this is a peer port, and both nodes' certificates: %w", err)
	}
	if reply.Refusal != "" {
		return errors.New(reply.Refusal)
	}
	return nil
}

func (p *peers) answerGreeting(conn net.Conn) (purpose, error) {
	if err := conn.SetDeadline(time.Now().Add(greetTimeout)); err != nil {
		return "", err
	}
	g, err := receive[greeting](conn)
	if err != nil {
		return "", err
	}
	if err := p.check(g); err != nil {
		return "", errors.Join(err, send(conn, greetingReply{err.Error()}))
	}
	return g.Purpose, errors.Join(send(conn, greetingReply{}), conn.SetDeadline(time.Time{}))
}

// check also has a node that waits to join take the cluster of the first leader that asks for it by name.
func (p *peers) check(g greeting) error {
	if g.Protocol != peerProtocol {
		return fmt.Errorf("node %s speaks peer protocol %d, not %d", p.config.Name, peerProtocol, g.Protocol)
	}
	if g.To != "" && g.To != p.config.Name {
		return fmt.Errorf("the node there is named %s", p.config.Name)
	}
	if g.Purpose == forPresence && p.present.Err() != nil {
		return errLeaving
	}
	p.joinLock.Lock()
	defer p.joinLock.Unlock()
	cluster, err := p.log.text(clusterKey)
	switch {
	case err != nil:
		return err
	case cluster == "" && g.To != "":
		return p.log.Set(clusterKey, []byte(g.Cluster))
	case cluster == "":
		return fmt.Errorf("node %s is waiting to be added", p.config.Name)
	case cluster != g.Cluster:
		return fmt.Errorf("nodes %s and %q are of different clusters: first members need the same --cluster, "+
			"and later ones --join and an empty folder", p.config.Name, g.From)
	}
	return nil
}

func send[Message greeting | greetingReply](conn net.Conn, m Message) error {
	data, err := json.Marshal(m)
	if err == nil {
		_, err = conn.Write(data)
	}
	return err
}

// receive cannot read too far: the other end sends nothing more until it has an answer.
func receive[Message greeting | greetingReply](conn net.Conn) (m Message, err error) {
	err = json.NewDecoder(io.LimitReader(conn, maxGreetingBytes)).Decode(&m)
	return m, err
}
