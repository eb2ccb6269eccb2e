package bucket_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"feedline/engine/object"
	"feedline/engine/object/objecttest"
	"feedline/persist/bucket"
)

func open(t *testing.T, address string) object.Store {
	t.Helper()
	store, err := bucket.Open(t.Context(), address)
	require.NoError(t, err)
	return store
}

func TestFolderKeepsTheContract(t *testing.T) {
	objecttest.CheckContract(t, open(t, "file://"+t.TempDir()+"/not/yet"))
}

func TestTheTestsOwnStoreKeepsTheContract(t *testing.T) {
	objecttest.CheckContract(t, objecttest.NewFaulty(new(objecttest.Memory)))
}

func TestFolderIsPrivateAndMadeByTheFirstWrite(t *testing.T) {
	root := filepath.Join(t.TempDir(), "a b")
	store := open(t, "file://"+root)
	require.Empty(t, objecttest.Sizes(t, store, ""))
	require.NoDirExists(t, root)
	require.NoError(t, store.Put(t.Context(), "x/one", []byte("1")))
	require.NoError(t, store.PutIfAbsent(t.Context(), "x/two", []byte("2")))
	for name, mode := range map[string]os.FileMode{"": 0o700, "x": 0o700, "x/one": 0o600, "x/two": 0o600} {
		info, err := os.Stat(filepath.Join(root, name))
		require.NoError(t, err)
		require.Equal(t, mode, info.Mode().Perm(), name)
	}
	files, err := os.ReadDir(filepath.Join(root, "x"))
	require.NoError(t, err)
	require.Len(t, files, 2)
}

func TestFolderHidesUnfinishedFilesAndRemovesOldOnes(t *testing.T) {
	root := t.TempDir()
	fresh, old := filepath.Join(root, "a.18f0123456789abc.tmp"), filepath.Join(root, "b.18f0123456789abc.tmp")
	require.NoError(t, os.WriteFile(fresh, nil, 0o600))
	require.NoError(t, os.WriteFile(old, nil, 0o600))
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*time.Hour)))
	require.Empty(t, objecttest.Sizes(t, open(t, "file://"+root), ""))
	require.FileExists(t, fresh)
	require.NoFileExists(t, old)
}

func TestFolderThatCannotBeListedIsNotEmpty(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Symlink("loop", filepath.Join(root, "loop")))
	var failure error
	for _, err := range open(t, "file://"+root).List(t.Context(), "loop/") {
		failure = err
	}
	require.ErrorContains(t, failure, "cannot list")
}

// isolate keeps the SDK from the machine's own settings, and from every address but a test's endpoint.
func isolate(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_REGION": "", "AWS_DEFAULT_REGION": "",
	} {
		t.Setenv(name, value)
	}
}

func TestBadURLsAreExplainedWithoutTheirSecrets(t *testing.T) {
	isolate(t)
	const endpoint = "endpoint=http://127.0.0.1:1"
	for address, want := range map[string]string{
		"/var/backups":                                 "file:///folder",
		"gs://bucket":                                  "no known kind",
		"file://var/backups":                           "three slashes",
		"file:backups":                                 "three slashes",
		"file:///backups?x=hunter2":                    "no options",
		"file:///backups#1":                            "%23",
		"file://" + os.DevNull:                         "not a folder",
		"s3://key:hunter2@b?" + endpoint:               "no keys",
		"s3://key:hunter2/x@b?" + endpoint:             "not a URL",
		"s3:///prefix?" + endpoint:                     "s3://bucket/prefix",
		"s3://127.0.0.1:1/b?" + endpoint:               "?endpoint=",
		"s3://b?" + endpoint:                           "needs a region",
		"s3://b?secret=hunter2&" + endpoint:            `unknown query parameter "secret"`,
		"s3://b?endpoint=127.0.0.1:1":                  "https://host:port",
		"s3://b?endpoint=http://k:hunter2@127.0.0.1:1": "https://host:port",
	} {
		_, err := bucket.Open(t.Context(), address)
		require.ErrorContains(t, err, want, address)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.Equal(t, "s3://b/x/y", open(t, "s3://b/x//y/?region=r&"+endpoint).String())
}
