package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// tlsFlags secure the port that clients use.
type tlsFlags struct {
	CertFile   string `placeholder:"FILE" help:"Server certificate, in PEM. With it, the port speaks only TLS."`
	KeyFile    string `placeholder:"FILE" help:"The certificate's private key, in PEM."`
	CACertFile string `name:"ca-cert-file" placeholder:"FILE" help:"Require a client certificate signed by one of these authorities."`
}

// config is nil when TLS is off.
func (f tlsFlags) config() (*tls.Config, error) {
	if f == (tlsFlags{}) {
		return nil, nil
	}
	if f.CertFile == "" || f.KeyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert-file and --tls-key-file")
	}
	certificates, authorities, err := f.load("--tls-cert-file and --tls-key-file")
	config := &tls.Config{Certificates: certificates, ClientCAs: authorities, MinVersion: tls.VersionTLS12}
	if authorities != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return config, err
}

// load reads the files that are given. flags names the certificate and its key in an error.
func (f tlsFlags) load(flags string) (certificates []tls.Certificate, authorities *x509.CertPool, err error) {
	if f.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.CertFile, f.KeyFile)
		if err != nil {
			return nil, nil, fmt.Errorf("load %s: %w", flags, err)
		}
		certificates = append(certificates, certificate)
	}
	if f.CACertFile != "" {
		authorities, err = loadAuthorities(f.CACertFile)
	}
	return certificates, authorities, err
}

func loadAuthorities(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return pool, nil
}
