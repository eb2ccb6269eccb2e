// Package offsite keeps backups in an object store, and restores them.
//
//	backups/LINEAGE/manifests/TIME_CHAIN        a backup: its files and their checksums
//	backups/LINEAGE/chains/CHAIN/open           there while the chain takes new backups
//	backups/LINEAGE/chains/CHAIN/FILE.DIGEST.N  piece N of a file
//
// A lineage is a single node or a cluster, and never touches another's keys. A
// chain is the backups that one data folder made, which share their tables.
// Pebble's file numbers repeat between folders and after a rollback, so a
// file's key has its digest too.
//
// The manifest is written last and deleted first. No lock is needed, though
// two members may both think that they lead, or stall for any time:
//
//   - A backup is deleted only when enough newer ones have been seen whole.
//   - Only its maker, which does one thing at a time, deletes from an open chain.
//   - Another member deletes "open", then looks for the chain's manifests, and
//     empties it if there are none. The maker writes its manifest, then looks
//     for "open", and takes the backup back if that is gone. One of the two
//     must see what the other did, and a chain is never opened again.
package offsite

import (
	"regexp"
	"strconv"
	"time"

	"feedline/persist"
)

const (
	root     = "backups/"
	openMark = "open"
)

// Keys of any other form are someone else's, and are left alone.
var (
	manifestKey = regexp.MustCompile(`^backups/(\w+)/manifests/([0-9TZ.]+)_([\w-]+)$`)
	chainKey    = regexp.MustCompile(`^backups/(\w+)/chains/([\w-]+)/(?:open|([\w.-]+)\.([0-9a-f]{64})\.\d+)$`)
)

// chainName is a chain's lineage and its name there, which starts with its maker's identity.
type chainName struct{ lineage, name string }

func (c chainName) prefix() string { return root + c.lineage + "/chains/" + c.name + "/" }

func (c chainName) pieceKey(id fileID, piece int64) string {
	return c.prefix() + id.name + "." + id.digest + "." + strconv.FormatInt(piece, 10)
}

// fileID names a file's contents in a chain. It is zero for the open mark.
type fileID struct{ name, digest string }

func parseChainKey(key string) (_ chainName, _ fileID, ok bool) {
	match := chainKey.FindStringSubmatch(key)
	if match == nil {
		return chainName{}, fileID{}, false
	}
	return chainName{match[1], match[2]}, fileID{match[3], match[4]}, true
}

// Backup is one that the object store lists.
type Backup struct {
	Time time.Time
	// Bytes is the size of the data folder that it makes.
	Bytes int64
	// Fault says why it cannot be restored, or is nil.
	Fault error

	chain chainName
}

// Lineage names the node or cluster that made it.
func (b Backup) Lineage() string { return b.chain.lineage }

// Name is what a restore picks it by.
func (b Backup) Name() string { return b.Lineage() + "/" + b.stamp() }

func (b Backup) stamp() string { return b.Time.UTC().Format(persist.BackupLayout) }

func (b Backup) key() string { return manifestPrefix(b.Lineage()) + b.stamp() + "_" + b.chain.name }

func manifestPrefix(lineage string) string { return root + lineage + "/manifests/" }

func parseManifestKey(key string) (_ Backup, ok bool) {
	match := manifestKey.FindStringSubmatch(key)
	if match == nil {
		return Backup{}, false
	}
	at, err := time.Parse(persist.BackupLayout, match[2])
	return Backup{Time: at, chain: chainName{match[1], match[3]}}, err == nil
}
