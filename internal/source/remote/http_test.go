package remote

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"

	"slipway.dev/slipway/internal/source/sourcetest"
)

// getOver reads a URL through a client's guard, over the given connection and no other.
func getOver(ctx context.Context, c Client, m *meter, conn net.Conn, address string) error {
	g, errGuard := c.transport(m)
	request, errRequest := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err := errors.Join(errGuard, errRequest); err != nil {
		return err
	}
	g.next.Proxy, g.next.DialContext = nil, func(context.Context, string, string) (net.Conn, error) { return conn, nil }
	response, err := (&http.Client{Transport: g}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

func TestGet(t *testing.T) {
	archive := sourcetest.Files{"a": "a"}.Archive(t)
	last := File{Data: []byte("last"), ETag: `"1"`}
	for name, tt := range map[string]struct {
		handler http.HandlerFunc
		want    File
		err     outcome
	}{
		"changed": {handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("ETag", `"2"`)
			_, _ = io.WriteString(w, "new")
		}, want: File{[]byte("new"), DigestOf([]byte("new")), `"2"`}},
		"unchanged": {handler: func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("If-None-Match") == last.ETag && r.Header.Get("Authorization") == "Bearer s3cret" {
				w.WriteHeader(http.StatusNotModified)
			}
		}, want: last},
		"an archive that is labelled as encoded": {handler: func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(archive)
		}, want: File{Data: archive, Digest: DigestOf(archive)}},
		"endless": {handler: func(w http.ResponseWriter, _ *http.Request) {
			for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(chunk)
			}
		}, err: invalid("larger than the limit of 64 MiB")},
	} {
		t.Run(name, func(t *testing.T) {
			s := sourcetest.NewCharts(t)
			s.Fail(tt.handler)
			got, err := Client{URL: s.URL, Credentials: Credentials{BearerToken: "s3cret"}}.Get(t.Context(), s.URL+"/shop.tgz", last)
			tt.err.check(t, err)
			if err == nil && (!bytes.Equal(got.Data, tt.want.Data) || got.Digest != tt.want.Digest || got.ETag != tt.want.ETag) {
				t.Errorf("got %.80q, want %q", got, tt.want)
			}
		})
	}
}

func TestClientCertificateStaysWithItsHost(t *testing.T) {
	public, private, errKey := ed25519.GenerateKey(nil)
	certificate, errCertificate := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	key, errMarshal := x509.MarshalPKCS8PrivateKey(private)
	outcome{}.check(t, errors.Join(errKey, errCertificate, errMarshal))

	own, other := sourcetest.NewCharts(t), sourcetest.NewCharts(t)
	ownURL, ca := own.ServeTLS()
	otherURL, _ := other.ServeTLS()
	var shownToOwn, shownToOther atomic.Bool
	own.Fail(func(w http.ResponseWriter, r *http.Request) {
		shownToOwn.Store(len(r.TLS.PeerCertificates) > 0)
		http.Redirect(w, r, otherURL, http.StatusFound)
	})
	other.Fail(func(_ http.ResponseWriter, r *http.Request) { shownToOther.Store(len(r.TLS.PeerCertificates) > 0) })
	_, err := Client{URL: ownURL, Credentials: Credentials{
		CA:          ca,
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	}}.Get(t.Context(), ownURL, File{})
	outcome{}.check(t, err)
	if !shownToOwn.Load() || shownToOther.Load() {
		t.Errorf("shown to its own host: %t; to another: %t", shownToOwn.Load(), shownToOther.Load())
	}
}
