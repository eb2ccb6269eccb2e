package contract

import (
	"cmp"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/server/node"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

const (
	day = 24 * time.Hour

	// Thresholds of a setting, whose own zero means the default.
	zero      = -1
	unreached = 1 << 30
)

// starvedBudgets are far below what --maxmemory allows: from room for no post
// at all to room for the posts and only some of the readers.
var starvedBudgets = []int64{170 << 10, 24 << 10, 4 << 10, 230 << 10}

// setting is a way to run a node. Zero fields keep their defaults.
type setting struct {
	name                    string
	inbox, queue, celebrity int
	activeWindow            time.Duration
	protocol                int
	starved                 bool
	retuned                 bool // the test changes the thresholds as it goes
	watched                 bool // other clients read meanwhile
	archive                 *unreliableArchive
}

func (with setting) apply(o *node.Options) {
	o.Feeds.InboxSize = cmp.Or(with.inbox, o.Feeds.InboxSize)
	o.Feeds.QueueThreshold = max(0, cmp.Or(with.queue, o.Feeds.QueueThreshold))
	o.Feeds.CelebrityThreshold = max(0, cmp.Or(with.celebrity, o.Feeds.CelebrityThreshold))
	o.Feeds.ActiveWindow = cmp.Or(with.activeWindow, o.Feeds.ActiveWindow)
	if with.archive != nil {
		with.archive.apply(o)
	}
}

// site is a node in this process, with a client.
type site struct {
	wire
	node *nodetest.Node
	with setting
}

func start(t *testing.T, with setting, options ...nodetest.Option) *site {
	s := &site{wire: wire{t: t}, node: nodetest.Start(t, append(options, with.apply)...), with: with}
	s.started()
	return s
}

func (s *site) started() {
	if s.with.starved {
		s.node.Engine.SetMemory(starvedBudgets[0])
	}
	s.wire = s.connect()
}

func (s *site) connect() wire {
	client := goredis.Client(s.node, func(o *redis.Options) { o.Protocol = s.with.protocol })
	if s.with.archive != nil {
		client.AddHook(s.with.archive)
	}
	return wire{s.t, client}
}

func (s *site) restart()   { s.node.Restart(); s.started() }
func (s *site) losePower() { s.node.PowerLoss(); s.started() }

func (s *site) now() time.Time           { return s.node.Clock.Now() }
func (s *site) advance(by time.Duration) { s.node.Clock.Advance(by) }

// ms is the clock's time plus an offset, as AT takes it.
func (s *site) ms(offset time.Duration) int64 { return s.now().Add(offset).UnixMilli() }

// activate reads until the reader holds an inbox.
func (s *site) activate(reader string) {
	s.t.Helper()
	s.eventually(reader+" is active", func() bool {
		s.do("FTIMELINE %s", reader)
		return s.do("FSTATS %s", reader).Field("active").Int == 1
	})
}
