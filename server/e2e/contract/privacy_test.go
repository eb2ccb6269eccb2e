package contract

import (
	"bytes"
	crypto "crypto/rand"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

func TestAnONLYPostReachesNobodyOutsideItsAudience(t *testing.T) {
	for _, with := range settings[:4] {
		t.Run(with.name, func(t *testing.T) {
			s := start(t, with)
			// The outsider follows the author and the thread, and was once in the audience.
			s.run("FFOLLOW insider circle bell", "FFOLLOW outsider author host circle bell", "FLISTADD outsider pals author host",
				"FPUBLISH host text ID thread", "FPUBLISH author secret-old ID secret0 TO circle ONLY",
				"FREACT outsider secret0 like", "FUNFOLLOW outsider circle", "FSEEN outsider")
			cursor := s.newest("outsider")
			inside, outside := s.subscribe("timeline:insider"), s.subscribe("timeline:outsider")

			s.run("FPUBLISH author secret-text ID secret1 TO circle ONLY",
				"FPUBLISH author secret-reply ID secret2 REPLYTO thread TO circle ONLY",
				"FPUBLISH author secret-gone ID secret3 TO circle ONLY",
				"FEDIT secret1 secret-edited", "FDEL secret3")
			s.refuses("ERR", "ONLY", line("FREPOST insider secret1"))
			s.refuses("ERR", "ONLY", line("FREPOST author secret1"))
			s.awaitSweeps()
			s.is("0", "FUNREAD outsider")
			s.do("FPUBLISH bell text ID ring")
			require.Subset(t, inside.until("post ring"), []string{"post secret1", "post secret2", "edit secret1", "delete secret3"})
			require.Empty(t, outside.until("post ring"))

			for range 2 { // from memory, then from disk
				s.lists("ring secret2 secret1 secret0", "FTIMELINE insider")
				s.lists("secret2", "FREPLIES thread AS insider")
				s.lists("secret2", "FREPLIES thread AS author")
				for _, read := range []string{
					"FTIMELINE outsider WITHCOUNTS", "FTIMELINE outsider LIST pals", "FTIMELINE outsider AFTER " + cursor,
					"FCHANGES outsider " + cursor, "FRANK outsider", "FREACTED outsider like", "FNOTIFICATIONS outsider",
					"FPOSTS author", "FPOSTS author AS outsider", "FPOSTS author AS insider", "FPOSTS host",
					"FREPLIES thread", "FREPLIES thread AS outsider", "FREPLIES thread AS host",
				} {
					require.NotContains(t, s.do("%s", read).String(), "secret", read)
				}
				explanation := s.do("FEXPLAIN outsider secret1")
				require.Equal(t, "unfollowed", explanation.At(0).Text)
				require.NotContains(t, explanation.String(), "secret-")
				s.restart()
			}
		})
	}
}

// filesWith lists the files under dir that hold text.
func filesWith(t *testing.T, disk vfs.FS, dir, text string) []string {
	names, err := disk.List(dir)
	require.NoError(t, err)
	var found []string
	for _, name := range names {
		path := disk.PathJoin(dir, name)
		info, err := disk.Stat(path)
		require.NoError(t, err)
		if info.IsDir() {
			found = append(found, filesWith(t, disk, path, text)...)
			continue
		}
		file, err := disk.Open(path)
		require.NoError(t, err)
		content, err := io.ReadAll(file)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		if bytes.Contains(content, []byte(text)) {
			found = append(found, path)
		}
	}
	return found
}

// onDisk reports whether text is in the data folder, as it is at one moment.
func (s *site) onDisk(text string) bool {
	frozen := s.node.Disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
	return len(filesWith(s.t, frozen, "data", text[4:len(text)-4])) > 0 // either end may be compressed with what is beside it
}

// Texts are random, so that compression leaves them as they are.
func TestErasingLeavesNoneOfTheUsersTextOnDisk(t *testing.T) {
	writes := []string{
		"FPUBLISH leaver %s ID plain", "FPUBLISH leaver %s ID edited", "FEDIT edited %s", "FPUBLISH leaver %s ID deleted",
		"FPUBLISH leaver %s REPLYTO other", "FPUBLISH leaver %s TO circle ONLY", "FLISTADD leaver %s a",
		"FNOTIFY leaver a like %s",
	}
	for _, moment := range []string{"in the log", "in tables", "power fails during the sweep"} {
		t.Run(moment, func(t *testing.T) {
			s, kept := startReading(t, "leaver a circle"), crypto.Text()
			s.do("FPUBLISH a %s ID other", kept)
			texts := make([]string, len(writes))
			for i, write := range writes {
				texts[i] = crypto.Text()
				s.do(write, texts[i])
				if moment != "in the log" {
					s.restart()
				}
				require.True(t, s.onDisk(texts[i]), "before: %s", write)
			}
			s.times(300, "FPUBLISH leaver text")
			s.times(300, "FREPOST fan# plain")
			s.run("FDEL deleted", "FERASE leaver")
			if moment == "power fails during the sweep" {
				s.losePower()
			}
			s.lists("other", "FTIMELINE r")
			s.awaitSweeps()
			for i, text := range texts {
				// Files that are no longer live are unlinked in the background.
				s.eventually("no file has the text of "+writes[i], func() bool { return !s.onDisk(text) })
			}
			require.True(t, s.onDisk(kept))
		})
	}
}
