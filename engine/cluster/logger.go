package cluster

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/rs/zerolog"
)

// sampled limits warnings, which come several times a second while a node is down.
func sampled(logger zerolog.Logger) zerolog.Logger {
	return logger.Sample(zerolog.LevelSampler{WarnSampler: &zerolog.BurstSampler{Burst: 5, Period: 30 * time.Second}})
}

// raftLogger sends Raft's messages to logger, one level lower: its errors are
// failures that it retries.
func raftLogger(logger zerolog.Logger) hclog.Logger {
	l := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	l.RegisterSink(&raftSink{sampled(logger)})
	return l
}

type raftSink struct{ logger zerolog.Logger }

func (s *raftSink) Accept(_ string, level hclog.Level, message string, pairs ...any) {
	ours := zerolog.DebugLevel
	if level >= hclog.Error && !slices.ContainsFunc(pairs, isOwnClose) {
		ours = zerolog.WarnLevel
	}
	event := s.logger.WithLevel(ours)
	if !event.Enabled() {
		return
	}
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		value := pairs[1]
		if format, ok := value.(hclog.Format); ok {
			value = fmt.Sprintf(fmt.Sprint(format[0]), format[1:]...)
		}
		event.Str(fmt.Sprint(pairs[0]), fmt.Sprint(value))
	}
	event.Msg("raft: " + message)
}

// isOwnClose recognises what shutting down does to Raft's connections.
func isOwnClose(value any) bool {
	err, _ := value.(error)
	return errors.Is(err, net.ErrClosed)
}
