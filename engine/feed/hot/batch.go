package hot

import "feedline/engine/feed/schema"

// Tallies copies the counts of each handle's post into dst, or nil where memory does not hold them.
func (v View) Tallies(handles []schema.Handle, dst []Tally) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	for i, h := range handles {
		if dst[i] = nil; v.m.posts.at(h) != nil {
			dst[i] = v.m.tallyOf(v.m.posts.at(h))
		}
	}
}

// Contents copies the content of each handle's post into dst, or nil where memory does not hold it.
func (v View) Contents(handles []schema.Handle, dst []Content) {
	v.stripe.RLock()
	defer v.stripe.RUnlock()
	for i, h := range handles {
		if dst[i] = nil; v.m.posts.at(h) != nil {
			dst[i] = v.m.bodies.get(v.m.posts.at(h).content)
		}
	}
}
