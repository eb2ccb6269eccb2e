package pubsub

import (
	"cmp"
	"iter"
	"slices"
)

// prefixIndex finds the members that are filed under any prefix of a name. That takes
// a look-up for each length of prefix in use, however many prefixes there are.
type prefixIndex[Member comparable] struct {
	members map[string]map[Member]struct{}
	lengths []prefixLength // ascending
}

type prefixLength struct{ bytes, prefixes int }

func (x *prefixIndex[Member]) add(prefix string, member Member) {
	if x.members == nil {
		x.members = map[string]map[Member]struct{}{}
	}
	if x.members[prefix] == nil {
		x.members[prefix] = map[Member]struct{}{}
		x.count(len(prefix), +1)
	}
	x.members[prefix][member] = struct{}{}
}

// remove needs the member to be there.
func (x *prefixIndex[Member]) remove(prefix string, member Member) {
	if delete(x.members[prefix], member); len(x.members[prefix]) == 0 {
		delete(x.members, prefix)
		x.count(len(prefix), -1)
	}
}

func (x *prefixIndex[Member]) count(bytes, change int) {
	i, found := slices.BinarySearchFunc(x.lengths, bytes, func(l prefixLength, bytes int) int { return cmp.Compare(l.bytes, bytes) })
	if !found {
		x.lengths = slices.Insert(x.lengths, i, prefixLength{bytes: bytes})
	}
	if x.lengths[i].prefixes += change; x.lengths[i].prefixes == 0 {
		x.lengths = slices.Delete(x.lengths, i, i+1)
	}
}

func (x *prefixIndex[Member]) matching(name []byte) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for i := 0; i < len(x.lengths) && x.lengths[i].bytes <= len(name); i++ {
			for member := range x.members[string(name[:x.lengths[i].bytes])] {
				if !yield(member) {
					return
				}
			}
		}
	}
}
