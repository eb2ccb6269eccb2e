package schema

import "feedline/engine/feed/record"

// Scan is Get for one of many posts, in ascending order. They share an iterator, and leave the row cache as it is.
func (countTable) Scan(scan *record.Scan, post uint64) (c PostCounts) {
	key := (&list{shape: reactors, id: post}).prefix(make(record.Bytes, 0, 32)).U64(headBound)
	scan.Each(key, append(key, 0), record.Ascending, func(_ []byte, d *record.Decoder) bool {
		header := record.Decode(append([]byte(nil), reactors.decode(headBound, d).header...))
		if c = decodeCounts(header, nil); !header.OK() {
			d.Fail()
		}
		return false
	})
	return c
}
