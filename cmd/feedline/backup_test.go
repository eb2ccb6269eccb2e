package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/object/objecttest"
	"feedline/server/node"
	"feedline/server/nodetest"
)

func runRestore(t *testing.T, args ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), nodetest.Binary(t), append([]string{"restore"}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run() // the exit code tells
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func backupNames(t *testing.T, url string) (names []string) {
	t.Helper()
	listed := runRestore(t, url, "--list")
	listed.requireOK(t, "NAME")
	for _, line := range strings.Split(strings.TrimSpace(listed.stdout), "\n")[1:] {
		names = append(names, strings.Fields(line)[0])
	}
	return names
}

// checkBackupAndRestore is an operator's whole round, and returns the first server's log.
func checkBackupAndRestore(t *testing.T, url string) string {
	runRestore(t, url).requireFailed(t, "no backups")
	server := nodetest.Spawn(t, "--backup-url", url)
	conn := server.Dial()
	awaitReply(t, conn, "INFO persistence", "rdb_last_save_time:1") // the schedule's first
	awaitReply(t, conn, "INFO persistence", "rdb_bgsave_in_progress:0")
	for _, id := range []string{"one", "two"} {
		conn.Expect("FPUBLISH ann hello ID "+id, id)
		conn.Expect("SAVE", "+OK")
	}
	conn.Expect("FPUBLISH ann hello ID three", "three")
	saved := conn.Do("LASTSAVE").String()
	require.NotContains(t, conn.Do("INFO", "all").Text, nodetest.S3Secret)
	require.NoDirExists(t, filepath.Join(server.Dir, "backups"))
	server.Restart()
	awaitReply(t, server.Dial(), "LASTSAVE", saved)
	server.Kill()
	names := backupNames(t, url)
	require.Len(t, names, 2)
	runRestore(t, url, "--dir", server.Dir).requireFailed(t, "not empty")

	newest, older := filepath.Join(t.TempDir(), "a", "b"), t.TempDir()
	runRestore(t, url, "--dir", newest).requireOK(t, "restored "+names[0])
	runRestore(t, url, "--dir", older, "--backup", names[1]).requireOK(t, "restored "+names[1])
	require.Equal(t, "[one]", nodetest.Spawn(t, "--dir", older).Dial().Do("FPOSTS", "ann", "IDS").Items[2].String())
	restored := nodetest.Spawn(t, "--dir", newest, "--backup-url", url, "--backup-every=0", "--backup-keep=1").Dial()
	require.Equal(t, "[two one]", restored.Do("FPOSTS", "ann", "IDS").Items[2].String())

	// The restored server is a lineage of its own.
	restored.Expect("LASTSAVE", ":0")
	restored.Expect("SAVE", "+OK")
	restored.Expect("SAVE", "+OK")
	require.Equal(t, names, backupNames(t, url)[1:])
	runRestore(t, url, "--dir", t.TempDir()).requireFailed(t, "several servers", "--backup NAME", names[0])
	return server.Log()
}

func TestBackupAndRestoreThroughAFolder(t *testing.T) {
	t.Parallel()
	checkBackupAndRestore(t, "file://"+t.TempDir()+"/vault")
}

func TestRestoreNamesADamagedFileAndLeavesNothing(t *testing.T) {
	t.Parallel()
	vault, dir := t.TempDir(), filepath.Join(t.TempDir(), "data")
	nodetest.Spawn(t, "--backup-url=file://"+vault, "--backup-every=0").Dial().Expect("SAVE", "+OK")
	pieces, err := filepath.Glob(filepath.Join(vault, "backups/*/chains/*/*.sst.*"))
	require.NoError(t, err)
	data, err := os.ReadFile(pieces[0])
	require.NoError(t, err)
	data[0] ^= 1
	require.NoError(t, os.WriteFile(pieces[0], data, 0o600))
	runRestore(t, "file://"+vault, "--dir", dir).requireFailed(t, ".sst fails its checksum")
	require.NoDirExists(t, dir)
}

func TestAnUploadThatHangsHoldsUpNeitherClientsNorShutdown(t *testing.T) {
	store, hanging := objecttest.NewFaulty(new(objecttest.Memory)), make(chan struct{})
	var once sync.Once
	store.Inject(func(_ objecttest.Op, key string) (fault objecttest.Fault) {
		if strings.Contains(key, ".sst") {
			once.Do(func() { close(hanging) })
			fault.Until = make(chan struct{})
		}
		return fault
	})
	n := nodetest.Start(t, func(o *node.Options) { o.BackupStore = store })
	saver, conn := n.Dial(), n.Dial()
	conn.Expect("FPUBLISH ann hello ID 1", "1")
	saver.Send("SAVE")
	<-hanging
	conn.Expect("SET key value", "+OK")
	require.NotEqual(t, byte('-'), conn.Do("FERASE", "ann").Kind)
	awaitReply(t, conn, "INFO all", "sweep_backlog:0")
	require.Contains(t, conn.Do("BGSAVE").Text, "already in progress")
	conn.Expect("LASTSAVE", ":0")
	n.Stop()
	require.Contains(t, saver.Receive().Text, "the server is stopping")
}

func TestTheScheduleReportsFailuresAndTheAgeOutlastsARestart(t *testing.T) {
	store := objecttest.NewFaulty(new(objecttest.Memory))
	n := nodetest.Start(t, func(o *node.Options) { o.BackupStore, o.BackupEvery = store, 10*time.Millisecond })
	conn := n.Dial()
	awaitReply(t, conn, "INFO persistence", "backup_age_seconds:0")
	awaitReply(t, conn, "INFO persistence", "rdb_bgsave_in_progress:0")

	store.Inject(func(op objecttest.Op, _ string) objecttest.Fault { return objecttest.Fault{Fail: op == objecttest.Put} })
	n.Clock.Advance(time.Hour)
	awaitReply(t, conn, "INFO persistence", "backup_failures:1")
	require.Contains(t, conn.Do("INFO", "persistence").Text, "rdb_last_bgsave_status:err")
	scrape := httptest.NewRecorder()
	n.Admin.MetricsHandler().ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Contains(t, scrape.Body.String(), "feedline_backup_age_seconds 3600\n")
	require.Contains(t, scrape.Body.String(), "feedline_backup_failures_total 1\n")

	n.PowerLoss()
	conn = n.Dial()
	awaitReply(t, conn, "INFO persistence", "backup_age_seconds:3600")
	awaitReply(t, conn, "INFO persistence", "backup_failures:1")
	store.Inject(nil)
	n.Clock.Advance(time.Second)
	awaitReply(t, conn, "LASTSAVE", fmt.Sprint(n.Clock.Now().Unix()))
	awaitReply(t, conn, "INFO persistence", "rdb_last_bgsave_status:ok")
}

func TestTheScheduleWritesLocalBackupsToo(t *testing.T) {
	n := nodetest.Start(t, func(o *node.Options) { o.BackupEvery = 10 * time.Millisecond })
	awaitReply(t, n.Dial(), "LASTSAVE", fmt.Sprint(n.Clock.Now().Unix()))
}

func TestBackupFlagsAreChecked(t *testing.T) {
	for want, flags := range map[string]backupFlags{
		"--backup-keep must":  {},
		"--backup-every must": {Keep: 1, Every: new(minBackupEvery - 1)},
		"give only one":       {Keep: 1, URL: "file:///vault", Dir: "backups"},
		"--backup-url: ":      {Keep: 1, URL: "vault"},
	} {
		require.ErrorContains(t, flags.apply(new(node.Options)), want)
	}
	for want, flags := range map[time.Duration]backupFlags{
		0: {Keep: 1}, time.Hour: {Keep: 1, URL: "file://" + t.TempDir()}, minBackupEvery: {Keep: 1, Every: new(minBackupEvery)},
	} {
		var options node.Options
		require.NoError(t, flags.apply(&options))
		require.Equal(t, want, options.BackupEvery)
	}
}
