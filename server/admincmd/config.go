package admincmd

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/glob"
	"feedline/server/stats"
)

func (a *Admin) configCommands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "CONFIG GET", Syntax: "pattern [pattern ...]", Arity: -3, Flags: command.Admin, Read: a.configGet,
		Summary: "Replies with a map of the settings whose names match.", Cost: "O(patterns)",
	}, {
		Name: "CONFIG SET", Syntax: "name value [name value ...]", Arity: -4, Flags: command.Admin, Read: a.configSet,
		Summary: "Changes settings on this node until it stops: `maxmemory`, `cache-size`, `maxmemory-policy`, " +
			"`notify-keyspace-events`, `queue-threshold`, `celebrity-threshold`, `slowlog-log-slower-than` and `slowlog-max-len`.",
		Cost: "O(settings)",
	}})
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
			n, err := command.ParseInteger([]byte(value))
			if err != nil || n < least || n > most {
				return nil, fmt.Errorf("argument must be between %d and %d inclusive", least, most)
			}
			return func() { set(n) }, nil
		},
	}
}

func (a *Admin) ownSettings() []Setting {
	feeds, log := a.Server.Engine.Feeds, a.Server.Slowlog
	queue := func() int64 { n, _ := feeds.Thresholds(); return int64(n) }
	celebrity := func() int64 { _, n := feeds.Thresholds(); return int64(n) }
	return []Setting{
		integerSetting("queue-threshold", 0, math.MaxInt, queue,
			func(n int64) { feeds.SetThresholds(int(n), int(celebrity())) }),
		integerSetting("celebrity-threshold", 0, math.MaxInt, celebrity,
			func(n int64) { feeds.SetThresholds(int(queue()), int(n)) }),
		integerSetting("slowlog-log-slower-than", -1, math.MaxInt64, log.SlowMicroseconds.Load, log.SlowMicroseconds.Store),
		integerSetting("slowlog-max-len", 0, stats.MaxSlowlogEntries, log.MaxEntries.Load, log.MaxEntries.Store),
		policySetting(a.Server.Engine.Cache),
		FixedSetting("databases", strconv.Itoa(databases)),
		FixedSetting("maxclients", strconv.Itoa(a.Server.Config.MaxClients)),
		FixedSetting("write-timeout", a.Server.Config.WriteTimeout.String()),
		FixedSetting("port", strconv.Itoa(a.Server.Port())),
		FixedSetting("proto-max-bulk-len", strconv.Itoa(command.MaxRequestBytes)),
		// Redis's tools ask for these: every write is logged, nothing is saved on a schedule, and idle clients stay.
		FixedSetting("appendonly", "yes"),
		FixedSetting("save", ""),
		FixedSetting("timeout", "0"),
	}
}

func (a *Admin) configGet(c *command.Call, args [][]byte) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.settings)), func(name string) bool {
		return !slices.ContainsFunc(args[2:], func(pattern []byte) bool {
			return glob.Match(strings.ToLower(string(pattern)), name)
		})
	})
	c.Map(len(names))
	for _, name := range names {
		c.TextField(name, a.settings[name].Get())
	}
	return nil
}

func (a *Admin) configSet(c *command.Call, args [][]byte) error {
	if len(args)%2 != 0 {
		return command.ErrSyntax
	}
	changes := map[string]func(){}
	for pair := range slices.Chunk(args[2:], 2) {
		setting, ok := a.settings[strings.ToLower(string(pair[0]))]
		if !ok {
			return refusal.Errorf("ERR Unknown option or number of arguments for CONFIG SET - '%s'", command.Excerpt(pair[0]))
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
	a.changing.Lock()
	defer a.changing.Unlock()
	for name, apply := range changes {
		apply()
		c.Logger.Info().Str("name", name).Str("value", a.settingValue(name)).Msg("setting changed")
	}
	c.OK()
	return nil
}

// settingValue is empty for a name that is not set.
func (a *Admin) settingValue(name string) string {
	if setting, ok := a.settings[name]; ok {
		return setting.Get()
	}
	return ""
}

func policySetting(keys *keyspace.Service) Setting {
	return Setting{
		Name: "maxmemory-policy",
		Get:  func() string { return string(keys.OwnLimit().Policy) },
		Parse: func(value string) (func(), error) {
			var policy keyspace.Policy
			err := policy.UnmarshalText([]byte(value))
			return func() { keys.SetPolicy(policy) }, err
		},
	}
}
