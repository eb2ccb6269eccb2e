package scale

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"feedline/bench/load"
	"feedline/bench/probe"
	"feedline/bench/report"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	soakSamples = 120
	// postOverheadBytes is less than a cached post takes beside its body. Caches get under half of --maxmemory.
	postOverheadBytes = 100
	// stalledPages asks for far more reply than the sockets' buffers hold.
	stalledPages = 500
	// stallGenerations is how many times the stalled clients are replaced. In a run of ten
	// minutes each outlives the server's write timeout.
	stallGenerations = 8
)

// SoakScenario holds the flags of `bench soak`.
type SoakScenario struct {
	workload.Spec `set:"users=10000" set:"follows=100"` //nolint:staticcheck // kong takes a repeated set tag
	Duration      time.Duration                         `default:"10m" help:"Length of the soak."`
	MaxmemoryMB   int                                   `default:"256" help:"The server's --maxmemory."`
	Rate          float64                               `default:"10000" help:"Steady clients' operations a second."`
	Churn         uint16                                `default:"200" help:"Short-lived connections a second."`
	Stalled       uint16                                `default:"64" help:"Clients that never read: half subscribe, and half ask for large pages."`
}

// Validate is called by kong after parsing.
func (c *SoakScenario) Validate() error {
	if c.Duration < time.Second || c.Churn == 0 || c.Stalled == 0 {
		return errors.New("a soak needs a --duration of 1s or more, and --churn and --stalled above 0")
	}
	return c.Spec.Validate()
}

func (c *SoakScenario) Run(r *rig.Rig) error {
	w := c.Generate()
	r.Note("%v; --maxmemory %dmb; %v at %.0f operations and %d connections a second, with %d stalled clients",
		w, c.MaxmemoryMB, c.Duration, c.Rate, c.Churn, c.Stalled)
	s, err := r.StartActive(rig.Loaded(w), w.Users, probe.Maxmemory(c.MaxmemoryMB))
	if err != nil {
		return err
	}
	// Posts fill the caches first, so that growth afterwards is a leak and not the posts that keep arriving.
	fill := rig.Repeat("posts to fill memory", c.MaxmemoryMB*rig.MiB/(w.BodyBytes+postOverheadBytes)/2, w.Publishes(workload.Feedline{}))
	if err := errors.Join(r.Send(s, fill, rig.Activate(w.Users)), s.AwaitIdle()); err != nil {
		return err
	}
	memory, goroutines := report.Line{Name: "resident MiB"}, report.Line{Name: "goroutines"}
	bar, start := r.Bar("soak", soakSamples), time.Now()
	sample := func() error {
		resident, _, residentErr := s.Resident()
		count, err := s.Metric("go_goroutines")
		memory.Add(time.Since(start).Seconds(), resident)
		goroutines.Add(time.Since(start).Seconds(), count)
		return errors.Join(residentErr, err, bar.Set(min(len(memory.Points), soakSamples)))
	}
	group, failed := errgroup.WithContext(r.Ctx)
	ctx, finish := context.WithCancel(failed)
	group.Go(func() error { return every(ctx, c.Duration/soakSamples, sample) })
	group.Go(func() error {
		return every(ctx, time.Second/time.Duration(c.Churn), func() error { return visit(s.Addr, w) })
	})
	group.Go(func() error { return c.stall(ctx, s.Addr, w) })
	steady, err := load.Run(failed, c.Duration, nil, r.Paced(s, w.Traffic(workload.Feedline{}, w.Users), c.Rate))
	finish()
	if err := errors.Join(group.Wait(), err, bar.Finish()); err != nil {
		return err
	}
	r.Report.Curves = []report.Curves{{Name: "usage", X: "seconds", Lines: []report.Line{memory, goroutines}}}
	r.Add(rig.ReadP99.Row("steady clients", report.Target{}, rig.Summarize("Feedline", steady[0])))
	r.Add(drift("resident memory", "MiB", memory))
	r.Add(drift("goroutines", "goroutines", goroutines))
	return nil
}

// drift sets the last quarter's median against the second's. The first quarter is left for the clients to warm up.
func drift(name, unit string, line report.Line) report.Row {
	quarter := func(n int) float64 {
		var values []float64
		for _, point := range line.Points[len(line.Points)*(n-1)/4 : (len(line.Points)*n+3)/4] {
			values = append(values, point.Y)
		}
		return probe.Median(values)
	}
	return report.Row{Name: name + " in the last quarter", Unit: unit, Value: quarter(4),
		Against: "the second quarter", Base: quarter(2), Target: report.AtMost(1.1)}
}

// every calls step now and then at intervals, until it fails or ctx ends.
func every(ctx context.Context, interval time.Duration, step func() error) error {
	for ticks := time.Tick(interval); ; {
		if err := step(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// visit is a short-lived client. It reads a page, and may then leave in the middle of something.
func visit(addr string, w *workload.Workload) error {
	var b resp.Buffer
	user := rand.IntN(w.Users)
	workload.Feedline{}.Page(&b, user)
	switch rand.IntN(4) {
	case 0:
		b.Begin("SUBSCRIBE").Name("timeline:", user).End()
	case 1:
		b.Begin("MULTI").End()
	case 2:
		workload.Feedline{}.Publish(&b, user, w.Body(user))
		b.Data = b.Data[:len(b.Data)-w.BodyBytes/2]
	}
	socket, err := dialAndSend(addr, b.Data)
	if err != nil {
		return err
	}
	return errors.Join(load.NewDrain(socket, 8<<10).Skip(1), socket.Close())
}

// stall keeps clients that never read, and replaces the oldest at intervals.
func (c *SoakScenario) stall(ctx context.Context, addr string, w *workload.Workload) error {
	var sockets []net.Conn
	defer func() {
		for _, socket := range sockets {
			socket.Close()
		}
	}()
	opened := 0
	return every(ctx, c.Duration/stallGenerations/time.Duration(c.Stalled), func() error {
		for ; len(sockets) <= int(c.Stalled); opened++ {
			var b resp.Buffer
			if opened%2 == 0 {
				b.Begin("SUBSCRIBE").Name("timeline:", opened%w.Users).End()
			}
			for range stalledPages * (opened % 2) {
				workload.Feedline{PageOptions: []string{"COUNT", "200"}}.Page(&b, opened%w.Users)
			}
			socket, err := dialAndSend(addr, b.Data)
			if err != nil {
				return err
			}
			sockets = append(sockets, socket)
		}
		oldest := sockets[0]
		sockets = sockets[1:]
		return oldest.Close()
	})
}

// clientPatience fails the soak if a reply never comes.
const clientPatience = 2 * time.Minute

func dialAndSend(addr string, data []byte) (net.Conn, error) {
	socket, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	deadlineErr := socket.SetDeadline(time.Now().Add(clientPatience))
	if _, err := socket.Write(data); err != nil || deadlineErr != nil {
		return nil, errors.Join(deadlineErr, err, socket.Close())
	}
	return socket, nil
}
