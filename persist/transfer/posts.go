package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"feedline/engine/dump"
	"feedline/persist/datafile"
)

// ImportPosts is the Import of a post file. Plain posts are sent as they are
// read. Replies, reposts and quotes wait on disk, and then go parents first.
func (j *Job) ImportPosts(ctx context.Context, path string) (string, error) {
	return importRows(ctx, j, path, datafile.ReadPosts, func(rows func(func(datafile.Post) error) error) (string, error) {
		p := &postImport{job: j, pipeline: startPipeline(j.Conn)}
		err := rows(p.add)
		if err == nil {
			err = p.pipeline.flush() // so that a post that is sent again still comes before its replies
		}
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

// references are the ids of the posts that must be stored before this one.
func references(post datafile.Post) []string {
	return slices.DeleteFunc([]string{post.ReplyTo, post.RepostOf, post.QuoteOf}, func(id string) bool { return id == "" })
}

type postImport struct {
	job         *Job
	pipeline    *pipeline
	waiting     spool
	deadReposts int
	restricts   bool // some post of the file is not public

	posts, replies, reposts, marked, deleted int // belong to the sender's goroutine
}

func (p *postImport) add(post datafile.Post) error {
	switch p.restricts = p.restricts || post.Restricted(); {
	case post.Deleted:
		err := p.waiting.addDeleted(post)
		if err == nil && hasPlaceholder(post) {
			err = p.waiting.add(post)
		}
		if err != nil {
			return err
		}
		return p.send(post, restore(dump.Record{Type: dump.TypeDeleted, ID: dump.Text(post.ID), Author: dump.Text(post.Author)}))
	case len(references(post)) > 0:
		return p.waiting.add(post)
	}
	return p.send(post, publish(post))
}

// publish is for a post that refers to no other. The command costs both ends less than a record,
// and is refused if the post is already stored with other feeds, tags or audience.
func publish(post datafile.Post) []string {
	args := []string{"FPUBLISH", post.Author, post.Body, "ID", post.ID, "AT", strconv.FormatInt(post.Time, 10)}
	each := func(option string, names []string) {
		for _, name := range names {
			args = append(args, option, name)
		}
	}
	each("TO", post.To)
	each("MENTION", post.Mentions)
	each("LABEL", post.Labels)
	switch {
	case post.Only:
		return append(args, "ONLY")
	case post.Audience == datafile.List:
		return append(args, "AUDIENCE", post.Audience, post.List)
	case post.Restricted():
		return append(args, "AUDIENCE", post.Audience)
	}
	return args
}

func (p *postImport) sendChild(post datafile.Post) error {
	parent, err := p.waiting.deleted(cmp.Or(post.ReplyTo, post.RepostOf))
	r := recordOf(post)
	switch r.ReplyToAuthor = dump.Text(parent.Author); {
	case err != nil:
		return err
	case post.RepostOf != "" && parent.Deleted:
		p.deadReposts++
		return nil
	case post.Inherits() && !hasPlaceholder(parent) && (parent.Restricted() || parent.Inherits() && p.restricts):
		// The server cannot be told the parent's audience, and the reply must not become public.
		r.Audience = datafile.Mentioned
	}
	if !post.Deleted {
		return p.send(post, restore(r))
	}
	if answered, err := p.waiting.hasReplies(post.ID); !answered {
		return err
	}
	return p.pipeline.add(request{line: post.Line, args: restore(r), done: func(r reply) error {
		if r.err != nil {
			return p.job.failed(post.Line, r.err)
		}
		return nil
	}})
}

// hasPlaceholder reports whether a deleted row says enough to keep its place in a thread, and the audience that its replies inherit.
func hasPlaceholder(deleted datafile.Post) bool { return deleted.Time != 0 && deleted.RepostOf == "" }

// recordOf turns a post into a dump record, which is restored even if it could not be published now.
func recordOf(post datafile.Post) dump.Record {
	r := dump.Record{Type: dump.TypePost, ID: dump.Text(post.ID), Author: dump.Text(post.Author), Time: post.Time, RepostOf: dump.Text(post.RepostOf)}
	if post.RepostOf != "" {
		return r
	}
	r.Body, r.ReplyTo, r.QuoteOf, r.Deleted = dump.Text(post.Body), dump.Text(post.ReplyTo), dump.Text(post.QuoteOf), post.Deleted
	r.To, r.Mentions, r.Labels, r.Only = texts(post.To), texts(post.Mentions), texts(post.Labels), post.Only
	if post.Inherits() {
		r.Audience = "inherited"
	} else if post.Restricted() {
		r.Audience, r.List = post.Audience, dump.Text(post.List)
	}
	return r
}

func texts(names []string) (texts []dump.Text) {
	for _, name := range names {
		texts = append(texts, dump.Text(name))
	}
	return texts
}

func (p *postImport) refuseCircle(post datafile.Post) error {
	p.job.badRow(datafile.AtLine(post.Line, fmt.Errorf("the posts above %q refer to one another in a circle", post.ID)))
	return nil
}

func (p *postImport) send(post datafile.Post, args []string) error {
	return p.pipeline.add(p.request(post, args))
}

func (p *postImport) request(post datafile.Post, args []string) request {
	return request{line: post.Line, args: args, done: func(r reply) error {
		switch err := r.err; {
		case refusedWith(err, "SUSPENDED") && args[0] == "FPUBLISH":
			return exchange(p.job.Conn, []request{p.request(post, restore(recordOf(post)))})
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
	}}
}
