package node

import (
	"strconv"

	"feedline/engine"
	"feedline/server/admincmd"
	"feedline/server/pubsub"
)

// settings are what CONFIG shows of the node's options. The password is not among them.
func (n *Node) settings() []admincmd.Setting {
	o := n.options
	appendfsync := "always"
	if o.Sync == engine.SyncEverySecond {
		appendfsync = "everysec"
	}
	return []admincmd.Setting{
		{
			Name:  "maxmemory",
			Get:   func() string { return strconv.FormatInt(n.maxMemory.Load(), 10) },
			Parse: n.parseMaxMemory,
		},
		{
			Name: "cache-size",
			Get:  func() string { return strconv.FormatInt(n.Engine.Cache.OwnLimit().Bytes, 10) },
			Parse: func(value string) (func(), error) {
				var size Size
				err := size.UnmarshalText([]byte(value))
				return func() { n.setCacheSize(int64(size)) }, err
			},
		},
		{
			Name: "notify-keyspace-events",
			Get:  func() string { return n.Server.Hub.KeyspaceEvents().String() },
			Parse: func(value string) (func(), error) {
				var events pubsub.KeyspaceEvents
				err := events.UnmarshalText([]byte(value))
				return func() { n.Server.Hub.SetKeyspaceEvents(events) }, err
			},
		},
		admincmd.FixedSetting("bind", o.Bind),
		admincmd.FixedSetting("metrics-port", strconv.Itoa(o.MetricsPort)),
		admincmd.FixedSetting("dir", o.Dir),
		admincmd.FixedSetting("appendfsync", appendfsync),
		admincmd.FixedSetting("inbox-size", strconv.Itoa(o.Feeds.InboxSize)),
		admincmd.FixedSetting("active-window", o.Feeds.ActiveWindow.String()),
		admincmd.FixedSetting("retention", o.Feeds.Retention.String()),
	}
}
