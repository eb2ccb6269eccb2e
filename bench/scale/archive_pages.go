package scale

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"feedline/bench/report"
	"feedline/bench/workload"
)

// archivedReaders is how many clients read archived pages at once.
const archivedReaders = 4

// slowBucket serves a folder as the S3 bucket "b", for reads, and delays each.
// It takes the server's small writes and drops them, and lists nothing.
func slowBucket(folder string, delay time.Duration) http.Handler {
	return http.StripPrefix("/b", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		switch {
		case r.Method != http.MethodGet:
			_, _ = io.Copy(io.Discard, r.Body)
		case r.URL.Query().Has("list-type"):
			_, _ = io.WriteString(w, "<ListBucketResult></ListBucketResult>")
		default:
			http.ServeFile(w, r, filepath.Join(folder, filepath.FromSlash(r.URL.Path)))
		}
	}))
}

// pages reads through the S3 client, from a server with nothing in memory.
func (a archiveRun) pages() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	service := &http.Server{Handler: slowBucket(a.bucket, a.Delay)}
	go func() { _ = service.Serve(listener) }() // it ends with Close
	defer service.Close()
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": "bench", "AWS_SECRET_ACCESS_KEY": "bench", "AWS_EC2_METADATA_DISABLED": "true"} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		return err
	}
	slow := fmt.Sprintf("--archive=s3://b?region=none&endpoint=http://%s", listener.Addr())
	for _, kind := range []struct {
		name   string
		target float64
		read   func(user int) error
	}{
		{"profile", 100, a.checkProfile},
		{"home", 200, a.checkHome},
	} {
		if err := a.s.Restart(slow); err != nil {
			return err
		}
		p99, err := a.timePages(kind.read)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("an archived %s page, with %v added to each fetch", kind.name, a.Delay)
		a.Add(report.Row{Name: name, Unit: "p99 ms", Value: p99.Seconds() * 1000, Target: report.AtMost(kind.target)})
	}
	return a.s.Restart(a.flags()...)
}

// timePages reads for users who have not been read before.
func (a archiveRun) timePages(read func(user int) error) (p99 time.Duration, _ error) {
	users := rand.Perm(a.w.Users)[:min(a.Pages, a.w.Users)]
	times := make([]time.Duration, len(users))
	var readers errgroup.Group
	readers.SetLimit(archivedReaders)
	for i, user := range users {
		readers.Go(func() error {
			defer func(start time.Time) { times[i] = time.Since(start) }(time.Now())
			return read(user)
		})
	}
	err := readers.Wait()
	slices.Sort(times)
	return times[len(times)*99/100], err
}

func (a archiveRun) checkProfile(user int) error {
	return a.checkPage("FPOSTS", user, []int32{int32(user)})
}

func (a archiveRun) checkHome(user int) error {
	return a.checkPage("FTIMELINE", user, a.w.Following.Of(user))
}

func (a archiveRun) checkPage(command string, user int, feeds []int32) error {
	page, err := a.s.Client.Do(a.Ctx, command, user).Slice()
	if err != nil {
		return err
	}
	entries, _ := page[2].([]any)
	return a.checkEntries(entries, a.w.Newest(nil, feeds, workload.PageSize))
}

func (a archiveRun) checkEntries(entries []any, ids []int32) error {
	right := slices.EqualFunc(entries, ids, func(entry any, id int32) bool {
		fields, _ := entry.([]any)
		return len(fields) > 3 && fields[0] == strconv.Itoa(int(id)) && fields[3] == string(a.w.Body(int(id)))
	})
	if !right {
		return fmt.Errorf("a page does not have the posts %v with their bodies", ids)
	}
	return nil
}
