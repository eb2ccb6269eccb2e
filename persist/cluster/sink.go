package cluster

import (
	"errors"
	"os"

	"github.com/hashicorp/raft"
)

// sink is a snapshot being taken. Only one from the leader is written to.
type sink struct {
	snapshots *snapshotStore
	meta      raft.SnapshotMeta
	incoming  *unpacker
}

func (k *sink) ID() string { return k.meta.ID }

func (k *sink) Write(p []byte) (int, error) {
	if k.incoming == nil {
		dir, err := os.MkdirTemp(k.snapshots.folder.scratch(), "receive-")
		if err != nil {
			return 0, err
		}
		k.incoming = unpack(dir)
	}
	return k.incoming.Write(p)
}

func (k *sink) Close() error {
	if k.incoming == nil {
		return k.snapshots.record(k.meta)
	}
	if err := k.incoming.Close(); err != nil {
		return errors.Join(err, os.RemoveAll(k.incoming.dir))
	}
	if err := k.snapshots.accept(k.meta, k.incoming.dir); err != nil {
		k.snapshots.logger.Fatal().Err(err).Msg("cannot keep the leader's snapshot")
	}
	return nil
}

func (k *sink) Cancel() error {
	if k.incoming == nil {
		return nil
	}
	return errors.Join(k.incoming.Close(), os.RemoveAll(k.incoming.dir))
}
