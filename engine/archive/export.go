package archive

import (
	"context"
	"fmt"
	"time"

	"feedline/engine/feed/schema/export"
)

// staleExportAge is when an export's pin is taken for one that a crash has left.
const staleExportAge = 48 * time.Hour

const exportHolder = "export"

// Exporting pins what a snapshot points to. If the bucket does not answer, the export goes on, as it may need no body from there.
func (a *Archive) Exporting(snapshot func()) (from export.Fetching, release func()) {
	from = export.Fetching{New: a.NewFetcher, WindowBytes: a.batchBytes()}
	h := a.header()
	if h == nil || h.Segments == 0 {
		snapshot()
		return from, func() {}
	}
	key := fmt.Sprintf("%s%s/%s-%d-%d", pinsPrefix, exportHolder, a.config.Node, a.config.Engine.Now(), a.exports.Add(1))
	ctx, cancel := context.WithTimeout(a.stopping, a.config.FetchTimeout)
	defer cancel()
	pinned := a.pinFrom(ctx, key, h) == nil
	if snapshot(); pinned {
		_ = writeNote(ctx, a.bucket.Put, key, pinOf(h, h.Version, a.header().Version)) // without this it only keeps more
	}
	return from, func() { a.unpin(key) }
}

func (a *Archive) dropStaleExports(ctx context.Context) error {
	for info, err := range a.bucket.List(ctx, pinsPrefix+exportHolder+"/") {
		if err == nil && time.UnixMilli(a.config.Engine.Now()).Sub(info.Modified) > staleExportAge {
			err = a.bucket.Delete(ctx, info.Key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
