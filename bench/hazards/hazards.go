// Package hazards times what one client's heaviest work costs the others, and checks the memory bound.
package hazards

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
)

// What a hazard may cost.
const (
	maxWriteWaitMs  = 100
	maxUpdateWaitMs = 250
	maxRefusalMs    = 250
	maxGrowth       = 15 // for ten times the work
)

// Scenario holds the flags of `bench hazards`.
type Scenario struct {
	Shrink int      `default:"1" help:"Divide every size by this."`
	Rows   []string `default:"${rows}" enum:"${rows}" set:"rows=viral,multi,keys,union,fdel,del,ffollow,cluster-fdel,cluster-del,cluster-ffollow,notify,repost,react,reply,pages,connections,blocks,list,bodies,muted" help:"Which rows to run."`
}

func (c *Scenario) Validate() error {
	if c.Shrink < 1 {
		return errors.New("--shrink must be above 0")
	}
	return nil
}

// hazard is one client's work that could stall the others or break the memory bound.
type hazard struct {
	row  string
	size int
	unit string // what the size counts
	// accepted is the largest size that the server takes, or 0 if it states no limit.
	accepted  int
	clustered bool
	memoryMiB int // 0 is roomyMiB
	// prepare fills a fresh server, and returns the work to time.
	prepare func(t *Trial) ([]Action, error)
}

func hazards() []hazard {
	fdel := hazard{row: "fdel", size: 250_000, unit: "ids", accepted: workLimit / 10, prepare: deletePosts}
	del := hazard{row: "del", size: 500_000, unit: "keys", accepted: workLimit, prepare: deleteKeys}
	ffollow := hazard{row: "ffollow", size: 100_000, unit: "feeds", accepted: workLimit / 2, prepare: followFeeds}
	return []hazard{
		{row: "viral", size: 20_000, unit: "reposts", prepare: viralPost},
		{row: "multi", size: 5000, unit: "feeds", prepare: pageInTransaction},
		{row: "keys", size: 200_000, unit: "keys", clustered: true, prepare: keysInTransaction},
		{row: "union", size: 220_000, unit: "members", prepare: storeUnions},
		fdel, del, ffollow, fdel.inCluster(), del.inCluster(), ffollow.inCluster(),
		{row: "notify", size: 20_000, unit: "pairs", prepare: notifyAndRetract},
		{row: "repost", size: 20_000, unit: "pairs", prepare: repostAndUndo},
		{row: "react", size: 20_000, unit: "pairs", prepare: reactAndUndo},
		{row: "reply", size: 20_000, unit: "pairs", prepare: replyAndDelete},
		{row: "pages", size: 500, unit: "clients", memoryMiB: tightMiB, prepare: largePages},
		{row: "connections", size: 10_000, unit: "clients", memoryMiB: tightMiB, prepare: manyConnections},
		{row: "blocks", size: 100_000, unit: "blocks", prepare: manyBlocks},
		{row: "list", size: 20_000, unit: "reposts each", prepare: listOfReposts},
		{row: "bodies", size: 1000, unit: "posts", memoryMiB: tightMiB, prepare: idsOfLargePosts},
		{row: "muted", size: 110_000, unit: "muted posts", prepare: mutedFlood},
	}
}

// inCluster is the largest accepted write on three nodes. A refused one never reaches their log.
func (h hazard) inCluster() hazard {
	h.row, h.size, h.clustered = "cluster-"+h.row, h.accepted, true
	return h
}

// Run goes on after a row that fails, so that one wrong reply does not hide the other figures.
func (c *Scenario) Run(r *rig.Rig) (err error) {
	for _, h := range hazards() {
		if !slices.Contains(c.Rows, h.row) || r.Ctx.Err() != nil {
			continue
		}
		if failure := h.measure(r, max(h.size/c.Shrink, 10)); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", h.row, failure))
		}
	}
	return errors.Join(err, r.Ctx.Err())
}

// measure reports a hazard at a size and a tenth of it, and after a refusal at the largest accepted size too.
func (h hazard) measure(r *rig.Rig, size int) error {
	tenth, err := runTrial(r, h, size/10)
	if err != nil {
		return err
	}
	full, err := runTrial(r, h, size)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s, %d %s: ", h.row, size, h.unit)
	if full.refusal != "" {
		r.Note("%s%s", name, full.refusal)
		r.Add(report.Row{Name: name + "refused by a stated limit", Unit: "ms", Value: full.Timings[0].Ms, Target: report.AtMost(maxRefusalMs)})
	} else {
		for i, timing := range full.Timings {
			r.Add(report.Row{
				Name: name + timing.Name, Unit: "ms", Value: timing.Ms,
				Against: "a tenth of the size", Base: tenth.Timings[i].Ms, Target: report.AtMost(maxGrowth),
			})
		}
	}
	r.Add(report.Row{Name: name + "longest wait of another's write", Unit: "ms",
		Value: max(full.WriteWaitMs, tenth.WriteWaitMs), Target: report.AtMost(maxWriteWaitMs)})
	r.Add(report.Row{Name: name + "longest wait of a live update", Unit: "ms",
		Value: max(full.UpdateWaitMs, tenth.UpdateWaitMs), Target: report.AtMost(maxUpdateWaitMs)})
	r.Add(report.Row{Name: name + "peak resident memory", Unit: "MiB", Value: max(full.peakMiB, tenth.peakMiB),
		Against: "--maxmemory", Base: float64(full.memoryMiB), Target: report.AtMost(probe.MaxMemoryRatio)})
	if full.refusal != "" {
		return h.measure(r, h.accepted)
	}
	return nil
}

// workLimit is the units of work that docs/limits.md allows one write.
const workLimit = 20_000

// isStatedRefusal reports whether err is an error reply that names the limit, to a request that is past it.
func (h hazard) isStatedRefusal(err error, size int) bool {
	var reply redis.Error
	return 0 < h.accepted && h.accepted < size && errors.As(err, &reply) && strings.Contains(reply.Error(), strconv.Itoa(workLimit))
}
