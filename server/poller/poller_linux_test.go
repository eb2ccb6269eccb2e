package poller

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASocketIsReportedOnceForEachWatch(t *testing.T) {
	p, err := New()
	require.NoError(t, err)
	reports := make(chan int64)
	go func() {
		p.Run(func(id int64) { reports <- id })
		close(reports)
	}()
	in, out, err := os.Pipe()
	require.NoError(t, err)
	defer in.Close()
	raw, err := in.SyscallConn()
	require.NoError(t, err)

	const wide = 1<<40 | 1<<31
	require.NoError(t, p.Watch(raw, wide))
	require.NoError(t, out.Close())
	require.EqualValues(t, wide, <-reports)
	require.NoError(t, p.Watch(raw, 2))
	require.EqualValues(t, 2, <-reports)
	p.Close()
	_, open := <-reports
	require.False(t, open)
	require.Error(t, p.Watch(raw, 3))
}
