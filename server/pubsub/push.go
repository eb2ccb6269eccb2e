package pubsub

import "feedline/server/resp"

// MaxQueuedBytes bounds the pushes that wait for one client. A client that falls
// further behind is dropped, so that it knows to catch up some other way.
const MaxQueuedBytes = 8 << 20

const invalidationChannel = "__redis__:invalidate"

type pushKind int

const (
	channelMessage pushKind = iota
	patternMessage
	shardMessage
	monitorLine
	keyInvalidation
	fullInvalidation
	brokenRedirect
)

// Push is a message that a client did not just ask for. It is a value, so that sending one makes no garbage.
type Push struct {
	kind             pushKind
	pattern          string
	channel, payload []byte        // an invalidation's payload is the key
	subscription     *subscription // of a feed channel, whose updates may outlast it
	redirect         *Subscriber   // where an invalidation goes, if not to the client that read the key
}

// Encode writes the push, or nothing if the client could not tell it from a reply or no longer wants it.
func (p *Push) Encode(r *resp.Writer) {
	switch {
	case p.subscription != nil && p.subscription.ended.Load():
	case p.kind == channelMessage:
		r.Push(3)
		r.BulkString("message")
		r.Bulk(p.channel)
		r.Bulk(p.payload)
	case p.kind == shardMessage:
		r.Push(3)
		r.BulkString("smessage")
		r.Bulk(p.channel)
		r.Bulk(p.payload)
	case p.kind == monitorLine:
		r.Status(string(p.payload))
	case p.kind == patternMessage:
		r.Push(4)
		r.TextField("pmessage", p.pattern)
		r.Bulk(p.channel)
		r.Bulk(p.payload)
	case p.kind != brokenRedirect:
		p.encodeInvalidation(r)
	case r.RESP3:
		r.Push(2)
		r.IntegerField("tracking-redir-broken", p.redirect.id)
	}
}

func (p *Push) encodeInvalidation(r *resp.Writer) {
	switch {
	case r.RESP3:
		r.Push(2)
		r.BulkString("invalidate")
	case p.redirect != nil && p.redirect.Subscribed():
		r.Array(3)
		r.TextField("message", invalidationChannel)
	default:
		return
	}
	if p.kind == fullInvalidation {
		r.Null()
	} else {
		r.Array(1)
		r.Bulk(p.payload)
	}
}
