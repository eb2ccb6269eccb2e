package peer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"feedline/engine"
	"feedline/engine/oplog"
)

const (
	// peerProtocol changes when nodes of two releases can no longer work together.
	peerProtocol = 2
	// maxHandshakeBytes is ample for two names, an id and two records.
	maxHandshakeBytes = 1024
)

// purpose is what a connection carries after its handshake.
type purpose string

const (
	forRaft     purpose = "raft"
	forCalls    purpose = "calls"
	forPresence purpose = "presence"
	// The handshake is all that these carry.
	forChecking  purpose = "checking"  // a member compares folders
	forForming   purpose = "forming"   // an empty folder asks whether it may be a first member's
	forAdmission purpose = "admission" // the leader adds a node
)

// handshake opens every connection, inside TLS. It keeps a wrong address from
// mixing two clusters, and a node that has lost its folder from taking part: see Registry.
type handshake struct {
	Protocol   int
	Cluster    string
	Version    engine.Version // the cluster's
	From, To   string
	Purpose    purpose
	Remembered Record // of the node that is greeted
	// Admit, if not 0, makes an empty folder a member's as of this log index.
	Admit uint64
}

type handshakeReply struct {
	Refusal string
	Foreign bool // it is refused because the folders do not belong together
	Waiting bool // the folder is not yet a member's

	Version    engine.Version // the cluster's
	Self       Record
	Recognized bool   // the folder has all that the handshake remembered of it
	Remembered Record // of the node that greeted
}

// clusterKey is the setting that holds the cluster's id, once the folder is a member's.
var clusterKey = []byte("Cluster")

// IsMember reports whether the folder is a member's.
func (p *Port) IsMember() bool {
	cluster, _ := p.config.Log.Text(clusterKey) // the log reports its own faults
	return cluster != ""
}

// Found makes the folder a first member's once begin succeeds, unless it has been admitted meanwhile.
func (p *Port) Found(begin func() error) error {
	p.joinLock.Lock()
	defer p.joinLock.Unlock()
	if p.IsMember() {
		return nil
	}
	if err := begin(); err != nil {
		return err
	}
	return p.config.Log.Set(clusterKey, []byte(p.config.FirstID))
}

var errLeaving = errors.New("the node is shutting down")

// MismatchError says why two nodes' folders cannot be in one cluster.
type MismatchError string

func (m MismatchError) Error() string { return string(m) }

// greet is the dialling side. Only it records the other's run, because only it has seen both nodes pass.
func (p *Port) greet(conn net.Conn, g handshake) (reply handshakeReply, err error) {
	g.Protocol, g.From = peerProtocol, p.config.Name
	if g.Cluster, err = p.config.Log.Text(clusterKey); err != nil {
		return reply, err
	}
	if g.Version, err = p.config.ClusterVersion(); err != nil {
		return reply, err
	}
	if g.Purpose == forForming {
		g.Cluster = p.config.FirstID
	} else {
		g.Remembered = p.config.Registry.Get(g.To)
	}
	if err := send(conn, g); err != nil {
		return reply, err
	}
	if reply, err = receive[handshakeReply](conn); err != nil {
		return reply, fmt.Errorf("no greeting came back; check that this is a peer port, and both nodes' certificates: %w", err)
	}
	if err := p.checkReply(g, reply); err != nil || g.To == "" || reply.Self.Run.Token == "" {
		return reply, err
	}
	return reply, p.config.Registry.meet(g.To, reply.Self)
}

func (p *Port) checkReply(g handshake, reply handshakeReply) error {
	if reply.Foreign {
		return MismatchError(reply.Refusal)
	}
	if reply.Refusal != "" {
		return errors.New(reply.Refusal)
	}
	if err := oplog.CheckKnown(reply.Version); err != nil {
		return MismatchError(err.Error())
	}
	own, err := p.config.Registry.judge(reply.Remembered)
	switch {
	case err != nil:
		return err
	case g.Purpose == forForming && !reply.Waiting && own != recognized:
		return EmptiedError(p.config.Name, g.To)
	case own == forgotten:
		err = errForgotten(p.config.Name, g.To)
		if reply.Recognized { // otherwise it may be the other that is out of place
			p.config.Retire(err)
		}
	}
	return err
}

// EmptiedError says that a member knows this node from before its folder was empty.
func EmptiedError(name, witness string) error {
	return MismatchError(fmt.Sprintf("the folder of %s is empty, but %s is in a cluster that began with another: "+
		"add it again with 'feedline cluster add %[1]s=HOST:PORT'", name, witness))
}

func errForgotten(name, witness string) error {
	return MismatchError(fmt.Sprintf("the folder of %s is not the one that %s last saw it with, but an older copy or another cluster's", name, witness))
}

func (p *Port) answerHandshake(conn net.Conn) (purpose, error) {
	if err := conn.SetDeadline(time.Now().Add(handshakeTimeout)); err != nil {
		return "", err
	}
	g, err := receive[handshake](conn)
	if err != nil {
		return "", err
	}
	reply, err := p.check(g)
	if err == nil {
		reply.Version, err = p.config.ClusterVersion()
	}
	if err != nil {
		return "", errors.Join(err, send(conn, handshakeReply{Refusal: err.Error(), Foreign: errors.As(err, new(MismatchError))}))
	}
	return g.Purpose, errors.Join(send(conn, reply), conn.SetDeadline(time.Time{}))
}

func (p *Port) check(g handshake) (reply handshakeReply, err error) {
	if g.Protocol != peerProtocol {
		return reply, fmt.Errorf("node %s speaks peer protocol %d, not %d", p.config.Name, peerProtocol, g.Protocol)
	}
	if g.To != "" && g.To != p.config.Name {
		return reply, fmt.Errorf("the node there is named %s", p.config.Name)
	}
	if err := oplog.CheckKnown(g.Version); err != nil {
		return reply, fmt.Errorf("%s is too old: %w", p.config.Name, err)
	}
	if g.Purpose == forPresence && p.present.Err() != nil {
		return reply, errLeaving
	}
	p.joinLock.Lock()
	defer p.joinLock.Unlock()
	cluster, err := p.config.Log.Text(clusterKey)
	switch {
	case err != nil:
		return reply, err
	case cluster == "":
		return p.checkAsNewcomerLocked(g)
	case cluster != g.Cluster:
		p.claimedBy(g)
		return reply, errDifferentClusters(g)
	}
	own, err := p.config.Registry.judge(g.Remembered)
	if err == nil && own == forgotten {
		err = errForgotten(p.config.Name, g.From)
	}
	return handshakeReply{Self: p.config.Self(), Recognized: own == recognized, Remembered: p.config.Registry.Get(g.From)}, err
}

// checkAsNewcomerLocked answers for a folder that is not yet a member's. It needs joinLock.
func (p *Port) checkAsNewcomerLocked(g handshake) (reply handshakeReply, err error) {
	switch {
	case g.Purpose == forAdmission && g.Admit == 0:
		return handshakeReply{Waiting: true}, nil
	case g.Purpose == forAdmission:
		if err := p.config.Registry.admit(g.Admit); err != nil {
			return reply, err
		}
		return handshakeReply{Self: p.config.Self()}, p.config.Log.Set(clusterKey, []byte(g.Cluster))
	case g.Purpose != forForming || p.config.Join:
		p.claimedBy(g)
		return reply, fmt.Errorf("node %s has an empty folder, and is waiting to be added", p.config.Name)
	case g.Cluster != p.config.FirstID:
		return reply, errDifferentClusters(g)
	}
	return handshakeReply{Waiting: true, Self: p.config.Self()}, nil
}

// claimedBy passes on a handshake that takes this node for a member of a cluster that its folder is not in.
func (p *Port) claimedBy(g handshake) {
	if g.To != "" && g.Purpose != forAdmission && g.Purpose != forForming {
		select {
		case p.claims <- g.From:
		default: // it will come again
		}
	}
}

func errDifferentClusters(g handshake) error {
	return MismatchError(fmt.Sprintf("the folders of %q and %q are of different clusters: first members need the same --cluster, "+
		"and later ones --join and an empty folder", g.To, g.From))
}

func send[Message handshake | handshakeReply](conn net.Conn, m Message) error {
	data, err := json.Marshal(m)
	if err == nil {
		_, err = conn.Write(data)
	}
	return err
}

// receive cannot read too far: the other end sends nothing more until it has an answer.
func receive[Message handshake | handshakeReply](conn net.Conn) (m Message, err error) {
	err = json.NewDecoder(io.LimitReader(conn, maxHandshakeBytes)).Decode(&m)
	return m, err
}
