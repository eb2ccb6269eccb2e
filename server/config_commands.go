package server

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"feedline/engine/refusal"
)

func init() {
	register("server", []command{
		{
			name: "CONFIG GET", syntax: "pattern [pattern ...]", arity: -3, flags: flagAdmin, read: configGet,
			summary: "Replies with a map of the settings whose names match.", cost: "O(patterns)",
		},
		{
			name: "CONFIG SET", syntax: "name value [name value ...]", arity: -4, flags: flagAdmin, read: configSet,
			summary: "Changes settings on this node until it stops: `maxmemory`, `maxmemory-policy`, `queue-threshold`, " +
				"`celebrity-threshold`, `slowlog-log-slower-than` and `slowlog-max-len`.",
			cost: "O(settings)",
		},
	})
}

// Setting is a name that CONFIG knows.
type Setting struct {
	Name string
	Get  func() string
	// Parse checks a value and returns what applies it, so that a CONFIG SET of
	// several changes all or none. It is nil for a setting that is fixed at start.
	Parse func(value string) (apply func(), err error)
}

// FixedSetting is one that CONFIG SET refuses.
func FixedSetting(name, value string) Setting {
	return Setting{Name: name, Get: func() string { return value }}
}

func integerSetting(name string, least, most int64, get func() int64, set func(int64)) Setting {
	return Setting{
		Name: name,
		Get:  func() string { return strconv.FormatInt(get(), 10) },
		Parse: func(value string) (func(), error) {
			n, err := parseInteger([]byte(value))
			if err != nil || n < least || n > most {
				return nil, fmt.Errorf("argument must be between %d and %d inclusive", least, most)
			}
			return func() { set(n) }, nil
		},
	}
}

type settings struct {
	lock   sync.Mutex // orders changes
	byName map[string]Setting
}

func (s *settings) init(lists ...[]Setting) {
	s.byName = map[string]Setting{}
	for _, setting := range slices.Concat(lists...) {
		s.byName[setting.Name] = setting
	}
}

// value is empty for a name that is not set.
func (s *settings) value(name string) string {
	if setting, ok := s.byName[name]; ok {
		return setting.Get()
	}
	return ""
}

func (s *Server) ownSettings() []Setting {
	feeds, log := s.engine.Feeds, &s.slowlog
	queue := func() int64 { n, _ := feeds.Thresholds(); return int64(n) }
	celebrity := func() int64 { _, n := feeds.Thresholds(); return int64(n) }
	return []Setting{
		integerSetting("queue-threshold", 0, math.MaxInt, queue,
			func(n int64) { feeds.SetThresholds(int(n), int(celebrity())) }),
		integerSetting("celebrity-threshold", 0, math.MaxInt, celebrity,
			func(n int64) { feeds.SetThresholds(int(queue()), int(n)) }),
		integerSetting("slowlog-log-slower-than", -1, math.MaxInt64, log.slowMicroseconds.Load, log.slowMicroseconds.Store),
		integerSetting("slowlog-max-len", 0, maxSlowlogEntries, log.maxEntries.Load, log.maxEntries.Store),
		policySetting(s.engine.Cache),
		FixedSetting("databases", strconv.Itoa(databases)),
		FixedSetting("maxclients", strconv.Itoa(s.config.MaxClients)),
		FixedSetting("write-timeout", s.config.WriteTimeout.String()),
		FixedSetting("port", strconv.Itoa(s.port())),
		FixedSetting("proto-max-bulk-len", strconv.Itoa(maxRequestBytes)),
		// Redis's tools ask for these: every write is logged, nothing is saved on a schedule, and idle clients stay.
		FixedSetting("appendonly", "yes"),
		FixedSetting("save", ""),
		FixedSetting("timeout", "0"),
	}
}

func configGet(c *conn, args [][]byte) error {
	all := c.server.settings.byName
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return !slices.ContainsFunc(args[2:], func(pattern []byte) bool {
			return matchGlob(strings.ToLower(string(pattern)), name)
		})
	})
	c.mapOf(len(names))
	for _, name := range names {
		c.textField(name, all[name].Get())
	}
	return nil
}

func configSet(c *conn, args [][]byte) error {
	if len(args)%2 != 0 {
		return errSyntax
	}
	all := &c.server.settings
	changes := map[string]func(){}
	for pair := range slices.Chunk(args[2:], 2) {
		setting, ok := all.byName[strings.ToLower(string(pair[0]))]
		if !ok {
			return refusal.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", excerpt(pair[0]))
		}
		err := errors.New("can't set immutable config")
		if changes[setting.Name] != nil {
			err = errors.New("duplicate parameter")
		} else if setting.Parse != nil {
			changes[setting.Name], err = setting.Parse(string(pair[1]))
		}
		if err != nil {
			return refusal.Errorf("ERR CONFIG SET failed (possibly related to argument '%s') - %v", setting.Name, err)
		}
	}
	all.lock.Lock()
	defer all.lock.Unlock()
	for name, apply := range changes {
		apply()
		c.server.logger.Info().Str("name", name).Str("value", all.value(name)).Msg("setting changed")
	}
	c.ok()
	return nil
}
