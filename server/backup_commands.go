package server

import (
	"sync/atomic"
	"time"

	"feedline/engine/refusal"
)

func init() {
	register("server", []command{{
		name: "SAVE", arity: 1, flags: flagAdmin | flagData | flagNoTransaction, read: save,
		summary: "Writes a backup that `serve --dir` opens, while other clients carry on.", cost: "O(files)",
	}, {
		name: "BGSAVE", syntax: "[SCHEDULE]", arity: -1, flags: flagAdmin | flagData | flagNoTransaction, read: backgroundSave,
		summary: "Starts a SAVE and replies at once.", cost: "O(1)",
	}, {
		name: "LASTSAVE", arity: 1, flags: flagFast, read: lastSave,
		summary: "Gives the time of the newest backup in Unix seconds, or 0.", cost: "O(1)",
	}})
	registerInfo("Persistence", reportBackups)
}

// Backups is where SAVE writes.
type Backups interface {
	// Save writes a backup of every write so far, and returns its path.
	Save(now time.Time) (path string, err error)
	// Latest is the time of the newest backup, or zero.
	Latest() (time.Time, error)
}

// backupState lets one backup run at a time.
type backupState struct{ running, failed atomic.Bool }

const errSaving = refusal.Error("ERR Background save already in progress")

// beginSave claims the one place, which Server.save gives back.
func beginSave(c *conn) error {
	if !c.server.backup.running.CompareAndSwap(false, true) {
		return errSaving
	}
	return nil
}

func (s *Server) save() error {
	defer s.backup.running.Store(false)
	path, err := s.config.Backups.Save(time.UnixMilli(s.engine.Now()))
	s.backup.failed.Store(err != nil)
	if err != nil {
		s.logger.Error().Err(err).Msg("the backup failed")
		return err
	}
	s.logger.Info().Str("path", path).Msg("wrote a backup")
	return nil
}

func save(c *conn, _ [][]byte) error {
	if err := beginSave(c); err != nil {
		return err
	}
	c.ok()
	return c.server.save()
}

// backgroundSave takes SCHEDULE because redis-py sends it. It waits for a log rewrite, of which there are none.
func backgroundSave(c *conn, args [][]byte) error {
	if len(args) > 2 || len(args) == 2 && !isWord(args[1], "SCHEDULE") {
		return errSyntax
	}
	if err := beginSave(c); err != nil {
		return err
	}
	s := c.server
	s.running.Go(func() { _ = s.save() }) // INFO and the log tell of a failure
	c.status("Background saving started")
	return nil
}

func lastSave(c *conn, _ [][]byte) error {
	latest, err := c.server.config.Backups.Latest()
	c.integer(max(latest.Unix(), 0))
	return err
}

func reportBackups(s *Server, r *report) {
	running, status := int64(0), "ok"
	if s.backup.running.Load() {
		running = 1
	}
	latest, err := s.config.Backups.Latest()
	if err != nil || s.backup.failed.Load() {
		status = "err"
	}
	r.gauge("rdb_bgsave_in_progress", running)
	r.gauge("rdb_last_save_time", max(latest.Unix(), 0))
	r.text("rdb_last_bgsave_status", "%s", status)
}
