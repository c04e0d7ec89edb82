package remote

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"slipway.dev/slipway/internal/source"
	"slipway.dev/slipway/internal/source/sourcetest"
)

const password = "s3cret/pass word"

var login = Credentials{Username: "ci", Password: password}

// outcome is the error that a test wants. The zero value is none.
type outcome struct {
	text    string
	invalid bool
}

func invalid(text string) outcome   { return outcome{text, true} }
func temporary(text string) outcome { return outcome{text, false} }

func (want outcome) check(t *testing.T, err error) {
	t.Helper()
	if err == nil || want.text == "" {
		if err != nil || want.text != "" {
			t.Fatalf("got the error %v, want %q", err, want.text)
		}
		return
	}
	if _, is := errors.AsType[*source.InvalidError](err); is != want.invalid || !strings.Contains(err.Error(), want.text) {
		t.Errorf("got %q (invalid: %t), want %+v", err, is, want)
	}
	if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error shows a secret: %v", err)
	}
}

// protocol is one kind of source over HTTP, with something in it.
type protocol struct {
	*sourcetest.Server
	scheme, path string
	fetch        func(context.Context, Client) error
}

// at returns the source's URL on a server.
func (p protocol) at(serverURL string) string {
	if _, host, _ := strings.Cut(serverURL, "://"); p.scheme != "" {
		serverURL = p.scheme + "://" + host
	}
	return serverURL + p.path
}

func eachProtocol(t *testing.T, test func(*testing.T, protocol)) {
	files := sourcetest.Files{"a.yaml": "a"}
	t.Run("git", func(t *testing.T) {
		g := sourcetest.NewGit(t)
		commit := g.Commit(files)
		test(t, protocol{g.Server, "", "/app", func(ctx context.Context, c Client) error {
			_, err := c.Commit(ctx, commit)
			return err
		}})
	})
	t.Run("charts", func(t *testing.T) {
		charts := sourcetest.NewCharts(t)
		charts.Publish("shop", "1.0.0", files)
		test(t, protocol{charts.Server, "", "", func(ctx context.Context, c Client) error {
			_, err := c.Get(ctx, c.URL+"/index.yaml", File{})
			return err
		}})
	})
	t.Run("registry", func(t *testing.T) {
		r := sourcetest.NewRegistry(t)
		digest := r.Push("team/app", "1", files)
		test(t, protocol{r.Server, "oci", "/team/app", func(ctx context.Context, c Client) error {
			_, err := c.Artifact(ctx, digest)
			return err
		}})
	})
}

func TestLoginAndCA(t *testing.T) {
	eachProtocol(t, func(t *testing.T, p protocol) {
		p.RequireLogin("ci", password)
		secure, ca := p.ServeTLS()
		for name, tt := range map[string]struct {
			server      string
			credentials Credentials
			want        outcome
		}{
			"login":          {p.URL, login, outcome{}},
			"no login":       {p.URL, Credentials{}, invalid("asks for credentials (401")},
			"wrong password": {p.URL, Credentials{Username: "ci", Password: "s3cret-old"}, invalid("refuses the credentials (401")},
			"wrong token":    {p.URL, Credentials{BearerToken: "s3cret-token"}, invalid("refuses the credentials (401")},
			"CA":             {secure, Credentials{Username: "ci", Password: password, CA: ca}, outcome{}},
			"no CA":          {secure, login, invalid("give its CA as ca.crt")},
			"malformed CA":   {secure, Credentials{CA: []byte("text")}, invalid("holds no certificate")},
			"malformed key":  {secure, Credentials{CA: ca, Key: []byte("s3cret")}, invalid("tls.crt and tls.key")},
		} {
			t.Run(name, func(t *testing.T) {
				tt.want.check(t, p.fetch(t.Context(), Client{URL: p.at(tt.server), Credentials: tt.credentials}))
			})
		}
	})
}

func TestFaultyServer(t *testing.T) {
	echo := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "s3cret page", code) }
	}
	eachProtocol(t, func(t *testing.T, p protocol) {
		for name, tt := range map[string]struct {
			fault http.HandlerFunc
			want  outcome
		}{
			"down":      {sourcetest.Down, temporary("EOF")},
			"broken":    {echo(http.StatusBadGateway), temporary("the server answers 502 Bad Gateway")},
			"forbidden": {echo(http.StatusForbidden), invalid("refuses the credentials (403")},
			"not found": {echo(http.StatusNotFound), invalid("does not have it (404")},
			"too large": {func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", strconv.Itoa(MaxBytes+1))
			}, invalid("larger than the limit of 64 MiB")},
			"redirects for ever": {func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, r.URL.Path+"?signature=s3cret", http.StatusFound)
			}, temporary("redirects")},
		} {
			t.Run(name, func(t *testing.T) {
				p.Fail(tt.fault)
				tt.want.check(t, p.fetch(t.Context(), Client{URL: p.at(p.URL), Credentials: login}))
			})
		}
		t.Run("silent until the caller gives up", func(t *testing.T) {
			p.Fail(sourcetest.Hang)
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if err := p.fetch(ctx, Client{URL: p.at(p.URL)}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the caller's own error", err)
			}
		})
	})
}

func TestTimeLimits(t *testing.T) {
	c := Client{URL: "http://127.0.0.1"}
	for name, tt := range map[string]struct {
		answer string
		after  time.Duration
		want   outcome
	}{
		"no answer":   {"", MaxSilence, temporary("has not answered within 15s")},
		"slow answer": {"HTTP/1.1 200 OK\r\n\r\nstart", MaxTime, temporary("takes more than the limit of 1m0s")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				go func() {
					_, _ = far.Read(make([]byte, 4096))
					_, _ = far.Write([]byte(tt.answer))
				}()
				began := time.Now()
				_, err := call(t.Context(), c, func(ctx context.Context, m *meter) (int, error) {
					return 0, getOver(ctx, c, m, near, c.URL)
				})
				tt.want.check(t, err)
				if took := time.Since(began); took != tt.after {
					t.Errorf("gave up after %s, want %s", took, tt.after)
				}
			})
		})
	}
}

func TestExplainHidesCredentials(t *testing.T) {
	c := Client{Credentials: Credentials{Username: "ci", Password: password, BearerToken: "s3cret-token"}}
	for _, echoed := range []string{password, "s3cret-token", "s3cret%2Fpass+word", "Y2k6czNjcmV0L3Bhc3Mgd29yZA=="} {
		if got := c.explain(fmt.Errorf("bad\n login %s", echoed)).Error(); got != "bad login (hidden)" {
			t.Errorf("%s: got %q", echoed, got)
		}
	}
	if got := c.explain(errors.New(strings.Repeat("x", 1000))).Error(); len(got) != maxMessage+len("...") {
		t.Errorf("a long message has %d bytes", len(got))
	}
}

func TestHighest(t *testing.T) {
	versions := []string{"1.2.0", "v1.10.0", "1.10", "1.9.3", "2.0.0-rc.1", "latest", "20240101", ""}
	for _, tt := range []struct {
		versions     []string
		wanted, want string
		err          outcome
	}{
		{versions, "", "v1.10.0", outcome{}},
		{versions, "1.9.x", "1.9.3", outcome{}},
		{versions, ">=1.0 <1.9", "1.2.0", outcome{}},
		{versions, "1.10.0", "v1.10.0", outcome{}},
		{versions, ">=2.0.0-0", "2.0.0-rc.1", outcome{}},
		{versions, "latest", "latest", outcome{}},
		{versions, "3.x", "", invalid("no version 3.x; the highest are 2.0.0-rc.1, v1.10.0, 1.10")},
		{versions, "stable", "", invalid("no range of versions")},
		{nil, "1.x", "", invalid("no version 1.x, nor any other")},
		{[]string{"2.0.0-rc.1"}, "", "", invalid("no version *; the highest are 2.0.0-rc.1")},
	} {
		t.Run(tt.wanted, func(t *testing.T) {
			got, err := Highest(tt.versions, tt.wanted)
			tt.err.check(t, err)
			if got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestKindsOfRef(t *testing.T) {
	for ref, want := range map[string]string{
		"main": "", "1.4": "", "abc1234": "", "1.4.0": "version", "v1.4.0+b1": "version", "1.4.x": "range", "^1": "range", ">=1 <2": "range",
		strings.Repeat("a", 40): "commit", DigestOf(nil): "digest", "sha256:abc": "",
	} {
		for kind, is := range map[string]func(string) bool{"version": IsVersion, "range": IsRange, "commit": IsCommit, "digest": IsDigest} {
			if is(ref) != (kind == want) {
				t.Errorf("%q is a %s: %t", ref, kind, is(ref))
			}
		}
	}
}
