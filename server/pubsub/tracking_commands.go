package pubsub

import (
	"slices"
	"strings"

	"feedline/engine/refusal"
	"feedline/server/command"
)

// A client's BCAST prefixes are bounded, since they are compared with each other.
const maxPrefixes, maxPrefixBytes = 256, 1024

func trackingCommands() []command.Command {
	return command.Group("connection", command.NeedsClient|command.KeepsCaching, []command.Command{{
		Name: "CLIENT TRACKING", Arity: -3, Read: clientTracking,
		Syntax:  "<ON | OFF> [REDIRECT client-id] [PREFIX prefix ...] [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
		Summary: "Has the server say when cache keys that the client has read change.", Cost: "O(prefixes)",
	}, {
		Name: "CLIENT CACHING", Syntax: "<YES | NO>", Arity: 3, Read: clientCaching,
		Summary: "Opts the next command or transaction in to tracking, or out of it.", Cost: "O(1)",
	}, {
		Name: "CLIENT GETREDIR", Arity: 2, Read: clientGetRedirect,
		Summary: "Replies with the id that invalidations go to, 0 for this connection, or -1 without tracking.", Cost: "O(1)",
	}, {
		Name: "CLIENT TRACKINGINFO", Arity: 2, Read: clientTrackingInfo,
		Summary: "Describes the connection's tracking.", Cost: "O(prefixes)",
	}})
}

// TrackRead notes the keys that a command is about to read, if the client may cache them.
func (s *Subscriber) TrackRead(cmd *command.Command, args [][]byte) {
	m := s.mode
	if m == nil || !cmd.Has(command.ReadsKeys) || m.broadcast || m.optIn && !s.chosen || m.optOut && s.chosen {
		return
	}
	s.hub.tracker.remember(s.id, cmd.KeysOf(args), s.hub.share.Load()/trackerShareDivisor)
}

// EndCaching follows each request outside a transaction, since CLIENT CACHING holds for one. cmd may be nil.
func (s *Subscriber) EndCaching(cmd *command.Command) {
	s.chosen = s.chosen && cmd != nil && cmd.Has(command.KeepsCaching)
}

func (s *Subscriber) stopTracking() {
	if s.mode != nil {
		s.hub.tracker.setMode(s.id, nil)
		s.mode, s.chosen = nil, false
	}
}

func clientTracking(c *command.Call, args [][]byte) error {
	s := subscriberOf(c)
	mode, err := s.parseTrackingMode(args[3:])
	switch {
	case err != nil:
		return err
	case command.IsWord(args[2], "OFF"):
		s.stopTracking()
	case !command.IsWord(args[2], "ON"):
		return command.ErrSyntax
	default:
		if err := mode.inherit(s.mode); err != nil {
			return err
		}
		s.mode = mode
		s.hub.tracker.setMode(s.id, mode)
	}
	c.OK()
	return nil
}

func (s *Subscriber) parseTrackingMode(args [][]byte) (m *trackingMode, err error) {
	m = &trackingMode{owner: s}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch word := args[0]; {
		case command.IsWord(word, "BCAST"):
			m.broadcast = true
		case command.IsWord(word, "OPTIN"):
			m.optIn = true
		case command.IsWord(word, "OPTOUT"):
			m.optOut = true
		case command.IsWord(word, "NOLOOP"):
			m.noLoop = true
		case command.IsWord(word, "PREFIX") && len(args) > 1:
			args = args[1:]
			m.prefixes = append(m.prefixes, string(args[0]))
		case command.IsWord(word, "REDIRECT") && len(args) > 1:
			args = args[1:]
			err = m.redirectTo(args[0])
		default:
			err = command.ErrSyntax
		}
	}
	return m, err
}

func (m *trackingMode) redirectTo(arg []byte) error {
	if m.redirect != nil {
		return refusal.Error("ERR A client can only redirect to a single other client")
	}
	id, err := command.ParseInteger(arg)
	if err != nil {
		return err
	}
	if m.redirect = m.owner.hub.find(id); m.redirect == nil {
		return refusal.Error("ERR The client ID you want redirect to does not exist")
	}
	return nil
}

// inherit checks that m may follow old, which may be nil, and takes over its prefixes.
func (m *trackingMode) inherit(old *trackingMode) error {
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
	tooLong := func(prefix string) bool { return len(prefix) > maxPrefixBytes }
	if len(added)+len(existing) > maxPrefixes || slices.ContainsFunc(added, tooLong) {
		return refusal.Errorf("ERR a client may track at most %d prefixes, of at most %d bytes each", maxPrefixes, maxPrefixBytes)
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

func clientCaching(c *command.Call, args [][]byte) error {
	s := subscriberOf(c)
	switch mode, yes, no := s.mode, command.IsWord(args[2], "YES"), command.IsWord(args[2], "NO"); {
	case mode == nil:
		return refusal.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case yes && !mode.optIn:
		return refusal.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case no && !mode.optOut:
		return refusal.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case !yes && !no:
		return command.ErrSyntax
	}
	s.chosen = true
	c.OK()
	return nil
}

func (s *Subscriber) redirectID() int64 {
	switch {
	case s.mode == nil:
		return -1
	case s.mode.redirect == nil:
		return 0
	}
	return s.mode.redirect.id
}

func clientGetRedirect(c *command.Call, _ [][]byte) error {
	c.Integer(subscriberOf(c).redirectID())
	return nil
}

func clientTrackingInfo(c *command.Call, _ [][]byte) error {
	s := subscriberOf(c)
	flags, prefixes := []string{"off"}, []string{}
	if m, chosen := s.mode, s.chosen; m != nil {
		prefixes = m.prefixes
		flags = command.WordsThatHold(command.If("on", true), command.If("bcast", m.broadcast),
			command.If("optin", m.optIn), command.If("caching-yes", m.optIn && chosen),
			command.If("optout", m.optOut), command.If("caching-no", m.optOut && chosen),
			command.If("noloop", m.noLoop), command.If("broken_redirect", m.redirectIsBroken()))
	}
	c.Map(3)
	c.BulkString("flags")
	c.Set(len(flags))
	for _, flag := range flags {
		c.BulkString(flag)
	}
	c.IntegerField("redirect", s.redirectID())
	c.BulkString("prefixes")
	c.BulkStrings(prefixes...)
	return nil
}
