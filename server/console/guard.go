package console

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// securityHeaders let the page load only its own files, keep strings from becoming markup, and keep other sites from framing it.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cache-Control":                "no-store",
}

const protectedMode = "Feedline is in protected mode: it has no password, so its console serves loopback clients only. " +
	"Restart it with --requirepass, or require client certificates with --tls-ca-cert-file."

// guard turns away the clients and host names that get nothing, not even the page.
func (c *Console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		client, _ := netip.ParseAddrPort(r.RemoteAddr) // the zero address is not loopback
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !c.config.Trusts(net.IP(client.Addr().AsSlice())):
			http.Error(w, protectedMode, http.StatusForbidden)
		case !c.answersTo(host):
			http.Error(w, fmt.Sprintf("The console does not answer to the name %.100q. Use an IP address, or allow the name with --console-host.", host),
				http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// answersTo defeats DNS rebinding, in which another site points its own name at this port. That cannot be done with an address.
func (c *Console) answersTo(host string) bool {
	is := func(name string) bool { return name != "" && strings.EqualFold(name, host) }
	if _, err := netip.ParseAddr(host); err == nil || is("localhost") || slices.ContainsFunc(c.config.Hosts, is) {
		return true
	}
	return c.config.TLS != nil && slices.ContainsFunc(c.config.TLS.Certificates, func(own tls.Certificate) bool {
		return own.Leaf != nil && own.Leaf.VerifyHostname(host) == nil
	})
}
