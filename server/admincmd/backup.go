package admincmd

import (
	"context"
	"time"

	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/stats"
)

func (a *Admin) backupCommands() []command.Command {
	return command.Group("server", 0, []command.Command{{
		Name: "SAVE", Arity: 1, Flags: command.Admin | command.ReadsData | command.NoTransaction, Read: a.save,
		Summary: "Writes a backup that `serve --dir` opens, while other clients carry on.", Cost: "O(files)",
	}, {
		Name: "BGSAVE", Syntax: "[SCHEDULE]", Arity: -1, Flags: command.Admin | command.ReadsData | command.NoTransaction, Read: a.backgroundSave,
		Summary: "Starts a SAVE and replies at once.", Cost: "O(1)",
	}, {
		Name: "LASTSAVE", Arity: 1, Flags: command.Fast, Read: a.lastSave,
		Summary: "Gives the time of the newest backup in Unix seconds, or 0.", Cost: "O(1)",
	}})
}

// Backups is where SAVE writes.
type Backups interface {
	// Save writes a backup of every write so far, and returns its path.
	Save(ctx context.Context, now time.Time) (path string, err error)
	// Latest is the time of the newest backup, or zero. It does not wait for a network.
	Latest() (time.Time, error)
}

const (
	errSaving   = refusal.Error("ERR Background save already in progress")
	errStopping = refusal.Error("ERR the server is stopping, and gave up the backup")
)

// SaveUnlessSaving is SAVE for a schedule. INFO and the log tell of a failure.
func (a *Admin) SaveUnlessSaving() {
	if !a.saving.Swap(true) {
		_ = a.writeBackup()
	}
}

// writeBackup clears saving, which its caller has set.
func (a *Admin) writeBackup() error {
	defer a.saving.Store(false)
	path, err := a.Backups.Save(a.stopping, time.UnixMilli(a.Server.Engine.Now()))
	a.saveFailed.Store(err != nil)
	if err != nil && a.stopping.Err() != nil {
		a.Server.Logger.Info().Msg("gave up the backup in order to stop")
		return errStopping
	}
	if err != nil {
		a.saveFailures.Add(1)
		a.Server.Logger.Error().Err(err).Msg("the backup failed")
		return err
	}
	a.Server.Logger.Info().Str("path", path).Msg("wrote a backup")
	return nil
}

func (a *Admin) save(c *command.Call, _ [][]byte) error {
	if a.saving.Swap(true) {
		return errSaving
	}
	c.OK()
	return a.writeBackup()
}

// backgroundSave takes SCHEDULE because redis-py sends it. It waits for a log rewrite, of which there are none.
func (a *Admin) backgroundSave(c *command.Call, args [][]byte) error {
	if len(args) > 2 || len(args) == 2 && !command.IsWord(args[1], "SCHEDULE") {
		return command.ErrSyntax
	}
	if a.saving.Swap(true) {
		return errSaving
	}
	a.background.Go(func() { _ = a.writeBackup() }) // INFO and the log tell of a failure
	c.Status("Background saving started")
	return nil
}

func (a *Admin) lastSave(c *command.Call, _ [][]byte) error {
	latest, err := a.Backups.Latest()
	c.Integer(max(latest.Unix(), 0))
	return err
}

func (a *Admin) reportBackups(r *stats.Report) {
	status := "ok"
	latest, err := a.Backups.Latest()
	if err != nil || a.saveFailed.Load() {
		status = "err"
	}
	r.Flag("rdb_bgsave_in_progress", a.saving.Load())
	r.Gauge("rdb_last_save_time", max(latest.Unix(), 0))
	r.Text("rdb_last_bgsave_status", "%s", status)
	age := int64(-1)
	if !latest.IsZero() {
		age = max(a.Server.Engine.Now()-latest.UnixMilli(), 0) / 1000
	}
	r.Gauge("backup_age_seconds", age)
	r.Counter("backup_failures", a.saveFailures.Load())
}
