package remote

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"slipway.dev/slipway/internal/source"
)

var errNoTLS = errors.New("a registry without TLS needs plainHTTP: true")

// guard is the transport of every request for a source. It sees each redirect as a request of its own.
type guard struct {
	client Client
	own    *url.URL
	meter  *meter
	next   *http.Transport
}

func (c Client) transport(m *meter) (*guard, error) {
	own, err := parse(c.URL)
	if err != nil {
		return nil, err
	}
	config, err := c.Credentials.tlsConfig()
	if err != nil {
		return nil, err
	}
	return &guard{client: c, own: own, meter: m, next: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: MaxSilence}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: MaxSilence, ResponseHeaderTimeout: MaxSilence,
		// The transport lasts for one call.
		DisableKeepAlives: true,
		// Some servers label a .tgz as encoded with gzip. Decoded, it would have another digest.
		DisableCompression: true,
	}}, nil
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	own := g.own
	if err := g.client.Reach.allowFor(own, r.URL); err != nil {
		return nil, g.meter.refuse(err)
	}
	if r.URL.Scheme == "http" && own.Scheme == "oci" && !g.client.PlainHTTP && !isLoopback(r.URL.Hostname()) {
		return nil, errNoTLS
	}
	if credentials := g.client.Credentials; own.Scheme == r.URL.Scheme && hostOf(own) == hostOf(r.URL) {
		r = r.Clone(r.Context())
		if credentials.BearerToken != "" {
			r.Header.Set("Authorization", "Bearer "+credentials.BearerToken)
		} else if credentials.Password != "" {
			r.SetBasicAuth(credentials.Username, credentials.Password)
		}
	}
	response, err := g.nextFor(r.URL).RoundTrip(r)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		// A registry may be tried without TLS next, and the failure of that would hide this one.
		return nil, g.meter.refuse(err)
	} else if err != nil {
		return nil, err
	}
	if response.ContentLength > MaxBytes && r.Method != http.MethodHead {
		_ = response.Body.Close()
		return nil, g.meter.tooLarge()
	}
	response.Body = meteredReader{response.Body, g.meter}
	return response, nil
}

// nextFor keeps the client's certificate from other hosts.
func (g *guard) nextFor(u *url.URL) *http.Transport {
	if hostOf(u) == hostOf(g.own) {
		return g.next
	}
	anonymous := g.next.Clone()
	anonymous.TLSClientConfig.Certificates = nil
	return anonymous
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}

// statusError words an answer that is no success. It leaves out the body, which is not the user's to read.
func statusError(code int, credentials Credentials) error {
	status := fmt.Sprintf("%d %s", code, http.StatusText(code))
	switch {
	case code != http.StatusUnauthorized && code != http.StatusForbidden && code != http.StatusNotFound:
		return fmt.Errorf("the server answers %s", status)
	case code == http.StatusNotFound:
		return source.Invalidf("the server does not have it (%s)", status)
	case credentials.Password+credentials.BearerToken == "":
		return source.Invalidf("the server asks for credentials (%s): name a Secret that has them", status)
	}
	return source.Invalidf("the server refuses the credentials (%s)", status)
}

// File is a download from a chart repository.
type File struct {
	Data []byte
	// Digest is DigestOf the data.
	Digest, ETag string
}

// DigestOf returns the digest of some bytes, as indexes and registries write it.
func DigestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Get downloads a file. It returns last again if the server says that this is still current.
func (c Client) Get(ctx context.Context, address string, last File) (File, error) {
	return call(ctx, c, func(ctx context.Context, m *meter) (File, error) {
		transport, err := c.transport(m)
		if err != nil {
			return File{}, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return File{}, source.Invalidf("it is no URL")
		}
		if last.ETag != "" {
			request.Header.Set("If-None-Match", last.ETag)
		}
		response, err := (&http.Client{Transport: transport}).Do(request)
		if err != nil {
			return File{}, err
		}
		defer func() { _ = response.Body.Close() }()
		switch {
		case response.StatusCode == http.StatusNotModified && last.ETag != "":
			return last, nil
		case response.StatusCode != http.StatusOK:
			return File{}, statusError(response.StatusCode, c.Credentials)
		}
		data, err := io.ReadAll(response.Body)
		return File{Data: data, Digest: DigestOf(data), ETag: response.Header.Get("ETag")}, err
	})
}
