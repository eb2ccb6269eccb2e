package rig

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"feedline/bench/resp"
	"feedline/bench/workload"
)

// Dataset is a Feedline data folder that is loaded once and then copied for each server that needs it.
type Dataset struct {
	name    string
	base    *Dataset
	batches []Batch
}

// Empty is the dataset that holds nothing.
var Empty *Dataset

// With is the dataset that results from sending batches to this one. The name must tell it from any other such.
func (d *Dataset) With(name string, batches ...Batch) *Dataset {
	if d != Empty {
		name = d.name + "+" + name
	}
	return &Dataset{name, d, batches}
}

// Follows loads a workload's graph.
func Follows(w *workload.Workload) Batch { return Batch{"users' follows", w.Users, w.FollowAll} }

// Posts loads a workload's history.
func Posts(w *workload.Workload) Batch { return Batch{"posts", w.History(), w.Post} }

// Activate makes the first users active by reading their first pages. It reads each
// twice, because a server short of memory keeps an inbox only for a reader who returns.
func Activate(readers int) Batch {
	return Batch{"first pages", readers, func(b *resp.Buffer, reader int) {
		workload.Feedline{}.Page(b, reader)
		workload.Feedline{}.Page(b, reader)
	}}
}

// Loaded holds a workload's follows and posts, and no active reader.
func Loaded(w *workload.Workload) *Dataset { return Empty.With(w.Name(), Follows(w), Posts(w)) }

// StartFeedline runs Feedline on a copy of a dataset, which it first loads unless --keep has it.
func (r *Rig) StartFeedline(d *Dataset, flags ...string) (*Server, error) {
	s, err := r.NewFeedline(flags...)
	if err != nil {
		return nil, err
	}
	return s, s.startOn(d)
}

func (s *Server) startOn(d *Dataset) error {
	if d != Empty {
		folder, err := s.rig.prepare(d)
		if err != nil {
			return err
		}
		if err := clone(folder, s.Dir); err != nil {
			return err
		}
	}
	return s.Start()
}

// StartActive is StartFeedline with the first readers active and background work done.
func (r *Rig) StartActive(d *Dataset, readers int, flags ...string) (*Server, error) {
	s, err := r.StartFeedline(d, flags...)
	if err != nil {
		return nil, err
	}
	if err := r.Send(s, Activate(readers)); err != nil {
		return nil, err
	}
	return s, s.AwaitIdle()
}

func (r *Rig) prepare(d *Dataset) (folder string, err error) {
	folder = filepath.Join(cmp.Or(r.Keep, r.scratch), d.name)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return folder, err
	}
	s, err := r.NewFeedline()
	if err != nil {
		return "", err
	}
	s.UseEveryCore() // this is not timed
	if err := s.startOn(d.base); err != nil {
		return "", err
	}
	if err := r.Send(s, d.batches...); err != nil {
		return "", err
	}
	if err := errors.Join(s.AwaitIdle(), s.Stop(), os.MkdirAll(filepath.Dir(folder), 0o755)); err != nil {
		return "", err
	}
	return folder, os.Rename(s.Dir, folder)
}

// clone copies a data folder. Pebble never changes a table or a blob file, so those are linked.
func clone(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case filepath.Ext(name) == ".sst" || filepath.Ext(name) == ".blob":
			return os.Link(source, target)
		}
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		return os.WriteFile(target, data, 0o644)
	})
}
