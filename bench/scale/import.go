package scale

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"feedline/bench/report"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

// ImportScenario holds the flags of `bench import`.
type ImportScenario struct {
	workload.Spec
	Rows []string `default:"${rows}" enum:"${rows}" set:"rows=follows,posts" help:"Which rows to run."`
}

func (c *ImportScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v", w)
	s, err := r.StartFeedline(rig.Empty)
	if err != nil {
		return err
	}
	return rig.Steps(c.Rows,
		rig.Step{Name: "follows", Run: func() error {
			return timeImport(r, s, importJob{"follows", "follows.csv", w.Following.Edges(), 1_000_000, "following", len(w.Following.Of(0))},
				func(to io.Writer) error { return writeFollows(to, w) })
		}},
		rig.Step{Name: "posts", Run: func() error {
			return timeImport(r, s, importJob{"posts", "posts.jsonl", w.History(), 100_000, "posts", w.Posts},
				func(to io.Writer) error { return writePosts(to, w) })
		}},
	)
}

type importJob struct {
	kind, file string
	rows       int
	target     float64
	// Afterwards this field of user 0's FSTATS must have this value.
	field string
	want  int
}

func timeImport(r *rig.Rig, s *rig.Server, job importJob, write func(io.Writer) error) error {
	dir, err := r.TempDir()
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, job.file))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	if err := errors.Join(write(buffered), buffered.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	var rate float64
	err = r.Profiled(job.kind, s, func() error {
		start := time.Now()
		if output, err := exec.CommandContext(r.Ctx, r.Feedline, "import", job.kind, file.Name(), "--port", s.Port).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		rate = float64(job.rows) / time.Since(start).Seconds()
		return nil
	})
	if err != nil {
		return err
	}
	stats, err := s.Client.Do(r.Ctx, "FSTATS", "0").Slice()
	if err != nil {
		return err
	}
	if at := slices.Index(stats, any(job.field)); at < 0 || stats[at+1] != int64(job.want) {
		return fmt.Errorf("after the import user 0 should have %s %d, but FSTATS gives %v", job.field, job.want, stats)
	}
	r.Add(report.Row{Name: "feedline import " + job.kind, Unit: "rows/s", Value: rate, Target: report.AtLeast(job.target)})
	return s.AwaitIdle()
}

func writeFollows(to io.Writer, w *workload.Workload) error {
	_, err := fmt.Fprintln(to, "follower,followee")
	for user := 0; user < w.Users && err == nil; user++ {
		for _, feed := range w.Following.Of(user) {
			_, err = fmt.Fprintf(to, "%d,%d\n", user, feed)
		}
	}
	return err
}

func writePosts(to io.Writer, w *workload.Workload) (err error) {
	type post struct {
		ID     int    `json:"id,string"`
		Author int    `json:"author,string"`
		Time   int64  `json:"time"`
		Body   string `json:"body"`
	}
	encoder, first := json.NewEncoder(to), time.Now().UnixMilli()-int64(w.History())
	encoder.SetEscapeHTML(false)
	for id := 1; id <= w.History() && err == nil; id++ {
		err = encoder.Encode(post{id, w.Author(id), first + int64(id), string(w.Body(id))})
	}
	return err
}
