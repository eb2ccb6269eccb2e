package peers

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

// Untimed runs size a server's first turn. The first has trialWaves on each connection, and is too short to be trusted alone.
const sizingTrials, trialWaves = 2, 3

// CacheScenario holds the flags of `bench cache`.
type CacheScenario struct {
	Keys        int      `default:"100000" help:"Keys in the cache, and the most members of a set, hash or sorted set."`
	ValueBytes  int      `default:"100" help:"Size of a value."`
	Appendfsync []string `default:"always,everysec" enum:"always,everysec" help:"The settings to compare at."`
	Pipelines   []int    `default:"1,16" help:"The pipeline depths to compare at."`
	Kvrocks     string   `placeholder:"PROGRAM" help:"Also compare pipelined rates with this Kvrocks."`
	Rows        []string `default:"${rows}" enum:"${rows}" set:"rows=inline,ping,get,mget,lrange100,lrange300,lrange500,lrange600,set,incr,lpush,rpush,lpop,rpop,sadd,hset,spop,zadd,zpopmin,mset,xadd,script" help:"Which rows to run."`
}

// Validate is called by kong after parsing.
func (c *CacheScenario) Validate() error {
	if c.Keys < 1 || c.ValueBytes < 1 || len(c.Pipelines) == 0 || slices.Min(c.Pipelines) < 1 {
		return errors.New("--keys, --value-bytes and --pipelines must be above 0")
	}
	return nil
}

func (c *CacheScenario) Run(r *rig.Rig) error {
	r.Note("redis-benchmark on %d keys of %d bytes; %d connections", c.Keys, c.ValueBytes, r.Connections)
	for _, policy := range c.Appendfsync {
		if err := c.compareAt(r, policy); err != nil {
			return err
		}
	}
	return nil
}

// cacheField is the servers of one comparison.
type cacheField struct {
	*CacheScenario
	*rig.Rig
	policy string
	// servers holds Feedline and then --peers. kvrocks may be nil.
	servers []*rig.Server
	kvrocks *rig.Server
}

func (c *CacheScenario) compareAt(r *rig.Rig, policy string) error {
	feedline, err := r.StartFeedline(rig.Empty, "--appendfsync", policy)
	if err != nil {
		return err
	}
	peers, err := r.StartPeers("--appendonly", "yes", "--appendfsync", policy)
	if err != nil {
		return err
	}
	f := cacheField{CacheScenario: c, Rig: r, policy: policy, servers: append([]*rig.Server{feedline}, peers...)}
	all := slices.Clone(f.servers)
	if c.Kvrocks != "" {
		if f.kvrocks, err = r.StartKvrocks(c.Kvrocks, policy == "always"); err != nil {
			return err
		}
		all = append(all, f.kvrocks)
	}
	value, script := strings.Repeat("x", c.ValueBytes), redis.NewScript(rateLimit)
	keys := rig.Batch{Label: "keys", Count: c.Keys, Item: func(b *resp.Buffer, i int) {
		b.Begin("SET").Str(fmt.Sprintf("key:%012d", i), value).End()
	}}
	list := rig.Batch{Label: "a list", Count: longestRange, Item: func(b *resp.Buffer, _ int) { b.Begin("RPUSH").Str("range", value).End() }}
	for _, s := range all {
		defer s.Kill()
		if err := errors.Join(r.Send(s, keys, list), script.Load(r.Ctx, s.Client).Err(), s.AwaitIdle()); err != nil {
			return err
		}
	}
	var steps []rig.Step
	for _, test := range cacheTests(value, script.Hash()) {
		for _, pipeline := range c.Pipelines {
			steps = append(steps, rig.Step{Name: test.row, Run: func() error { return f.race(test, pipeline) }})
		}
	}
	return rig.Steps(c.Rows, steps...)
}

func (f cacheField) race(test cacheTest, pipeline int) error {
	servers, target := f.servers, test.target
	if pipeline > 1 {
		target = test.pipedTarget
		if f.kvrocks != nil && !test.keyless {
			servers = append(slices.Clone(servers), f.kvrocks)
		}
	}
	var entrants []rig.Entrant
	for _, s := range servers {
		entrants = append(entrants, f.enter(s, test, pipeline))
	}
	row := probe.Piped(test.title, pipeline) + ", appendfsync " + f.policy
	timings, err := f.Race(row, entrants...)
	if err != nil {
		return err
	}
	f.Add(rig.WallRate.Row(row, report.AtLeast(target), timings[:len(f.servers)]...))
	for _, kvrocks := range timings[len(f.servers):] {
		f.Add(rig.WallRate.Row(row+", against Kvrocks", report.AtLeast(2), timings[0], kvrocks))
	}
	return nil
}

// enter runs redis-benchmark, which takes a count and not a time: each turn is sized by the rate of the last.
func (f cacheField) enter(s *rig.Server, test cacheTest, pipeline int) rig.Entrant {
	var rate float64
	requests, trials, wave := 0, 0, pipeline*f.Connections
	plan := func(atLeast int) error {
		if requests = (atLeast/wave + 1) * wave; test.stock == nil {
			return nil
		}
		return errors.Join(f.Send(s, rig.Batch{Label: "elements to pop", Count: requests, Item: test.stock}), s.AwaitIdle())
	}
	work := func(time.Duration) (result load.Result, err error) {
		if rate, err = f.benchmark(s, test, pipeline, requests); err != nil {
			return result, err
		}
		result = load.NewResult()
		result.Ops, result.Elapsed = requests, time.Duration(float64(requests)/rate*float64(time.Second))
		return result, nil
	}
	return rig.Entrant{Name: s.Name, Server: s, Work: work, Prepare: func(limit time.Duration) error {
		for ; trials < sizingTrials; trials++ {
			if err := plan(max(trialWaves*wave, int(rate*limit.Seconds()/8))); err != nil {
				return err
			}
			if _, err := work(limit); err != nil {
				return err
			}
		}
		return plan(int(rate * limit.Seconds()))
	}}
}

// benchmark gives redis-benchmark's rate. That program fails on an error reply.
func (f cacheField) benchmark(s *rig.Server, test cacheTest, pipeline, requests int) (float64, error) {
	flags := []string{"--csv", "-h", "127.0.0.1", "-p", s.Port, "-c", strconv.Itoa(f.Connections),
		"-P", strconv.Itoa(pipeline), "-r", strconv.Itoa(f.Keys), "-n", strconv.Itoa(requests)}
	var complaint bytes.Buffer
	command := exec.CommandContext(f.Ctx, f.RedisBenchmark, append(flags, test.args...)...)
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%s: %w: %s", f.RedisBenchmark, err, &complaint)
	}
	table, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
	if err != nil || len(table) != 2 || len(table[1]) < 2 {
		return 0, fmt.Errorf("%s printed %q", f.RedisBenchmark, output)
	}
	if test.stock != nil {
		if err := checkLeft(s.Client.Exists(f.Ctx, test.args[1])); err != nil {
			return 0, err
		}
	}
	rate, err := strconv.ParseFloat(table[1][1], 64)
	return min(rate, float64(requests)*1000), err // it counts in milliseconds, and gives "inf" for none
}

func checkLeft(exists *redis.IntCmd) error {
	if exists.Val() > 0 {
		return errors.New("as many pops as elements left some behind")
	}
	return exists.Err()
}
