package feed

import (
	"context"

	"feedline/engine/feed/people"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/timeline"
	"feedline/engine/feed/top"
	"feedline/engine/feed/trends"
)

// Discovery is a node's materialized views.
type Discovery struct {
	Boards    *top.Boards
	Trends    *trends.Indexes
	Followers *people.Followers
}

func newDiscovery(node *timeline.Node) Discovery {
	return Discovery{top.NewBoards(node), trends.NewIndexes(node), people.NewFollowers(node)}
}

// note comes after memory has installed a commit, so that whoever finds the note also finds its state.
func (d *Discovery) note(effects *schema.Effects, state *schema.State, now int64) {
	d.Boards.Note(effects, now)
	d.Trends.Note(effects, state)
	d.Followers.Note(effects)
}

func (d *Discovery) clear() {
	d.Boards.Clear()
	d.Trends.Clear()
	d.Followers.Clear()
}

func (d *Discovery) bytes() int64 { return d.Boards.Bytes() + d.Trends.Bytes() + d.Followers.Bytes() }

// upkeep names the background work of the views. Each part may be long, so none waits for another.
func (d *Discovery) upkeep() map[string]func(ctx context.Context, now int64) error {
	return map[string]func(context.Context, int64) error{
		"ordering top posts": d.Boards.Tend, "counting trends": d.Trends.Tend, "loading followers": d.Followers.Tend,
	}
}
