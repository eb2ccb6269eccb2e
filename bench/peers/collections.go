package peers

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

const (
	// bulkItems is how many jobs or members one command of a fill carries, and backlog how many jobs wait in a queue.
	bulkItems, backlog = 50, 1000
	// smallShare is the size of the collection that a large one is compared with.
	smallShare = 100
)

// CollectionsScenario holds the flags of `bench collections`.
type CollectionsScenario struct {
	Size        int      `default:"10000000" help:"Jobs that pass through a queue, and members of a set."`
	MaxmemoryMB int      `default:"256" help:"The server's --maxmemory."`
	Jobs        int      `default:"3000" help:"BullMQ's jobs in a turn."`
	Libraries   string   `default:"server/e2e/clients/testdata" help:"The folder where make test-clients has installed BullMQ."`
	Rows        []string `default:"${rows}" enum:"${rows}" set:"rows=queue,schedule,set,zset,bullmq" help:"Which rows to run."`
}

type collections struct {
	*CollectionsScenario
	*rig.Rig
}

// Validate is called by kong after parsing.
func (c *CollectionsScenario) Validate() error {
	if c.Size < bulkItems*smallShare || c.Size%(bulkItems*smallShare) != 0 || c.Jobs < 1 {
		return fmt.Errorf("--size must be a multiple of %d, and --jobs above 0", bulkItems*smallShare)
	}
	return nil
}

func (c *CollectionsScenario) Run(r *rig.Rig) error {
	b, body := collections{c, r}, strings.Repeat("x", 24)
	r.Note("--maxmemory %dmb", c.MaxmemoryMB)
	return rig.Steps(c.Rows,
		rig.Step{Name: "queue", Run: func() error {
			return b.aged("RPUSH", "LPOP", func(out *resp.Buffer, job int) { out.Name(body, job) })
		}},
		rig.Step{Name: "schedule", Run: func() error {
			return b.aged("ZADD", "ZPOPMIN", func(out *resp.Buffer, job int) { out.Int(job).Name("job:", job) })
		}},
		rig.Step{Name: "set", Run: func() error { return b.large("SADD", "SCARD", "SISMEMBER", false) }},
		rig.Step{Name: "zset", Run: func() error { return b.large("ZADD", "ZCARD", "ZRANK", true) }},
		rig.Step{Name: "bullmq", Run: b.bullMQ},
	)
}

func (b collections) start() (*rig.Server, error) {
	return b.StartFeedline(rig.Empty, probe.Maxmemory(b.MaxmemoryMB), "--cache-size=100gb", "--appendfsync=everysec")
}

// aged compares a queue that many jobs have passed through with a new one.
func (b collections) aged(push, pop string, job func(out *resp.Buffer, number int)) error {
	var entrants []rig.Entrant
	for _, passed := range []int{b.Size, 0} {
		s, err := b.start()
		if err != nil {
			return err
		}
		defer s.Kill()
		next := 0
		add := func(out *resp.Buffer, count int) {
			for out.Begin(push).Str("queue"); count > 0; count, next = count-1, next+1 {
				job(out, next)
			}
			out.End()
		}
		pass := func(out *resp.Buffer, count int) {
			add(out, count)
			out.Begin(pop).Str("queue").Int(count).End()
		}
		if err := b.Send(s,
			rig.Batch{Label: "a backlog", Count: 1, Item: func(out *resp.Buffer, _ int) { add(out, backlog) }},
			rig.Batch{Label: "jobs", Count: passed / bulkItems, Item: func(out *resp.Buffer, _ int) { pass(out, bulkItems) }},
		); err != nil {
			return err
		}
		entrants = append(entrants, b.Flat(fmt.Sprintf("after %d jobs", passed), s, func(out *resp.Buffer) load.Op {
			pass(out, 1)
			return load.Op{Write: true}
		}, 1))
	}
	return b.Compare(push+" and "+pop+" on an old queue", rig.Speed, report.AtLeast(0.9), entrants...)
}

// membersByHash numbers members in the order in which they are stored, since that is the quickest to fill a set in.
func membersByHash(count int) []uint32 {
	type hashed struct {
		hash   uint64
		number uint32
	}
	all, numbers := make([]hashed, count), make([]uint32, count)
	for i := range all {
		all[i] = hashed{xxhash.Sum64String("member:"+strconv.Itoa(i)) % (1 << 47), uint32(i)}
	}
	slices.SortFunc(all, func(a, b hashed) int { return cmp.Compare(a.hash, b.hash) })
	for i := range all {
		numbers[i] = all[i].number
	}
	return numbers
}

// large times random reads and additions in a set that is larger than memory, and in a small one.
func (b collections) large(add, count, read string, scored bool) error {
	s, err := b.start()
	if err != nil {
		return err
	}
	defer s.Kill()
	member := func(out *resp.Buffer, score, number int) *resp.Buffer {
		if scored {
			out.Int(score)
		}
		return out.Name("member:", number)
	}
	var reads, writes []rig.Entrant
	for _, size := range []int{b.Size, b.Size / smallShare} {
		key, numbers := strconv.Itoa(size)+" members", membersByHash(size)
		if err := b.Send(s, rig.Batch{Label: key, Count: size / bulkItems, Item: func(out *resp.Buffer, i int) {
			out.Begin(add).Str(key)
			for rank := i * bulkItems; rank < (i+1)*bulkItems; rank++ {
				member(out, rank, int(numbers[rank]))
			}
			out.End()
		}}); err != nil {
			return err
		}
		want := 1
		if scored {
			want = size / 2
		}
		length, lengthErr := s.Client.Do(b.Ctx, count, key).Result()
		found, err := s.Client.Do(b.Ctx, read, key, fmt.Sprint("member:", numbers[size/2])).Result()
		if err := errors.Join(probe.CheckReply(length, lengthErr, size), probe.CheckReply(found, err, want)); err != nil {
			return err
		}
		reads = append(reads, b.Flat(key, s, func(out *resp.Buffer) load.Op {
			out.Begin(read).Str(key).Name("member:", rand.IntN(size)).End()
			return load.Op{}
		}, 1))
		writes = append(writes, b.Flat(key, s, func(out *resp.Buffer) load.Op {
			member(out.Begin(add).Str(key), rand.IntN(size), rand.Int()).End()
			return load.Op{Write: true}
		}, 1))
	}
	if err := errors.Join(s.AwaitIdle(), b.Compare(read, rig.Cost, report.Target{}, reads...), b.Compare(add, rig.Cost, report.Target{}, writes...)); err != nil {
		return err
	}
	_, peak, err := s.Resident()
	b.Add(report.Row{Name: "peak resident memory with " + add, Unit: "MiB", Value: peak,
		Against: "--maxmemory", Base: float64(b.MaxmemoryMB), Target: report.AtMost(probe.MaxMemoryRatio)})
	return err
}

// bullMQ has one Node process add jobs and work them off.
func (b collections) bullMQ() error {
	feedline, err := b.start()
	if err != nil {
		return err
	}
	peers, err := b.StartPeers("--appendonly", "yes", "--appendfsync", "everysec")
	if err != nil {
		return err
	}
	var entrants []rig.Entrant
	for _, s := range append([]*rig.Server{feedline}, peers...) {
		entrants = append(entrants, rig.Entrant{Name: s.Name, Server: s, Work: func(time.Duration) (load.Result, error) {
			node := exec.CommandContext(b.Ctx, "node", filepath.Join(b.Libraries, "bullmq_rate.js"), s.Port, strconv.Itoa(b.Jobs))
			node.Stderr = os.Stderr
			took, err := node.Output()
			result := load.NewResult()
			if result.Ops = b.Jobs; err == nil {
				result.Elapsed, err = time.ParseDuration(strings.TrimSpace(string(took)))
			}
			return result, err
		}})
	}
	return b.Compare("BullMQ's jobs", rig.WallRate, report.AtLeast(0.8), entrants...)
}
