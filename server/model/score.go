package model

import (
	"slices"
	"strconv"

	"feedline/server/model/msg"
	"feedline/server/model/scoring"
)

func bit(holds bool) float64 { return float64(msg.Bool(holds).Int) }

// affinities counts reader's reactions, replies and reposts by the author that they went to.
func (m *Model) affinities(reader string) map[string]int {
	counts := map[string]int{}
	for _, x := range m.Reactions {
		if x.User == reader {
			counts[m.Find(x.ID).Author]++
		}
	}
	for _, p := range m.LivePosts(func(p *Post) bool { return p.Author == reader }) {
		if target := m.Find(p.Parent + p.Original); target != nil {
			counts[target.Author]++
		}
	}
	return counts
}

// inputsOf takes the time of the newest post that is scored with p.
func (m *Model) inputsOf(r msg.Request, viewer string, affinities map[string]int, p *Post, newest int64) scoring.Inputs {
	in := scoring.Inputs{
		"age": float64(max(m.Now-p.Time, 0)) / 1000, "behind": float64(newest-p.Time) / 1000,
		"prediction": m.content(p).prediction, "affinity": float64(affinities[p.Author]),
		"following": bit(m.isFollowing(viewer, p.Author)), "isreply": bit(p.Parent != ""), "isrepost": bit(p.Original != ""),
	}
	for kind, n := range m.counts(p) {
		in["count("+strconv.Quote(kind)+")"] = float64(n)
		in["engagement"] += float64(n)
	}
	for _, label := range m.content(p).labels {
		in["has("+strconv.Quote(label)+")"] = 1
	}
	for param := range slices.Chunk(r.Options["PARAM"], 2) {
		in[param[0]] = msg.MustParse(param[1])
	}
	return in
}
