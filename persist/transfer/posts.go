package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// ImportPosts is the Import of a post file. Plain posts are sent as they are
// read. Replies and reposts wait on disk, and then go parents first.
func (j *Job) ImportPosts(ctx context.Context, path string) (string, error) {
	return importRows(ctx, j, path, datafile.ReadPosts, func(rows func(func(datafile.Post) error) error) (string, error) {
		p := &postImport{job: j, pipeline: startPipeline(j.Conn)}
		err := rows(p.add)
		if err == nil {
			err = p.waiting.drain(p.sendChild, p.refuseCircle)
		}
		err = errors.Join(p.pipeline.finish(err), p.waiting.close())

		summary := fmt.Sprintf("imported %s (%s, %s)", counted(p.posts, "post"), counted(p.replies, "reply"), counted(p.reposts, "repost"))
		if p.marked > 0 {
			summary += ", marked " + count(p.marked) + " as deleted"
		}
		return summary + skippedAsDeleted(p.deleted+p.deadReposts), err
	})
}

func parentOf(post datafile.Post) string { return cmp.Or(post.ReplyTo, post.RepostOf) }

type postImport struct {
	job         *Job
	pipeline    *pipeline
	waiting     spool
	deadReposts int

	posts, replies, reposts, marked, deleted int // belong to the sender's goroutine
}

func (p *postImport) add(post datafile.Post) error {
	switch {
	case post.Deleted:
		if err := p.waiting.addDeleted(post); err != nil {
			return err
		}
		return p.send(post, restore(dump.Record{Type: dump.TypeDeleted, ID: dump.Text(post.ID), Author: dump.Text(post.Author)}))
	case parentOf(post) != "":
		return p.waiting.add(post)
	}
	args := []string{"FPUBLISH", post.Author, post.Body, "ID", post.ID, "AT", strconv.FormatInt(post.Time, 10)}
	for _, feed := range post.To {
		args = append(args, "TO", feed)
	}
	if post.Only {
		args = append(args, "ONLY")
	}
	return p.send(post, args)
}

// sendChild restores a reply rather than publish it, since its parent may be deleted or absent.
func (p *postImport) sendChild(post datafile.Post) error {
	parentAuthor, deleted, err := p.waiting.deletedAuthor(parentOf(post))
	switch {
	case err != nil:
		return err
	case post.RepostOf != "" && deleted:
		p.deadReposts++
		return nil
	case post.RepostOf != "":
		return p.send(post, []string{"FREPOST", post.Author, post.RepostOf, "ID", post.ID, "AT", strconv.FormatInt(post.Time, 10)})
	}
	r := dump.Record{
		Type: dump.TypePost, ID: dump.Text(post.ID), Author: dump.Text(post.Author), Time: post.Time, Body: dump.Text(post.Body),
		ReplyTo: dump.Text(post.ReplyTo), ReplyToAuthor: parentAuthor, Only: post.Only,
	}
	for _, feed := range post.To {
		r.To = append(r.To, dump.Text(feed))
	}
	return p.send(post, restore(r))
}

func (p *postImport) refuseCircle(post datafile.Post) error {
	p.job.badRow(datafile.AtLine(post.Line, fmt.Errorf("the posts above %q refer to one another in a circle", post.ID)))
	return nil
}

func (p *postImport) send(post datafile.Post, args []string) error {
	return p.pipeline.add(request{line: post.Line, args: args, done: func(r reply) error {
		switch err := r.err; {
		case refusedWith(err, "DELETED"):
			p.deleted++
			return nil
		case err != nil:
			return p.job.failed(post.Line, err)
		case post.Deleted:
			p.marked++
			return nil
		case post.ReplyTo != "":
			p.replies++
		case post.RepostOf != "":
			p.reposts++
		}
		p.posts++
		return nil
	}})
}
