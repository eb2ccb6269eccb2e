package node

import (
	"feedline/server/admincmd"
	"feedline/server/command"
	"feedline/server/feedcmd"
	"feedline/server/keycmd"
	"feedline/server/pubsub"
	"feedline/server/script"
	"feedline/server/stats"
)

func (n *Node) loadCommands() (*command.Table, error) {
	scripts := script.NewRunner(n.Engine, n.options.Logger)
	table := n.commands(scripts)
	scripts.Start(table)
	return table, n.Server.LoadUsers(table)
}

// commands is the one place where families of commands are registered.
func (n *Node) commands(scripts *script.Runner) *command.Table {
	o := n.options
	admin := admincmd.Config{Server: n.Server, Version: o.Version, Settings: n.settings(), Backups: n.openBackups()}
	admin.Sections = []stats.Section{{Name: "Archive", Fill: n.reportArchive}}
	var broadcast pubsub.Broadcast
	if n.member != nil {
		admin.Cluster, broadcast = n.member, n.member.Broadcast
	}
	n.Admin = admincmd.New(admin)
	return command.NewTable(
		feedcmd.Commands(),
		keycmd.Commands(),
		command.Transactions(),
		scripts.Commands(),
		n.Admin.Commands(),
		n.Server.Users.Commands(),
		pubsub.Commands(broadcast),
		o.Commands,
	)
}
