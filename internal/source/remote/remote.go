// Package remote asks servers which version of a source is current, and downloads it. It unpacks nothing.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Masterminds/semver/v3"

	"slipway.dev/slipway/internal/mask"
	"slipway.dev/slipway/internal/source"
)

// Limits on one call, over all of its requests.
const (
	MaxBytes = 64 << 20
	MaxTime  = time.Minute
	// MaxSilence is how long a server may take to accept a connection, and to begin an answer.
	MaxSilence = 15 * time.Second

	maxMessage = 300
)

// Client reaches one source.
type Client struct {
	// URL is the source's. Credentials go to its host and port, and nowhere else but to the token service that a registry names.
	URL         string
	Credentials Credentials
	// Reach is nil if any address may be reached.
	Reach     *Reach
	PlainHTTP bool
}

// Pin is one version of a source.
type Pin struct {
	// Version is the tag, branch or chart version that was chosen, and Revision a commit or a digest.
	Version, Revision string
}

// call bounds some requests, and words their failure. An error that waiting will not end is a *source.InvalidError.
func call[T any](ctx context.Context, c Client, do func(context.Context, *meter) (T, error)) (result T, err error) {
	if err := c.Reach.check(c.URL); err != nil {
		return result, err
	}
	bounded, cancel := context.WithTimeout(ctx, MaxTime)
	defer cancel()
	m := &meter{}
	result, err = do(bounded, m)
	if err == nil {
		return result, nil
	}
	if ctx.Err() != nil {
		return result, ctx.Err()
	}
	// Libraries do not all wrap the errors of the transport that they are given.
	if refusal := m.refusal.Load(); refusal != nil {
		err = *refusal
	} else if bounded.Err() != nil {
		err = fmt.Errorf("the download takes more than the limit of %s", MaxTime)
	}
	return result, c.explain(err)
}

// explain drops a request's URL, whose query may be a signature, and hides the credentials that a server has echoed.
func (c Client) explain(err error) error {
	_, invalid := errors.AsType[*source.InvalidError](err)
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		invalid, err = true, fmt.Errorf("%w; give its CA as ca.crt in the source's Secret", err)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		err = fmt.Errorf("the server has not answered within %s: %w", MaxSilence, err)
	}
	message := strings.Join(strings.Fields(mask.New(c.Credentials.secrets()).Replace(err.Error())), " ")
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
	}
	if invalid {
		return source.Invalidf("%s", message)
	}
	return errors.New(message)
}

// meter counts what one call has read, and keeps the first reason for which it was cut short.
type meter struct {
	bytes   atomic.Int64
	refusal atomic.Pointer[error]
}

func (m *meter) refuse(err error) error {
	m.refusal.CompareAndSwap(nil, &err)
	return err
}

func (m *meter) tooLarge() error {
	return m.refuse(source.Invalidf("the download is larger than the limit of %d MiB", MaxBytes>>20))
}

type meteredReader struct {
	io.ReadCloser
	meter *meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.meter.bytes.Add(int64(n)) > MaxBytes {
		return 0, r.meter.tooLarge()
	}
	return n, err
}

// IsVersion reports whether a chart's version is one, and no range.
func IsVersion(text string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(text, "v"))
	return err == nil
}

// Highest returns the highest of some versions that is in a range. The range "" has all but pre-releases.
func Highest(versions []string, wanted string) (string, error) {
	wanted = cmp.Or(wanted, "*")
	if slices.Contains(versions, wanted) {
		return wanted, nil
	}
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", source.Invalidf("it has no %q, and that is no range of versions", wanted)
	}
	parsed := map[string]*semver.Version{}
	for _, text := range versions {
		// A number alone is more likely a build or a date than a version.
		if v, err := semver.NewVersion(text); err == nil && strings.Contains(text, ".") {
			parsed[text] = v
		}
	}
	sorted := slices.SortedFunc(maps.Keys(parsed), func(a, b string) int {
		return cmp.Or(parsed[b].Compare(parsed[a]), cmp.Compare(len(b), len(a)), cmp.Compare(a, b))
	})
	if i := slices.IndexFunc(sorted, func(text string) bool { return constraint.Check(parsed[text]) }); i >= 0 {
		return sorted[i], nil
	}
	if len(sorted) == 0 {
		return "", source.Invalidf("it has no version %s, nor any other", wanted)
	}
	return "", source.Invalidf("it has no version %s; the highest are %s", wanted,
		strings.Join(sorted[:min(len(sorted), 3)], ", "))
}
