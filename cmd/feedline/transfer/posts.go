package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"feedline/cmd/feedline/datafile"
	"feedline/engine/feed"
)

// ImportPosts is the Import of a post file. Plain posts are sent as they are
// read. Replies and reposts wait on disk, and then go parents first.
func (j *Job) ImportPosts(file io.Reader) (string, error) {
	p := &postImport{job: j, pipeline: startPipeline(j.Conn)}
	var waiting spool
	err := datafile.ReadPosts(file, j.format(), func(post datafile.Post) error {
		switch {
		case post.Time > time.Now().UnixMilli()+feed.MaxAheadMs:
			j.badRow(datafile.AtLine(post.Line, fmt.Errorf("the time %s is in the future", time.UnixMilli(post.Time).UTC().Format(time.RFC3339))))
			return nil
		case parentOf(post) != "":
			return waiting.add(post)
		}
		return p.send(post)
	})
	if err == nil {
		err = waiting.drain(p.send)
	}
	err = errors.Join(p.pipeline.finish(err), waiting.close())

	summary := fmt.Sprintf("imported %s (%s, %s)", counted(p.posts, "post"), counted(p.replies, "reply"), counted(p.reposts, "repost"))
	return summary + skippedAsDeleted(p.deleted), j.outcome(err)
}

func parentOf(post datafile.Post) string { return cmp.Or(post.ReplyTo, post.RepostOf) }

type postImport struct {
	job      *Job
	pipeline *pipeline

	posts, replies, reposts, deleted int // belong to the sender's goroutine
}

func (p *postImport) send(post datafile.Post) error {
	args := []string{"FPUBLISH", post.Author, post.Body, "ID", post.ID, "AT", strconv.FormatInt(post.Time, 10), "REPLYTO", post.ReplyTo}
	if post.ReplyTo == "" {
		args = args[:len(args)-2]
	}
	if post.RepostOf != "" {
		args[0], args[2] = "FREPOST", post.RepostOf
	}
	return p.pipeline.add(request{line: post.Line, args: args, done: func(r reply) error {
		switch err := r.err; {
		case refusedWith(err, "DELETED"):
			p.deleted++
			return nil
		case err != nil:
			return p.job.failed(post.Line, err)
		case post.ReplyTo != "":
			p.replies++
		case post.RepostOf != "":
			p.reposts++
		}
		p.posts++
		return nil
	}})
}
