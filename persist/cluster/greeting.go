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
	// maxGreetingBytes is ample for two names, an id and two records.
	maxGreetingBytes = 1024
)

// purpose is what a connection carries after its greeting.
type purpose string

const (
	forRaft     purpose = "raft"
	forCalls    purpose = "calls"
	forPresence purpose = "presence"
	// The greeting is all that these carry.
	forChecking  purpose = "checking"  // a member compares folders
	forForming   purpose = "forming"   // an empty folder asks whether it may be a first member's
	forAdmission purpose = "admission" // the leader adds a node
)

// greeting opens every connection, inside TLS. It keeps a wrong address from
// mixing two clusters, and a node that has lost its folder from taking part: see registry.
type greeting struct {
	Protocol   int
	Cluster    string
	From, To   string
	Purpose    purpose
	Remembered Record // of the node that is greeted
	// Admit, if not 0, makes an empty folder a member's as of this log index.
	Admit uint64
}

type greetingReply struct {
	Refusal string
	Foreign bool // it is refused because the folders do not belong together
	Waiting bool // the folder is not yet a member's

	Self       Record
	Recognized bool   // the folder has all that the greeting remembered of it
	Remembered Record // of the node that greeted
}

var errLeaving = errors.New("the node is shutting down")

// mismatch says why two nodes' folders cannot be in one cluster.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// greet is the dialling side. Only it records the other's run, because only it has seen both nodes pass.
func (p *peers) greet(conn net.Conn, g greeting) (reply greetingReply, err error) {
	g.Protocol, g.From = peerProtocol, p.config.Name
	if g.Cluster, err = p.log.text(clusterKey); err != nil {
		return reply, err
	}
	if g.Purpose == forForming {
		g.Cluster = clusterID(p.config.firstMembers())
	} else {
		g.Remembered = p.registry.get(g.To)
	}
	if err := send(conn, g); err != nil {
		return reply, err
	}
	if reply, err = receive[greetingReply](conn); err != nil {
		return reply, fmt.Errorf("no greeting came back; check that this is a peer port, and both nodes' certificates: %w", err)
	}
	if err := p.checkReply(g, reply); err != nil || g.To == "" || reply.Self.Run.Token == "" {
		return reply, err
	}
	return reply, p.registry.meet(g.To, reply.Self)
}

func (p *peers) checkReply(g greeting, reply greetingReply) error {
	if reply.Foreign {
		return mismatch(reply.Refusal)
	}
	if reply.Refusal != "" {
		return errors.New(reply.Refusal)
	}
	own, err := p.registry.judge(reply.Remembered)
	switch {
	case err != nil:
		return err
	case g.Purpose == forForming && !reply.Waiting && own != recognized:
		return errEmptied(p.config.Name, g.To)
	case own == forgotten:
		err = errForgotten(p.config.Name, g.To)
		if reply.Recognized { // otherwise it may be the other that is out of place
			p.retire(err)
		}
	}
	return err
}

func errEmptied(name, witness string) error {
	return mismatch(fmt.Sprintf("the folder of %s is empty, but %s is in a cluster that began with another: "+
		"add it again with 'feedline cluster add %[1]s=HOST:PORT'", name, witness))
}

func errForgotten(name, witness string) error {
	return mismatch(fmt.Sprintf("the folder of %s is not the one that %s last saw it with, but an older copy or another cluster's", name, witness))
}

func (p *peers) answerGreeting(conn net.Conn) (purpose, error) {
	if err := conn.SetDeadline(time.Now().Add(greetTimeout)); err != nil {
		return "", err
	}
	g, err := receive[greeting](conn)
	if err != nil {
		return "", err
	}
	reply, err := p.check(g)
	if err != nil {
		return "", errors.Join(err, send(conn, greetingReply{Refusal: err.Error(), Foreign: errors.As(err, new(mismatch))}))
	}
	return g.Purpose, errors.Join(send(conn, reply), conn.SetDeadline(time.Time{}))
}

func (p *peers) check(g greeting) (reply greetingReply, err error) {
	if g.Protocol != peerProtocol {
		return reply, fmt.Errorf("node %s speaks peer protocol %d, not %d", p.config.Name, peerProtocol, g.Protocol)
	}
	if g.To != "" && g.To != p.config.Name {
		return reply, fmt.Errorf("the node there is named %s", p.config.Name)
	}
	if g.Purpose == forPresence && p.present.Err() != nil {
		return reply, errLeaving
	}
	p.joinLock.Lock()
	defer p.joinLock.Unlock()
	cluster, err := p.log.text(clusterKey)
	switch {
	case err != nil:
		return reply, err
	case cluster == "":
		return p.checkAsNewcomer(g)
	case cluster != g.Cluster:
		p.claimedBy(g)
		return reply, errDifferentClusters(g)
	}
	own, err := p.registry.judge(g.Remembered)
	if err == nil && own == forgotten {
		err = errForgotten(p.config.Name, g.From)
	}
	return greetingReply{Self: p.self(), Recognized: own == recognized, Remembered: p.registry.get(g.From)}, err
}

// checkAsNewcomer answers for a folder that is not yet a member's.
func (p *peers) checkAsNewcomer(g greeting) (reply greetingReply, err error) {
	switch {
	case g.Purpose == forAdmission && g.Admit == 0:
		return greetingReply{Waiting: true}, nil
	case g.Purpose == forAdmission:
		if err := p.registry.admit(g.Admit); err != nil {
			return reply, err
		}
		return greetingReply{Self: p.self()}, p.log.Set(clusterKey, []byte(g.Cluster))
	case g.Purpose != forForming || p.config.Join:
		p.claimedBy(g)
		return reply, fmt.Errorf("node %s has an empty folder, and is waiting to be added", p.config.Name)
	case g.Cluster != clusterID(p.config.firstMembers()):
		return reply, errDifferentClusters(g)
	}
	return greetingReply{Waiting: true, Self: p.self()}, nil
}

// claimedBy passes on a greeting that takes this node for a member of a cluster that its folder is not in.
func (p *peers) claimedBy(g greeting) {
	if g.To != "" && g.Purpose != forAdmission && g.Purpose != forForming {
		select {
		case p.claims <- g.From:
		default: // it will come again
		}
	}
}

func errDifferentClusters(g greeting) error {
	return mismatch(fmt.Sprintf("the folders of %q and %q are of different clusters: first members need the same --cluster, "+
		"and later ones --join and an empty folder", g.To, g.From))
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
