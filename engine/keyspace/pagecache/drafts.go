package pagecache

// drafts is those of one commit, in a chained hash table that allocates nothing for a usual one.
// Each level of a search looks in it, and Go's map is slow to hash a key of two words.
type drafts struct {
	all     []*Draft // those beyond its length are spare
	buckets []*Draft
}

const (
	// keptDrafts is the most that a commit has, if its memory is used again.
	keptDrafts   = 4096
	firstBuckets = 1024
)

func (ds *drafts) bucket(key Key) **Draft {
	const golden = 0x9e3779b97f4a7c15 // clients do not choose the keys, so a cheap hash is safe
	hash := (key.owner*golden + key.numberAndDB) * golden >> 32
	return &ds.buckets[hash*uint64(len(ds.buckets))>>32]
}

func (ds *drafts) find(key Key) *Draft {
	d := *ds.bucket(key)
	for d != nil && d.key != key {
		d = d.sameBucket
	}
	return d
}

// add returns an empty draft for a key that has none.
func (ds *drafts) add(key Key) *Draft {
	n := len(ds.all)
	if n == len(ds.buckets) {
		ds.buckets = make([]*Draft, 2*n)
		for _, d := range ds.all {
			ds.link(d)
		}
	}
	if n < cap(ds.all) && ds.all[:n+1][n] != nil {
		ds.all = ds.all[:n+1]
	} else {
		ds.all = append(ds.all, new(Draft))
	}
	d := ds.all[n]
	*d = Draft{key: key}
	ds.link(d)
	return d
}

func (ds *drafts) link(d *Draft) {
	bucket := ds.bucket(d.key)
	d.sameBucket, *bucket = *bucket, d
}

func (ds *drafts) reset() {
	if len(ds.all) > keptDrafts || ds.buckets == nil {
		*ds = drafts{buckets: make([]*Draft, firstBuckets)}
	}
	for _, d := range ds.all {
		d.data, d.origin, *ds.bucket(d.key) = nil, origin{}, nil
	}
	ds.all = ds.all[:0]
}
