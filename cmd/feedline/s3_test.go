//go:build clients

package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"feedline/engine/object"
	"feedline/engine/object/objecttest"
	"feedline/persist/bucket"
	"feedline/server/nodetest"
)

func TestS3(t *testing.T) {
	s3 := nodetest.StartS3(t)
	open := func(t *testing.T, url string) object.Store {
		store, err := bucket.Open(t.Context(), url)
		require.NoError(t, err)
		return store
	}

	t.Run("keeps the contract", func(t *testing.T) {
		require.NoError(t, open(t, s3.URL("contract-neighbour")).Put(t.Context(), "unseen", nil))
		objecttest.CheckContract(t, open(t, s3.URL("contract")))
	})

	t.Run("lists past one page", func(t *testing.T) {
		const objects = 1001
		store := open(t, s3.URL("pages"))
		var puts errgroup.Group
		puts.SetLimit(8)
		for i := range objects {
			puts.Go(func() error { return store.Put(t.Context(), fmt.Sprint(i%3, "/", i), nil) })
		}
		require.NoError(t, puts.Wait())
		require.Len(t, objecttest.Sizes(t, store, ""), objects)
	})

	t.Run("a missing bucket is not a missing key", func(t *testing.T) {
		url := strings.Replace(s3.URL("x"), "feedline", "absent", 1)
		_, err := open(t, url).Get(t.Context(), "key")
		require.ErrorContains(t, err, "bucket does not exist")
		require.NotErrorIs(t, err, object.ErrNotFound)
	})

	t.Run("a wrong key fails SAVE and is not shown", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-"+nodetest.S3Secret)
		server := nodetest.Spawn(t, "--backup-url", s3.URL("denied"), "--backup-every=0")
		reply := server.Dial().Do("SAVE").Text
		require.Contains(t, reply, "SignatureDoesNotMatch")
		require.NotContains(t, reply+server.Log(), nodetest.S3Secret)
	})

	t.Run("backs up and restores", func(t *testing.T) {
		log := checkBackupAndRestore(t, s3.URL("round"))
		require.NotContains(t, log, nodetest.S3Secret)
		for line := range strings.Lines(log) {
			require.True(t, json.Valid([]byte(line)), "not the server's own line: %s", line)
		}
	})

	t.Run("holds the archive", func(t *testing.T) { checkArchive(t, s3.URL("archive")) })

	t.Run("restores a file of several pieces", func(t *testing.T) {
		value, dir := make([]byte, 5<<20), t.TempDir()
		_, _ = rand.Read(value) // it never fails
		conn := nodetest.Spawn(t, "--backup-url", s3.URL("large"), "--backup-every=0").Dial()
		require.Equal(t, "+OK", conn.Do("SET", "key", string(value)).String())
		conn.Expect("SAVE", "+OK")
		runRestore(t, s3.URL("large"), "--dir", dir).requireOK(t, "restored")
		require.True(t, string(value) == nodetest.Spawn(t, "--dir", dir).Dial().Do("GET", "key").Text)
	})
}
