package node

import (
	"feedline/engine/archive"
	"feedline/engine/feed/schema"
	"feedline/engine/object"
	"feedline/server/stats"
)

// openArchive refuses a bucket that does not go with the data.
func (n *Node) openArchive(memoryBytes int64) error {
	o, header := n.options.Archive, n.Engine.Feeds.Memory.State().Archive
	var bucket object.Store
	if o != nil {
		bucket = o.Bucket
	}
	if err := archive.Check(bucket, header, n.member != nil); err != nil || o == nil {
		return err
	}
	n.Archive = archive.New(archive.Config{
		Options: *o, Engine: n.Engine, Logger: n.options.Logger, MemoryBytes: memoryBytes,
		Node: n.Store.Identity(), Owner: n.Lineage, Leads: func() bool { return n.member == nil || n.member.Leads() },
		Compact: n.Store.Compact, NewSpool: func() (archive.Spool, error) { return n.Store.NewSpool() },
	})
	return nil
}

func (n *Node) reportArchive(r *stats.Report) {
	var s archive.Stats
	if n.Archive != nil {
		s = n.Archive.Stats()
	}
	var h schema.ArchiveHeader
	if stored := n.Engine.Feeds.Memory.State().Archive; stored != nil {
		h = *stored
	}
	r.Flag("archive_enabled", n.Archive != nil)
	r.Text("archive_lineage", "%016x", h.Lineage)
	r.Gauge("archive_posts", h.Posts)
	r.Gauge("archive_body_bytes", h.Bytes)
	r.Gauge("archive_segments", h.Segments)
	r.Gauge("archive_rewrite_backlog", h.Due)
	r.Gauge("archive_retired_objects", h.Retired)
	r.Gauge("archive_pinned_objects", s.Pinned)
	r.Gauge("archive_missing_segments", s.Missing)
	r.Flag("archive_failing", s.Failing)
	r.Counter("archive_errors", s.Errors)
	r.Counter("archive_fetches", s.Fetches)
	r.Counter("archive_fetch_errors", s.FetchErrors)
	r.Counter("archive_cache_hits", s.CacheHits)
	r.Gauge("archive_cache_bytes", s.CacheBytes)
}
