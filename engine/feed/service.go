// Package feed is being built. This file fixes its interface to the rest of the program.
package feed

import (
	"time"

	"github.com/rs/zerolog"

	"feedline/engine/kv"
)

// Config is what feeds are given at start.
type Config struct {
	InboxSize          int // default 512
	QueueThreshold     int
	CelebrityThreshold int
	ActiveWindow       time.Duration
	Retention          time.Duration // 0 keeps posts for good
}

// Service is the feeds of one node.
type Service struct{ config Config }

// Op is a write to feeds.
type Op interface{ decide(tx *Tx) }

// Ops returns one new value of every operation. The index is its code in a replicated log.
func Ops() []Op { return []Op{&Boot{}} }

// Boot moves the sequence past every number that a crash may have undone.
type Boot struct{}

func (*Boot) decide(*Tx) {}

// Tx is the feeds' part of a commit.
type Tx struct{}

// Events is what subscribers are told once a commit is durable.
type Events []struct{}

// Stats is a reading of one node's feeds. Counters run from start-up.
type Stats struct {
	ActiveReaders                         int64
	InboxHits, InboxMisses                int64 // timeline reads that did not and did have to pull
	PostsPushed, PostsQueued, PostsPulled int64
	QueueDepth                            int64
	QueueLag                              time.Duration
	SweepBacklog                          int64 // unfinished sweeps and purges
	Subscriptions                         int64
	// Memory by use, in bytes.
	InboxBytes, FeedBytes, AccountBytes, PostBytes, BodyBytes, RankBytes int64
}

// Channel is a kind of live update.
type Channel byte

// The channels that a user has.
const (
	TimelineChannel Channel = iota
	NotificationsChannel
)

// Open loads feeds from store.
func Open(_ kv.Store, config Config) (*Service, error) { return &Service{config: config}, nil }

// Watch calls deliver, from another goroutine, with each message of a user's
// channel for writes after it returns. deliver must not block or keep the message.
func (s *Service) Watch(channel Channel, user string, now int64, deliver func(message []byte)) (cancel func(), err error) {
	return func() {}, nil
}

// Thresholds returns the fan-out thresholds.
func (s *Service) Thresholds() (queue, celebrity int) {
	return s.config.QueueThreshold, s.config.CelebrityThreshold
}

// SetThresholds changes the fan-out thresholds.
func (s *Service) SetThresholds(queue, celebrity int) {
	s.config.QueueThreshold, s.config.CelebrityThreshold = queue, celebrity
}

func (s *Service) Stats(now int64) Stats                                      { return Stats{} }
func (s *Service) Warm(func() int64) error                                    { return nil }
func (s *Service) SaveInboxes(func() int64) error                             { return nil }
func (s *Service) Run(stop <-chan struct{}, _ func() int64, _ zerolog.Logger) { <-stop }
func (s *Service) Reload() error                                              { return nil }
func (s *Service) SetBudget(int64)                                            {}
func (s *Service) Chore(int64) Op                                             { return nil }
func (s *Service) Announce(Events)                                            {}
func (s *Service) Begin(kv.Batch) *Tx                                         { return &Tx{} }
func (tx *Tx) Apply(op Op, _ int64)                                           { op.decide(tx) }
func (tx *Tx) Finish() error                                                  { return nil }
func (tx *Tx) Install() Events                                                { return nil }

// View returns feeds as this unfinished commit has left them, for reads inside a
// transaction. It is valid until the next Apply.
func (tx *Tx) View() *Service { return &Service{} }
