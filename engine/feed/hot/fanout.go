package hot

import (
	"math"

	"feedline/engine/feed/schema"
)

// Delivery is how a feed's posts reach its active followers.
type Delivery int

// The ways of delivery, from the fewest active followers to the most.
const (
	Push  Delivery = iota // into each ring, before the reply
	Queue                 // into each ring, in the background
	Pull                  // once into the celebrity log, which readers merge
)

func (d Delivery) String() string { return [...]string{"push", "queue", "pull"}[d] }

func (c *Cache) delivery(activeFollowers int) Delivery {
	switch count := int64(activeFollowers); {
	case count >= c.CelebrityThreshold.Load():
		return Pull
	case count > c.QueueThreshold.Load():
		return Queue
	}
	return Push
}

const (
	// celebrityLogSize is how far a reader can fall behind before pulling from each source.
	celebrityLogSize = 1 << 16
	// queueSize bounds the backlog. Posts that find the queue full go to the celebrity log.
	queueSize = 1 << 10
	// pushesPerLock keeps the queue's hold on the memory lock to some microseconds.
	pushesPerLock = 2048
)

// notice tells a feed's followers of a post. Without a post it tells them to judge their inboxes again.
type notice struct {
	feed uint32
	post schema.Handle
}

// postLog is the celebrities' timelines, interleaved in order of arrival. A
// reader pays for what has been added since their last read, however many
// celebrities they follow.
type postLog struct {
	notices []notice
	next    uint64
}

func (l *postLog) add(n notice) {
	if len(l.notices) < celebrityLogSize {
		l.notices = append(l.notices, n)
	} else {
		l.notices[l.next%celebrityLogSize] = n
	}
	l.next++
}

// pushQueue is the posts that have yet to reach all their rings. Readers merge
// these too, so a post is readable at once, however long the queue.
type pushQueue struct {
	jobs        []pushJob
	first, next uint64
}

type pushJob struct {
	notice
	nextSlot uint32
	queuedAt int64
}

func (q *pushQueue) at(i uint64) *pushJob { return &q.jobs[i%queueSize] }

// deliver sends a post to a feed's active followers.
func (m *memory) deliver(id uint32, f *feed, r *row, now int64) {
	way := m.delivery(f.followers.Len())
	if way == Queue && m.queue.next-m.queue.first == queueSize {
		way = Pull
	}
	m.delivered[way].Add(1)
	switch {
	case f.followers.Len() == 0:
	case way == Push:
		m.rings.Push(&f.followers, 0, math.MaxInt, r.Handle)
	case way == Queue:
		if m.queue.jobs == nil {
			m.queue.jobs = make([]pushJob, queueSize)
		}
		r.Flags |= isQueued
		*m.queue.at(m.queue.next) = pushJob{notice: notice{id, r.Handle}, queuedAt: now}
		m.queue.next++
		Signal(m.QueueWake)
	default:
		m.celebrities.add(notice{id, r.Handle})
	}
}

// PushQueued does one batch of the queue's work, and reports whether more is left.
func (c *Cache) PushQueued() (more bool) {
	m := c.memory.Load()
	m.exclusive(func() {
		q := &m.queue
		for left := pushesPerLock; q.first < q.next; q.first++ {
			job := q.at(q.first)
			f := m.feeds.Get(job.feed)
			if f == nil {
				continue
			}
			if job.nextSlot, left = m.rings.Push(&f.followers, job.nextSlot, left, job.post); left < 0 {
				more = true
				return
			}
		}
	})
	return more
}
