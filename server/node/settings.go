package node

import (
	"strconv"

	"feedline/engine"
	"feedline/server"
)

// settings are what CONFIG shows of the node's options. The password is not among them.
func (n *Node) settings() []server.Setting {
	o := n.options
	appendfsync := "always"
	if o.Sync == engine.SyncEverySecond {
		appendfsync = "everysec"
	}
	return []server.Setting{
		{
			Name:  "maxmemory",
			Get:   func() string { return strconv.FormatInt(n.maxMemory.Load(), 10) },
			Parse: n.parseMaxMemory,
		},
		server.FixedSetting("bind", o.Bind),
		server.FixedSetting("metrics-port", strconv.Itoa(o.MetricsPort)),
		server.FixedSetting("dir", o.Dir),
		server.FixedSetting("appendfsync", appendfsync),
		server.FixedSetting("inbox-size", strconv.Itoa(o.Feeds.InboxSize)),
		server.FixedSetting("active-window", o.Feeds.ActiveWindow.String()),
		server.FixedSetting("retention", o.Feeds.Retention.String()),
	}
}
