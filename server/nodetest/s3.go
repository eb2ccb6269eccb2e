package nodetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// S3Secret is the secret key of every S3.
const S3Secret = "not-for-any-log"

// S3 is a SeaweedFS server on loopback, with one bucket.
type S3 struct{ Endpoint string }

// URL names a prefix in the bucket.
func (s S3) URL(prefix string) string {
	return "s3://feedline/" + prefix + "?region=us-east-1&endpoint=" + s.Endpoint
}

// IsolateAWS gives this process and its children the keys of S3, and keeps
// the SDK from the machine's settings and from the metadata service.
func IsolateAWS(t testing.TB) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "feedline", "AWS_SECRET_ACCESS_KEY": S3Secret, "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

// StartS3 needs weed on PATH, so its tests have the clients tag. It calls IsolateAWS, so they cannot be parallel.
func StartS3(t testing.TB) S3 {
	t.Helper()
	IsolateAWS(t)
	dir, log := t.TempDir(), &Log{}
	sockets, err := os.MkdirTemp("", "weed") // the path of a socket must be short
	require.NoError(t, err)
	args := []string{
		"-logtostderr", "server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-s3.port.iceberg=0",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-master.electionTimeout=1s",
		"-filer.localSocket=" + filepath.Join(sockets, "filer"), "-s3.localSocket=" + filepath.Join(sockets, "s3"),
	}
	ports := map[string]int{}
	for _, part := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{part + ".port", part + ".port.grpc"} {
			ports[flag] = FreePort(t)
			args = append(args, fmt.Sprintf("-%s=%d", flag, ports[flag]))
		}
	}
	server := exec.Command("weed", args...)
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	require.NoError(t, server.Start(), ".ci/run installs SeaweedFS")
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have exited already
		_ = server.Wait()         // which says that it was killed
		require.NoError(t, os.RemoveAll(sockets))
		if t.Failed() {
			t.Logf("the log of SeaweedFS:\n%s", log)
		}
	})

	address := fmt.Sprint("127.0.0.1:", ports["s3.port"])
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, Patience, 50*time.Millisecond, "SeaweedFS did not start")
	// The shell takes an address as host:port.grpcPort.
	at := func(part string) string {
		return fmt.Sprintf("-%s=127.0.0.1:%d.%d", part, ports[part+".port"], ports[part+".port.grpc"])
	}
	shell := exec.CommandContext(t.Context(), "weed", "shell", at("master"), at("filer"))
	shell.Dir, shell.Stdin = dir, strings.NewReader("s3.bucket.create -name feedline\n")
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return S3{"http://" + address}
}
