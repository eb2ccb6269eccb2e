package cluster

import (
	"crypto/tls"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/cluster/peer"
)

// minStaleness is the shortest bound that regular reports can keep.
const minStaleness = time.Second

// Config describes this node and the cluster that it starts or joins.
type Config struct {
	Name string
	// Members maps the first members' names to their peer addresses, and
	// includes this node. Once the folder is a member's, only that entry is used.
	Members map[string]string
	// Join makes a new node wait to be added, and not form a cluster of Members.
	Join bool
	// Bind is where to listen for peers, if not on this node's own address.
	Bind string
	// TLS serves for both ends of a connection. Without it, every address must be on loopback.
	TLS *tls.Config
	// Dir names the data folder in errors.
	Dir string
	// MaxStaleness is how far a read may lag an acknowledged write.
	MaxStaleness time.Duration
	// LogBytes is how much log is kept for absent nodes.
	LogBytes uint64
	Logger   zerolog.Logger
}

// Validate names the first thing that is wrong, in terms of the serve flags.
func (c Config) Validate() error {
	if _, found := c.Members[c.Name]; !found {
		return fmt.Errorf("--cluster must list this node as %s=HOST:PORT", c.Name)
	}
	names := map[string]string{}
	for name, address := range c.Members {
		if err := c.checkMember(name, address); err != nil {
			return fmt.Errorf("--cluster: %w", err)
		}
		if other, taken := names[address]; taken {
			return fmt.Errorf("--cluster: %s and %s have the same address %s", min(name, other), max(name, other), address)
		}
		names[address] = name
	}
	if c.MaxStaleness < minStaleness {
		return fmt.Errorf("--max-staleness must be at least %s", minStaleness)
	}
	return peer.CheckPrivate(c.bindAddress(), c.TLS)
}

// namePattern keeps names safe in flags, logs and INFO.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)

func (c Config) checkMember(name, address string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("the name %q must be 1 to 63 letters, digits, dots, dashes or underscores", name)
	}
	if err := CheckAddress(address); err != nil {
		return err
	}
	return peer.CheckPrivate(address, c.TLS)
}

// CheckAddress refuses what another machine could not connect to.
func CheckAddress(address string) error {
	host, port, _ := net.SplitHostPort(address)
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 || !hostPattern.MatchString(host) || net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("%q is not a HOST:PORT that others can connect to", address)
	}
	return nil
}

var hostPattern = regexp.MustCompile(`^[A-Za-z0-9._:%-]+$`)

func (c Config) bindAddress() string {
	if c.Bind != "" {
		return c.Bind
	}
	return c.Members[c.Name]
}
