package overwrites

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/keyspace/layout"
	"feedline/engine/kv/kvtest"
)

const smallestLimit = segments * minSegmentBytes

func value(version uint64, padding int) []byte {
	v := make([]byte, layout.HeaderBytes+padding)
	binary.BigEndian.PutUint64(v[1:], version)
	return v
}

func open(t *testing.T, store *kvtest.Store) *Log {
	l, err := Open(store)
	require.NoError(t, err)
	l.SetLimit(smallestLimit)
	return l
}

// commit has each record replace the version before its own.
func commit(t *testing.T, l *Log, store *kvtest.Store, writeBack WriteBack, records ...Record) (added bool) {
	b, batch := l.Begin(), store.NewBatch()
	for _, r := range records {
		added = b.Add(r, layout.Version(r.Value)-1)
	}
	b.Seal(batch, writeBack)
	require.NoError(t, batch.Commit())
	b.Install()
	return added
}

func cleanAll(t *testing.T, l *Log, store *kvtest.Store, writeBack WriteBack) {
	for found := true; found; {
		b, batch := l.Begin(), store.NewBatch()
		var err error
		found, err = b.Clean(batch, 10_000, writeBack)
		require.NoError(t, errors.Join(err, batch.Commit()))
		b.Install()
	}
}

func TestAValueIsTheNewestUpToAVersionAlsoAfterAReplay(t *testing.T) {
	store, key := kvtest.New(), []byte("k")
	l := open(t, store)
	commit(t, l, store, nil, Record{0, key, value(3, 0)}, Record{1, key, value(4, 0)}, Record{0, nil, value(5, 0)})
	commit(t, l, store, nil, Record{0, key, value(7, 0)})
	for _, view := range []View{l.NewView(), open(t, store).NewView()} {
		for version, want := range map[uint64]uint64{2: 1, 3: 3, 6: 3, 7: 7, 9: 7} {
			require.Equal(t, value(want, 0), view.Latest(0, key, value(1, 0), version))
		}
		require.Equal(t, value(4, 0), view.Latest(1, key, value(1, 0), 9))
		require.Equal(t, value(5, 0), view.Latest(0, nil, value(1, 0), 9))
		require.Equal(t, value(8, 0), view.Latest(0, key, value(8, 0), 9), "it was stored since")
		require.Nil(t, view.Latest(0, key, nil, 9), "it was deleted since")
	}
}

func TestOnlySmallValuesOfKeysThatChangeOftenAreTaken(t *testing.T) {
	l := open(t, kvtest.New())
	require.True(t, l.Begin().Add(Record{Value: value(10_000, 100)}, 9000))
	require.False(t, l.Begin().Add(Record{Value: value(10_000, 100)}, 1))
	require.False(t, l.Begin().Add(Record{Value: value(2, maxRecordBytes)}, 1))
	l.SetLimit(smallestLimit - 1)
	require.False(t, l.Begin().Add(Record{Value: value(2, 100)}, 1))
}

func TestEveryRecordIsOfferedOnceBeforeItsRowGoes(t *testing.T) {
	store, offered := kvtest.New(), uint64(0)
	l := open(t, store)
	writeBack := func(records []Record) error {
		for _, r := range records {
			offered += 2
			require.Equal(t, offered, layout.Version(r.Value))
		}
		return nil
	}
	for version := uint64(2); version <= 4000; version += 2 {
		require.True(t, commit(t, l, store, writeBack, Record{0, fmt.Append(nil, version), value(version, 1000)}))
		require.GreaterOrEqual(t, uint64(len(store.Rows)), (version-offered)/2)
		require.LessOrEqual(t, l.Bytes(), int64(smallestLimit))
	}
	require.Less(t, len(store.Rows), smallestLimit/1000)
	cleanAll(t, l, store, writeBack)
	require.EqualValues(t, 4000, offered)
	require.Empty(t, store.Rows)
	require.Zero(t, l.Bytes())
}

func TestReplacedRecordsAreNotOffered(t *testing.T) {
	store := kvtest.New()
	l := open(t, store)
	for version := range uint64(10) {
		commit(t, l, store, nil, Record{0, []byte("k"), value(version+2, 0)})
	}
	for _, l := range []*Log{l, open(t, store)} {
		var offered []Record
		cleanAll(t, l, kvtest.New(), func(records []Record) error {
			offered = append(offered, records...)
			return nil
		})
		require.Equal(t, []Record{{0, []byte("k"), value(11, 0)}}, offered)
	}
}

func TestNothingIsDroppedWhileWritingBackFails(t *testing.T) {
	store, version := kvtest.New(), uint64(2)
	l := open(t, store)
	failing := func([]Record) error { return errors.New("the disk failed") }
	for commit(t, l, store, failing, Record{0, fmt.Append(nil, version), value(version, 1000)}) {
		version += 2
	}
	require.True(t, l.Full())
	require.Len(t, store.Rows, int(version/2-1))
	require.Equal(t, value(2, 1000), open(t, store).NewView().Latest(0, []byte("2"), value(0, 0), math.MaxUint64))
}

func TestAMalformedRowIsRefused(t *testing.T) {
	key, row := string(appendRowKey(nil, 0)), string(Record{0, []byte("k"), value(1, 0)}.appendTo(nil))
	for _, rows := range []kvtest.Rows{
		{key: row[:len(row)-1]}, {key: row + "\x00"}, {key: "\x10" + row[1:]}, {key[:5]: row},
		{key: string(Record{Value: []byte("short")}.appendTo(nil))},
	} {
		_, err := Open(rows)
		require.ErrorIs(t, err, layout.ErrCorrupt)
	}
}
