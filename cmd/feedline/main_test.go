package main

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func TestVersionIsACommandAndAFlagButNoVariable(t *testing.T) {
	t.Setenv("FEEDLINE_VERSION", "1.2.3")
	for _, arg := range []string{"version", "--version"} {
		output, err := exec.Command(nodetest.Binary(t), arg).CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Equal(t, "feedline (devel)\n", string(output))
	}
}
