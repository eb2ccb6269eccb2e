package hazards

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// errorReply is a redis.Error.
type errorReply string

func (e errorReply) Error() string { return string(e) }
func (errorReply) RedisError()     {}

func TestTheRowsFlagNamesEveryHazard(t *testing.T) {
	var rows []string
	for _, h := range hazards() {
		rows = append(rows, h.row)
	}
	flag, _ := reflect.TypeFor[Scenario]().FieldByName("Rows")
	require.Equal(t, "rows="+strings.Join(rows, ","), flag.Tag.Get("set"))
}

func TestARefusalPassesOnlyIfItNamesTheLimitAndTheSizeIsPastIt(t *testing.T) {
	h, stated := hazard{accepted: 100}, fmt.Errorf("DEL: %w", errorReply("ERR at most 20000 units of work"))
	require.True(t, h.isStatedRefusal(stated, 101))
	require.False(t, h.isStatedRefusal(stated, 100))
	require.False(t, hazard{}.isStatedRefusal(stated, 101))
	require.False(t, h.isStatedRefusal(errorReply("ERR too large"), 101))
	require.False(t, h.isStatedRefusal(errors.New("port 20000 is closed"), 101))
	require.False(t, h.isStatedRefusal(nil, 101))
}

func TestOnlyARepeatedActionRunsAgainAndOnlyUntilItFails(t *testing.T) {
	var trial Trial
	runs := 0
	actions := firstAndRepeat("a page", func() error {
		if runs++; runs > 1+repeats {
			return io.EOF
		}
		return nil
	})
	require.NoError(t, trial.time(actions[0]))
	require.Equal(t, 1, runs)
	require.NoError(t, trial.time(actions[1]))
	require.Equal(t, 1+repeats, runs)
	require.Len(t, trial.Timings, 2)
	require.EqualError(t, trial.time(actions[1]), "a page, repeated: EOF")
	require.Equal(t, 2+repeats, runs)
}

func TestABystanderAsksOnceMoreAfterTheWorkHasEnded(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	requests := 0
	require.NoError(t, keepAsking(ctx, func() error {
		requests++
		stop()
		return nil
	}, new(float64)))
	require.Equal(t, 2, requests)
	require.ErrorIs(t, keepAsking(t.Context(), func() error { return io.EOF }, new(float64)), io.EOF)
}

func TestOnlyABusyClustersRefusalsAreTriedAgain(t *testing.T) {
	replies := []errorReply{"LOADING a snapshot", "CLUSTERDOWN no leader", "TRYAGAIN later", "ERR wrong"}
	err := new(Trial).insist(func() (err error) {
		err, replies = replies[0], replies[1:]
		return err
	})
	require.EqualError(t, err, "ERR wrong")
}

func TestAPageMustBeAboutAsLongAsItsBodies(t *testing.T) {
	page := func(bodyBytes int) io.Reader {
		body := fmt.Sprintf("$%d\r\n%s\r\n", bodyBytes, strings.Repeat("x", bodyBytes))
		return strings.NewReader(fmt.Sprintf("*%d\r\n%s", pageSize, strings.Repeat(body, pageSize)))
	}
	require.NoError(t, skipPage(page(1000), 1000))
	require.ErrorContains(t, skipPage(page(900), 1000), "its bodies alone")
	require.Error(t, skipPage(page(1200), 1000))
	require.Error(t, skipPage(strings.NewReader("-OOM no memory\r\n"), 1000))
}
