package transfer

import (
	"io"
	"os"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/schollz/progressbar/v3"
)

const (
	unknownSize = -1
	// Progress is redrawn this often on a terminal, and in a log.
	terminalProgress, loggedProgress = 100 * time.Millisecond, 10 * time.Second
	// firstProgress is how long it takes for a rate to mean something.
	firstProgress = time.Second
)

// progress shows the bytes written to it as a bar on standard error. It is not worth failing for.
type progress struct {
	bar   *progressbar.ProgressBar
	start time.Time
	bytes int64
}

// ShowProgress draws a bar for size bytes, which moves as they are written to it.
func ShowProgress(size int64) (_ io.Writer, erase func()) {
	p := newProgress(size)
	return p, p.clear
}

func newProgress(size int64) *progress {
	interval := loggedProgress
	if isatty.IsTerminal(os.Stderr.Fd()) {
		interval = terminalProgress
	}
	bar := progressbar.NewOptions64(size, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionThrottle(interval),
		progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish())
	bar.StartWithoutRender()
	return &progress{bar: bar, start: time.Now()}
}

func (p *progress) Write(data []byte) (int, error) {
	if p.bytes += int64(len(data)); time.Since(p.start) >= firstProgress {
		_ = p.bar.Set64(p.bytes)
	}
	return len(data), nil
}

func (p *progress) clear() {
	if p != nil {
		_ = p.bar.Clear()
	}
}
