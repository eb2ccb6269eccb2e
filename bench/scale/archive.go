package scale

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	archiveAge = time.Second
	// compactionPatience is how long the server waits for a pause before it compacts what has moved, and a little more.
	compactionPatience = 5 * time.Second
)

// ArchiveScenario holds the flags of `bench archive`.
type ArchiveScenario struct {
	workload.Spec `set:"users=50000" set:"follows=100" set:"posts=100" set:"body=1000"` //nolint:staticcheck // kong takes a repeated set tag
	MaxmemoryMB   int                                                                   `default:"256" help:"The server's --maxmemory."`
	PostRate      float64                                                               `default:"12000" help:"Posts a second that archiving must keep up with."`
	Rate          float64                                                               `default:"2000" help:"Warm readers' pages a second meanwhile."`
	Sustain       time.Duration                                                         `default:"30s" help:"How long to publish, with archiving and without."`
	Delay         time.Duration                                                         `default:"30ms" help:"Added to each fetch."`
	Pages         int                                                                   `default:"1000" help:"Archived pages of each kind to read."`
	Bucket        string                                                                `placeholder:"DIR" help:"Make the archive's folder here, off the data's disk as a real one is. By default it is beside the data."`
	Rows          []string                                                              `default:"${rows}" enum:"${rows}" set:"rows=pages,sustain,join" help:"Which rows to run after the load."`
}

type archiveRun struct {
	*ArchiveScenario
	*rig.Rig
	w      *workload.Workload
	s      *rig.Server
	bucket string // a folder
}

func (c *ArchiveScenario) Run(r *rig.Rig) (err error) {
	a := archiveRun{ArchiveScenario: c, Rig: r, w: c.Generate()}
	r.Note("%v; --maxmemory %dmb; the archive is a folder in %s", a.w, c.MaxmemoryMB, cmp.Or(c.Bucket, r.Out))
	if a.bucket, err = os.MkdirTemp(cmp.Or(c.Bucket, r.Out), "archive-"); err != nil {
		return err
	} else if a.bucket, err = filepath.Abs(a.bucket); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(a.bucket)) }()
	if a.s, err = r.StartFeedline(rig.Empty, a.flags()...); err != nil {
		return err
	}
	defer a.s.Kill()
	if err := a.load(); err != nil {
		return err
	}
	return rig.Steps(c.Rows, rig.Step{Name: "pages", Run: a.pages}, rig.Step{Name: "sustain", Run: a.sustain}, rig.Step{Name: "join", Run: a.join})
}

func (a archiveRun) flags() []string {
	return []string{probe.Maxmemory(a.MaxmemoryMB), "--archive=file://" + a.bucket, "--archive-after=" + archiveAge.String()}
}

// awaitArchived returns once the archive holds this many posts, and compactions have ended.
func (a archiveRun) awaitArchived(posts int) error {
	err := a.s.Await("the archiver", 50*time.Millisecond, func() (bool, error) {
		archived, err := a.s.Info("archive_posts")
		return int(archived) >= posts, err
	})
	time.Sleep(compactionPatience)
	return errors.Join(err, a.s.AwaitIdle())
}

// restingBytes is the size of the data folder after a restart, which drops the logs that the store keeps for reuse.
func (a archiveRun) restingBytes() (float64, error) {
	if err := errors.Join(a.s.Restart(), a.s.AwaitIdle()); err != nil {
		return 0, err
	}
	return a.s.DiskBytes()
}

func (a archiveRun) load() error {
	if err := a.Send(a.s, rig.Follows(a.w)); err != nil {
		return err
	}
	before, err := a.restingBytes()
	if err != nil {
		return err
	}
	start := time.Now()
	if err := errors.Join(a.Send(a.s, rig.Posts(a.w)), a.awaitArchived(a.w.History())); err != nil {
		return err
	}
	a.Add(report.Row{Name: "time to load and archive", Unit: "s", Value: (time.Since(start) - compactionPatience).Seconds()})
	_, peak, peakErr := a.s.Resident()
	after, err := a.restingBytes()
	if err := errors.Join(peakErr, err); err != nil {
		return err
	}
	a.Add(report.Row{Name: "peak resident memory", Unit: "MiB", Value: peak, Against: "--maxmemory", Base: float64(a.MaxmemoryMB), Target: report.AtMost(1.25)})
	a.Add(report.Row{Name: "local disk for an archived post", Unit: "bytes", Value: (after - before) / float64(a.w.History()), Target: report.AtMost(100)})
	return nil
}

// traffic publishes at the fixed rate beside warm readers.
func (a archiveRun) traffic() (posts, pages load.Result, _ error) {
	readers := min(a.w.Users, 1000)
	if err := a.Send(a.s, rig.Activate(readers)); err != nil {
		return posts, pages, err
	}
	results, err := load.Run(a.Ctx, a.Sustain, nil,
		a.Paced(a.s, a.w.Publishes(workload.Feedline{}), a.PostRate), a.Paced(a.s, workload.Pages(workload.Feedline{}, readers), a.Rate))
	if err != nil {
		return posts, pages, err
	}
	return results[0], results[1], nil
}

// sustain sets the same traffic with archiving against that with an age that no post reaches.
func (a archiveRun) sustain() error {
	var posts, pages load.Result
	err := a.Profiled("archiving", a.s, func() (err error) {
		posts, pages, err = a.traffic()
		return err
	})
	archived, infoErr := a.s.Info("archive_posts")
	if err := errors.Join(err, infoErr, a.awaitArchived(a.w.History()+posts.Ops), a.s.Restart("--archive-after=1000d")); err != nil {
		return err
	}
	a.Add(report.Row{Name: "posts while archiving", Unit: "posts/s", Value: posts.Rate(), Target: report.AtLeast(0.99 * a.PostRate)})
	behind := float64(a.w.History()+posts.Ops) - archived
	a.Add(report.Row{Name: "the archiver's lag at the end", Unit: "s", Value: max(0, behind/posts.Rate()-archiveAge.Seconds()), Target: report.AtMost(3)})
	calmPosts, calmPages, err := a.traffic()
	if err != nil {
		return err
	}
	a.Add(rig.P99.Row("pages while archiving", report.AtMost(2), rig.Summarize("archiving", pages), rig.Summarize("not archiving", calmPages)))
	a.Add(rig.P99.Row("publishes while archiving", report.AtMost(2), rig.Summarize("archiving", posts), rig.Summarize("not archiving", calmPosts)))
	return errors.Join(a.s.Restart(a.flags()...), a.awaitArchived(a.w.History()+posts.Ops+calmPosts.Ops))
}

// join makes the server a cluster of one, and adds a node.
func (a archiveRun) join() error {
	firstPort, firstErr := rig.FreePort()
	secondPort, secondErr := rig.FreePort()
	if err := errors.Join(firstErr, secondErr); err != nil {
		return err
	}
	if err := a.s.Restart("--node=0", "--cluster=0=127.0.0.1:"+firstPort); err != nil {
		return err
	}
	address := "127.0.0.1:" + secondPort
	added, err := a.StartFeedline(rig.Empty, append(a.flags(), "--node=1", "--cluster=1="+address, "--join")...)
	if err == nil {
		err = a.s.Await("a leader", clusterPoll, func() (bool, error) { return a.s.Do("DEL", "nothing") == nil, nil })
	}
	if err != nil {
		return err
	}
	start := time.Now()
	if err := a.s.Do("CLUSTER", "ADD", "1", address); err != nil {
		return err
	}
	if err := added.Await("the new node", clusterPoll, func() (bool, error) { return added.Do("FPOSTS", "0", "IDS") == nil, nil }); err != nil {
		return err
	}
	a.Add(report.Row{Name: "time for a new node to join", Unit: "s", Value: time.Since(start).Seconds()})
	disk, diskErr := added.DiskBytes()
	posts, postsErr := added.Info("archive_posts")
	if fetches, err := added.Info("archive_fetches"); errors.Join(diskErr, postsErr, err) != nil || fetches > 0 {
		return errors.Join(fmt.Errorf("the new node has made %v fetches", fetches), diskErr, postsErr, err)
	}
	a.Add(report.Row{Name: "the new node's folder, follows included", Unit: "bytes a post", Value: disk / posts})
	first, err := added.Client.Do(a.Ctx, "FGET", 1).Slice()
	return errors.Join(err, a.checkEntries(first, []int32{1}))
}
