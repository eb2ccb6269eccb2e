package server

import (
	"slices"
	"strings"

	"feedline/engine/refusal"
)

// maxPrefixes bounds a client's BCAST prefixes, which are compared with each other.
const maxPrefixes = 256

func init() {
	register("connection", []command{
		{
			name: "CLIENT TRACKING", arity: -3, read: clientTracking,
			syntax:  "<ON | OFF> [REDIRECT client-id] [PREFIX prefix ...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
			summary: "Has the server say when cache keys that the client has read change.", cost: "O(prefixes)",
		},
		{
			name: "CLIENT CACHING", syntax: "<YES | NO>", arity: 3, read: clientCaching,
			summary: "Opts the next command or transaction in to tracking, or out of it.", cost: "O(1)",
		},
		{
			name: "CLIENT GETREDIR", arity: 2, read: clientGetRedirect,
			summary: "Replies with the id that invalidations go to, 0 for this connection, or -1 without tracking.", cost: "O(1)",
		},
		{
			name: "CLIENT TRACKINGINFO", arity: 2, read: clientTrackingInfo,
			summary: "Describes the connection's tracking.", cost: "O(prefixes)",
		},
	})
	registerInfo("Clients", func(s *Server, r *report) { s.tracker.report(r) })
}

// tracking is a connection's side of CLIENT TRACKING.
type tracking struct {
	mode   *trackingMode // nil while it is off
	chosen bool          // CLIENT CACHING came before this command
}

// trackRead notes the keys that a command is about to read, if the client may cache them.
func (c *conn) trackRead(cmd *command, args [][]byte) {
	mode, chosen := c.tracking.mode, c.tracking.chosen
	if mode == nil || cmd.flags&flagCache == 0 || cmd.keys.first == 0 {
		return
	}
	if mode.broadcast || mode.optIn && !chosen || mode.optOut && chosen {
		return
	}
	keys := args[cmd.keys.first:]
	if cmd.keys == firstKey {
		keys = keys[:1]
	}
	c.server.tracker.remember(c.id, keys, c.server.buffers.limit.Load()/trackerShareDivisor)
}

// endChoice follows each request. CLIENT CACHING holds for one command, or one transaction.
func (c *conn) endChoice(cmd *command) {
	if c.tracking.chosen && !c.transaction.open && (cmd == nil || !strings.HasPrefix(cmd.label, "client|")) {
		c.tracking.chosen = false
	}
}

func (c *conn) stopTracking() {
	if c.tracking.mode != nil {
		c.server.tracker.setMode(c.id, nil)
		c.tracking = tracking{}
	}
}

func clientTracking(c *conn, args [][]byte) error {
	mode, err := c.parseTrackingMode(args[3:])
	switch {
	case err != nil:
		return err
	case isWord(args[2], "OFF"):
		c.stopTracking()
	case !isWord(args[2], "ON"):
		return errSyntax
	default:
		if err := mode.succeed(c.tracking.mode); err != nil {
			return err
		}
		c.tracking.mode = mode
		c.server.tracker.setMode(c.id, mode)
	}
	c.ok()
	return nil
}

func (c *conn) parseTrackingMode(args [][]byte) (m *trackingMode, err error) {
	m = &trackingMode{owner: c}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch word := args[0]; {
		case isWord(word, "BCAST"):
			m.broadcast = true
		case isWord(word, "OPTIN"):
			m.optIn = true
		case isWord(word, "OPTOUT"):
			m.optOut = true
		case isWord(word, "NOLOOP"):
			m.noLoop = true
		case isWord(word, "PREFIX") && len(args) > 1:
			args = args[1:]
			m.prefixes = append(m.prefixes, string(args[0]))
		case isWord(word, "REDIRECT") && len(args) > 1:
			args = args[1:]
			err = m.redirectTo(args[0])
		default:
			err = errSyntax
		}
	}
	return m, err
}

func (m *trackingMode) redirectTo(arg []byte) error {
	if m.redirect != nil {
		return refusal.Error("ERR A client can only redirect to a single other client")
	}
	id, err := parseInteger(arg)
	if err != nil {
		return err
	}
	s := m.owner.server
	s.lock.Lock()
	defer s.lock.Unlock()
	if m.redirect = s.conns[id]; m.redirect == nil {
		return refusal.Error("ERR The client ID you want redirect to does not exist")
	}
	return nil
}

// succeed checks that m may follow old, which may be nil, and takes over its prefixes.
func (m *trackingMode) succeed(old *trackingMode) error {
	const howTo = "before disabling tracking for this client, and then re-enabling it with a different mode."
	if old == nil {
		old = &trackingMode{broadcast: m.broadcast}
	}
	switch {
	case !m.broadcast && len(m.prefixes) > 0:
		return refusal.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case m.broadcast != old.broadcast:
		return refusal.Error("ERR You can't switch BCAST mode on/off " + howTo)
	case m.broadcast && (m.optIn || m.optOut):
		return refusal.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case m.optIn && m.optOut:
		return refusal.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case m.optIn && old.optOut, m.optOut && old.optIn:
		return refusal.Error("ERR You can't switch OPTIN/OPTOUT mode " + howTo)
	}
	if err := checkPrefixes(m.prefixes, old.prefixes); err != nil {
		return err
	}
	if m.broadcast && len(m.prefixes) == 0 {
		m.prefixes = []string{""}
	}
	m.prefixes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.prefixes, old.prefixes))))
	return nil
}

func checkPrefixes(added, existing []string) error {
	const rule = "Prefixes for a single client must not overlap."
	tooLong := func(prefix string) bool { return len(prefix) > maxLabelBytes }
	if len(added)+len(existing) > maxPrefixes || slices.ContainsFunc(added, tooLong) {
		return refusal.Errorf("ERR a client may track at most %d prefixes, of at most %d bytes each", maxPrefixes, maxLabelBytes)
	}
	for i, prefix := range added {
		overlaps := func(other string) bool { return strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) }
		if j := slices.IndexFunc(existing, overlaps); j >= 0 {
			return refusal.Errorf("ERR Prefix '%s' overlaps with an existing prefix '%s'. %s", prefix, existing[j], rule)
		}
		if j := slices.IndexFunc(added[i+1:], overlaps); j >= 0 {
			return refusal.Errorf("ERR Prefix '%s' overlaps with another provided prefix '%s'. %s", prefix, added[i+1+j], rule)
		}
	}
	return nil
}

func clientCaching(c *conn, args [][]byte) error {
	switch mode, yes, no := c.tracking.mode, isWord(args[2], "YES"), isWord(args[2], "NO"); {
	case mode == nil:
		return refusal.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case yes && !mode.optIn:
		return refusal.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case no && !mode.optOut:
		return refusal.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !yes && !no:
		return errSyntax
	}
	c.tracking.chosen = true
	c.ok()
	return nil
}

func (t tracking) redirectID() int64 {
	switch {
	case t.mode == nil:
		return -1
	case t.mode.redirect == nil:
		return 0
	}
	return t.mode.redirect.id
}

func clientGetRedirect(c *conn, _ [][]byte) error {
	c.integer(c.tracking.redirectID())
	return nil
}

func clientTrackingInfo(c *conn, _ [][]byte) error {
	flags, prefixes := []string{"off"}, []string{}
	if m, chosen := c.tracking.mode, c.tracking.chosen; m != nil {
		prefixes = m.prefixes
		flags = setNames(namedFlag{"on", true}, namedFlag{"bcast", m.broadcast},
			namedFlag{"optin", m.optIn}, namedFlag{"caching-yes", m.optIn && chosen},
			namedFlag{"optout", m.optOut}, namedFlag{"caching-no", m.optOut && chosen},
			namedFlag{"noloop", m.noLoop}, namedFlag{"broken_redirect", m.redirectIsBroken()})
	}
	c.mapOf(3)
	c.bulkString("flags")
	c.setOf(len(flags))
	for _, flag := range flags {
		c.bulkString(flag)
	}
	c.integerField("redirect", c.tracking.redirectID())
	c.bulkString("prefixes")
	c.bulkStrings(prefixes...)
	return nil
}
