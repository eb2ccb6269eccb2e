package nodetest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Identity is a self-signed certificate for loopback, good as a server's, a client's and their authority's.
type Identity struct {
	Certificate       tls.Certificate
	Pool              *x509.CertPool // trusts this certificate alone
	CertFile, KeyFile string
}

// NewIdentity makes a new key each time.
func NewIdentity(t testing.TB) Identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(24 * time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
	}
	template.Subject.CommonName = "feedline test"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyBytes, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)

	id := Identity{Pool: x509.NewCertPool(), CertFile: writePEM(t, "CERTIFICATE", certificate), KeyFile: writePEM(t, "PRIVATE KEY", keyBytes)}
	id.Certificate, err = tls.LoadX509KeyPair(id.CertFile, id.KeyFile)
	require.NoError(t, err)
	id.Pool.AddCert(id.Certificate.Leaf)
	return id
}

func writePEM(t testing.TB, kind string, der []byte) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	return path
}
