package node

import (
	"strconv"

	"feedline/engine"
	"feedline/server/admincmd"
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
		admincmd.FixedSetting("bind", o.Bind),
		admincmd.FixedSetting("metrics-port", strconv.Itoa(o.MetricsPort)),
		admincmd.FixedSetting("dir", o.Dir),
		admincmd.FixedSetting("appendfsync", appendfsync),
		admincmd.FixedSetting("inbox-size", strconv.Itoa(o.Feeds.InboxSize)),
		admincmd.FixedSetting("active-window", o.Feeds.ActiveWindow.String()),
		admincmd.FixedSetting("retention", o.Feeds.Retention.String()),
	}
}
