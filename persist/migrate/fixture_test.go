package migrate_test

import (
	"compress/gzip"
	"crypto/sha256"
	"encoding/gob"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/model/msg"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

var firstRelease = flag.String("first-release", "", "replace testdata with what this program writes; `make migration-fixtures` does this")

const (
	killedFolder = "testdata/killed"        // as kill -9 left it
	backupFolder = "testdata/backup"        // from SAVE, a moment earlier
	dumpFile     = "testdata/dump.jsonl.gz" // of the same data
	historyFile  = "testdata/history.gob.gz"

	// crowd is several times what a write sweeps before its reply.
	crowd = 300
	// past is a time before every run of the tests.
	past = "1709251200000"
)

// secret is text that does not compress, so that it can be found in a table.
func secret(of string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(of))) }

func commands(lines ...string) (all []msg.Command) {
	for _, line := range lines {
		all = append(all, strings.Split(line, " "))
	}
	return all
}

// crowdWrites gives each account that lastWrites erases more than it can sweep at once, each of another kind.
func crowdWrites() []msg.Command {
	writes := commands(
		"FPUBLISH host liked ID liked AT "+past, "FPUBLISH host shared ID shared AT "+past,
		"FPUBLISH host edited ID edited AT "+past, "FPUBLISH host kept ID kept AT "+past,
		"FPUBLISH keeper "+secret("short")+" ID short AT "+past,
		"FPUBLISH keeper "+secret("long")+strings.Repeat(".", 300)+" ID long AT "+past,
		"FNOTIFY keeper host like "+secret("object"), "FLISTADD keeper "+secret("list")+" host",
	)
	for i := range crowd {
		writes = append(writes, commands(strings.Split(strings.ReplaceAll(
			"FFOLLOW fan# followed host,FFOLLOW follower fan# idol#,FNOTIFY notified fan# like a,FNOTIFY host fan# like kept,"+
				"FNOTIFY fan# actor like a,FPUBLISH author text ID own# AT "+past+",FPUBLISH host text ID host# AT "+past+","+
				"FREACT liker host# like,FREACT keeper host# like,FREACT fan# liked like,FREACT fan# kept like,"+
				"FREPOST fan# shared ID shared# AT "+past+",FREPOST fan# edited ID edited# AT "+past,
			"#", fmt.Sprint(i)), ",")...)...)
	}
	return writes
}

var lastWrites = commands(
	"FERASE followed", "FFOLLOW fan290 followed", "FFOLLOW fan280 followed", "FERASE followed", "FFOLLOW fan290 followed", "FFOLLOW ann followed",
	"FERASE follower", "FERASE notified", "FERASE actor", "FERASE liker", "FERASE author",
	"FDEL liked", "FDEL shared", "FEDIT edited again AT "+past,
)

func TestWriteFixtures(t *testing.T) {
	if *firstRelease == "" {
		t.Skip("it needs -first-release")
	}
	require.NoError(t, os.RemoveAll("testdata"))
	p := nodetest.Spawn(t)
	p.Program, p.Dir = *firstRelease, killedFolder
	backups := t.TempDir()
	p.Restart("--backup-dir", backups)
	client, history := goredis.Client(p), append(generator.History(14, 2000), crowdWrites()...)
	for _, write := range history {
		checker.Send(t.Context(), client, write)
	}
	// The model knows no limit on groups, so it is not told of this user.
	for i := range crowd + 999 {
		checker.Send(t.Context(), client, msg.Command{"FNOTIFY", "busy", fmt.Sprint("fan", i%crowd), "like", fmt.Sprint(max(i-crowd+1, 0))})
	}
	require.NoError(t, checker.AwaitSweeps(t.Context(), client))
	p.Stop() // this turns the log into tables, which are far smaller
	p.Restart()
	client = goredis.Client(p)

	// Each write has work of its own to do inline, so the erasures end up at different points.
	last := append(commands("FNOTIFY busy ann like last"), lastWrites...)
	for _, reply := range checker.SendAll(t.Context(), client.TxPipeline(), last) {
		require.Empty(t, reply.Code())
	}
	require.NoError(t, client.Save(t.Context()).Err())
	p.Kill()

	saved, err := filepath.Glob(filepath.Join(backups, "*"))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(backupFolder, os.DirFS(saved[0])))
	writeHistory(t, append(history, lastWrites...))

	p.Dir = saved[0]
	p.Restart("--backup-dir", t.TempDir())
	_, port, _ := strings.Cut(p.Addr(), ":")
	dump, err := exec.Command(*firstRelease, "export", "-", "--port", port).Output()
	require.NoError(t, err)
	compress(t, dumpFile, func(w *gzip.Writer) error { _, err := w.Write(dump); return err })
}

// The history is stored, since the generator's changes with the commands.
func writeHistory(t *testing.T, history []msg.Command) {
	compress(t, historyFile, func(w *gzip.Writer) error { return gob.NewEncoder(w).Encode(history) })
}

func compress(t *testing.T, path string, write func(*gzip.Writer) error) {
	file, err := os.Create(path)
	require.NoError(t, err)
	w := gzip.NewWriter(file)
	require.NoError(t, write(w))
	require.NoError(t, w.Close())
	require.NoError(t, file.Close())
}

func decompress(t *testing.T, path string) *gzip.Reader {
	file, err := os.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, file.Close()) })
	r, err := gzip.NewReader(file)
	require.NoError(t, err)
	return r
}

// fixtureModel is what the fixtures hold.
func fixtureModel(t *testing.T) *model.Model {
	var history []msg.Command
	require.NoError(t, gob.NewDecoder(decompress(t, historyFile)).Decode(&history))
	return model.OfFirstRelease(history)
}
