package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"feedline/engine/cluster"
	"feedline/server/node"
)

// clusterFlags make a server a member of a cluster.
type clusterFlags struct {
	Node         string        `placeholder:"NAME" help:"This node's name in the cluster."`
	Cluster      []string      `placeholder:"NAME=HOST:PORT" help:"The first members' peer addresses, this node's among them. Give each of them the same list."`
	Join         bool          `help:"Wait to be added with 'feedline cluster add'. Then --cluster lists only this node."`
	Advertise    string        `placeholder:"HOST:PORT" help:"Address that cluster clients are given for this node. By default, the one it listens on."`
	MaxStaleness time.Duration `default:"3s" help:"Refuse commands when reads here could lag an acknowledged write by more than this."`

	ClusterBind     string    `placeholder:"HOST:PORT" help:"Listen for other nodes here, not on this node's address in --cluster."`
	ClusterLogSize  node.Size `default:"512mb" help:"Log kept for absent nodes. One that misses more is sent all the data."`
	ClusterCertFile string    `placeholder:"FILE" help:"This node's certificate for other nodes, in PEM. Needed unless all are on loopback."`
	ClusterKeyFile  string    `placeholder:"FILE" help:"The certificate's private key, in PEM."`
	ClusterCAFile   string    `name:"cluster-ca-cert-file" placeholder:"FILE" help:"The authority that signs the nodes' certificates, and no others."`
}

// options is nil for a single node.
func (f clusterFlags) options() (_ *node.ClusterOptions, err error) {
	certificate := tlsFlags{f.ClusterCertFile, f.ClusterKeyFile, f.ClusterCAFile}
	if f.Node == "" || len(f.Cluster) == 0 {
		if f.Node != "" || len(f.Cluster) > 0 || f.Join || f.Advertise != "" || f.ClusterBind != "" || certificate != (tlsFlags{}) {
			return nil, errors.New("a member of a cluster needs both --node and --cluster")
		}
		return nil, nil
	}
	o := &node.ClusterOptions{Advertise: f.Advertise, Config: cluster.Config{
		Name: f.Node, Join: f.Join, Bind: f.ClusterBind, MaxStaleness: f.MaxStaleness, LogBytes: uint64(f.ClusterLogSize),
	}}
	if f.Advertise != "" {
		if err := cluster.CheckAddress(f.Advertise); err != nil {
			return nil, fmt.Errorf("--advertise: %w", err)
		}
	}
	if o.Members, err = parseMembers(f.Cluster); err != nil {
		return nil, err
	}
	if o.TLS, err = peerTLS(certificate); err != nil {
		return nil, err
	}
	return o, o.Validate()
}

func parseMembers(list []string) (map[string]string, error) {
	members := map[string]string{}
	for _, member := range list {
		name, address, found := strings.Cut(strings.TrimSpace(member), "=")
		if !found {
			return nil, fmt.Errorf("--cluster: %q is not NAME=HOST:PORT", member)
		}
		if _, repeated := members[name]; repeated {
			return nil, fmt.Errorf("--cluster lists %s twice", name)
		}
		members[name] = address
	}
	return members, nil
}

// peerTLS has both ends of a connection show a certificate that the authority signed.
func peerTLS(files tlsFlags) (*tls.Config, error) {
	if files == (tlsFlags{}) {
		return nil, nil
	}
	if files.CertFile == "" || files.KeyFile == "" || files.CACertFile == "" {
		return nil, errors.New("--cluster-cert-file, --cluster-key-file and --cluster-ca-cert-file go together")
	}
	certificates, authorities, err := files.load("--cluster-cert-file and --cluster-key-file")
	return &tls.Config{
		Certificates: certificates, RootCAs: authorities,
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authorities, MinVersion: tls.VersionTLS13,
	}, err
}
