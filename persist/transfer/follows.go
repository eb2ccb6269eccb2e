package transfer

import (
	"context"
	"fmt"
	"slices"

	"feedline/persist/datafile"
)

// windowEdges is how many edges are held to be grouped by user, for files that are not sorted.
const windowEdges = 1 << 20

// ImportFollows is the Import of an edge list.
func (j *Job) ImportFollows(ctx context.Context, path string) (string, error) {
	return importRows(ctx, j, path, datafile.Follows.Read, func(rows func(func(datafile.Edge) error) error) (string, error) {
		f := &followImport{job: j, pipeline: startPipeline(j.Conn), places: map[string]int{}}
		err := rows(f.add)
		if sendErr := f.send(); err == nil {
			err = sendErr
		}
		err = f.pipeline.finish(err)
		return fmt.Sprintf("imported %s (%s new)", counted(f.accepted, "follow"), count(f.added)), err
	})
}

type followImport struct {
	job      *Job
	pipeline *pipeline

	groups [][]datafile.Edge // each of one user
	places map[string]int    // index in groups
	held   int
	// repeats counts the edges held that went to an earlier group than the last.
	repeats int

	accepted, added int // belong to the sender's goroutine
}

func (f *followImport) add(edge datafile.Edge) error {
	place := len(f.groups) - 1
	if place < 0 || f.groups[place][0].User != edge.User {
		var known bool
		if place, known = f.places[edge.User]; known {
			f.repeats++
		} else {
			place = len(f.groups)
			f.groups, f.places[edge.User] = append(f.groups, nil), place
		}
	}
	f.groups[place] = append(f.groups[place], edge)
	// A sorted file gains nothing by waiting, while the server would stand idle.
	if f.held++; f.held == windowEdges || f.held == windowEdges/64 && f.repeats == 0 {
		return f.send()
	}
	return nil
}

func (f *followImport) send() error {
	groups := f.groups
	f.groups, f.held, f.repeats = nil, 0, 0
	clear(f.places)
	for _, group := range groups {
		for edges := range slices.Chunk(group, maxNamesPerCommand) {
			if err := f.pipeline.add(f.request(edges)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *followImport) request(edges []datafile.Edge) request {
	args := append(make([]string, 0, 2+len(edges)), "FFOLLOW", edges[0].User)
	for _, edge := range edges {
		args = append(args, edge.Feed)
	}
	return request{line: edges[0].Line, args: args, done: func(r reply) error {
		err := r.err
		switch {
		case err == nil:
			f.accepted, f.added = f.accepted+len(edges), f.added+r.number
			return nil
		case len(edges) > 1 && refusedWith(err, "BLOCKED", "ERR"):
			// One row refuses the whole command. Halving finds its line.
			half := len(edges) / 2
			return exchange(f.job.Conn, []request{f.request(edges[:half]), f.request(edges[half:])})
		}
		return f.job.failed(edges[0].Line, err)
	}}
}
