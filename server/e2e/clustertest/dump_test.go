package clustertest

import (
	"net"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/model"
	"feedline/server/model/checker"
	"feedline/server/model/generator"
	"feedline/server/nodetest"
	"feedline/server/nodetest/goredis"
)

func TestASingleNodesDumpLoadsThroughAFollower(t *testing.T) {
	single, m := nodetest.Start(t), model.New()
	client := goredis.Client(single)
	for _, write := range generator.History(1, 300) {
		require.NoError(t, m.Check(write, checker.Send(t.Context(), client, write)))
	}
	c := startCluster(t, patient)
	_, first, second := c.roles()
	file := filepath.Join(t.TempDir(), "dump.jsonl")
	transfer := func(address string, args ...string) {
		_, port, _ := net.SplitHostPort(address)
		output, err := exec.Command(nodetest.Binary(t), append(args, file, "--port", port)...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	transfer(single.Addr(), "export")
	transfer(first.Addr(), "import", "dump")

	second.requireModel(m)
	c.requireSameData()
}
