package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"feedline/bench/load"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
)

// randomKey is what redis-benchmark turns into key:000000000123.
const randomKey = "key:__rand_int__"

type cacheScenario struct {
	Keys        int      `default:"100000" help:"Keys in the cache."`
	ValueBytes  int      `default:"100" help:"Size of a value."`
	Appendfsync []string `default:"always,everysec" enum:"always,everysec" help:"The settings to compare at."`
	Rows        []string `default:"${rows}" enum:"${rows}" set:"rows=get,mget,set,get16,set16" help:"Which rows to run."`
}

func (c *cacheScenario) Run(r *rig.Rig) error {
	r.Note("redis-benchmark on %d keys of %d bytes; %d connections", c.Keys, c.ValueBytes, r.Connections)
	for _, policy := range c.Appendfsync {
		if err := c.compareAt(r, policy); err != nil {
			return err
		}
	}
	return nil
}

func (c *cacheScenario) compareAt(r *rig.Rig, policy string) error {
	feedline, err := r.StartFeedline(rig.Empty, "--appendfsync", policy)
	if err != nil {
		return err
	}
	peers, err := r.StartPeers("--appendonly", "yes", "--appendfsync", policy)
	if err != nil {
		return err
	}
	servers, value := append([]*rig.Server{feedline}, peers...), bytes.Repeat([]byte("x"), c.ValueBytes)
	keys := rig.Batch{Label: "keys", Count: c.Keys, Item: func(b *resp.Buffer, i int) {
		b.Begin("SET").Str(fmt.Sprintf("key:%012d", i)).Bytes(value).End()
	}}
	for _, s := range servers {
		defer s.Kill()
		if err := r.Send(s, keys); err != nil {
			return err
		}
	}
	step := func(step, row string, pipeline int, target float64, command ...string) rig.Step {
		return rig.Step{Name: step, Run: func() error {
			var entrants []rig.Entrant
			for _, s := range servers {
				entrants = append(entrants, c.enter(r, s, pipeline, command))
			}
			return r.Compare(piped(row, pipeline)+", appendfsync "+policy, rig.WallRate, report.AtLeast(target), entrants...)
		}}
	}
	return rig.Steps(c.Rows,
		step("get", "GET", 1, 0.9, "GET", randomKey),
		step("mget", "MGET of 10", 1, 0.9, append([]string{"MGET"}, slices.Repeat([]string{randomKey}, 10)...)...),
		step("get16", "GET", 16, 1, "GET", randomKey),
		step("set", "SET", 1, 0.9, "SET", randomKey, string(value)),
		step("set16", "SET", 16, 0, "SET", randomKey, string(value)),
	)
}

// enter runs redis-benchmark, which takes a count and not a time: each turn is sized by the rate of the last.
func (c *cacheScenario) enter(r *rig.Rig, s *rig.Server, pipeline int, command []string) rig.Entrant {
	rate := 20_000.0 * float64(pipeline)
	return rig.Entrant{Name: s.Name, Server: s, Work: func(limit time.Duration) (load.Result, error) {
		result, wave := load.NewResult(), pipeline*r.Connections
		result.Ops = (int(rate*limit.Seconds())/wave + 1) * wave
		flags := []string{"--csv", "-h", "127.0.0.1", "-p", s.Port, "-c", strconv.Itoa(r.Connections),
			"-P", strconv.Itoa(pipeline), "-r", strconv.Itoa(c.Keys), "-n", strconv.Itoa(result.Ops)}
		output, err := exec.CommandContext(r.Ctx, r.RedisBenchmark, append(flags, command...)...).Output()
		if err != nil {
			return result, fmt.Errorf("%s: %w", r.RedisBenchmark, err)
		}
		table, err := csv.NewReader(bytes.NewReader(output)).ReadAll()
		if err != nil || len(table) != 2 || len(table[1]) < 2 {
			return result, fmt.Errorf("%s printed %q", r.RedisBenchmark, output)
		}
		rate, err = strconv.ParseFloat(table[1][1], 64)
		rate = min(rate, float64(result.Ops)*1000) // it counts in milliseconds, and gives "inf" for none
		result.Elapsed = time.Duration(float64(result.Ops) / rate * float64(time.Second))
		return result, err
	}}
}
